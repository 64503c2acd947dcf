"""Two packages ship different DLLs of one name.

Windows reuses a loaded DLL for every later import of that name, whatever folder it came from. If the first copy lacks
what the second package needs, that package fails with error 127, in that import order only. Identical copies, and
copies that satisfy every importer, are not reported.

What to do: Import in the order that works, or install versions that agree. An author can give bundled DLLs unique names
with `delvewheel repair`.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from buildcheck.analysis.fixes import loading as fixes
from buildcheck.analysis.loader.diagnosis.describing import (
    location_of,
    owned_file,
    package_of,
    shown_symbol,
)
from buildcheck.analysis.loader.diagnosis.symbols import hidden_copy, lacking_by_cause, lacking_finding
from buildcheck.analysis.loader.hooks import load_check
from buildcheck.core import paths
from buildcheck.core.findings import Finding, Fix
from buildcheck.core.wording import listed

if TYPE_CHECKING:
    from buildcheck.analysis.loader.conflicts import Clash
    from buildcheck.analysis.loader.context import LoadContext
    from buildcheck.analysis.loader.inspection import Inspection


@load_check("conflicts between packages", stage="faults")
def hidden_by_another_package(inspection: Inspection) -> Iterator[Finding]:
    context = inspection.context
    for problems in lacking_by_cause(context, inspection.problems("symbols")):
        if own := hidden_copy(context, problems[0]):
            found = problems[0].fault.path
            winner, loser = package_of(context, found), package_of(context, problems[0].load.node.path)
            note = (
                f"{owned_file(context, found)} was loaded first, because {winner} was imported before {loser}. "
                f"It hides {owned_file(context, own)}, which has what is needed."
            )
            remedies = [fixes.import_first(loser, winner), _share_one(found)]
            yield lacking_finding(context, problems, "dll-conflict", notes=[note], fixes=remedies)


@load_check("conflicts between packages", stage="hazards")
def different_dlls_of_one_name(inspection: Inspection) -> Iterator[Finding]:
    for clash in inspection.package_dlls.clashes:
        if not clash.old_version:
            why = f"each has a different {paths.name(clash.rival)}"
            yield clash_finding(inspection.context, clash, "dll-conflict", why, [_share_one(clash.rival)])


def clash_finding(context: LoadContext, clash: Clash, rule: str, why: str, remedies: list[Fix]) -> Finding:
    use = clash.use
    lack = f"needs {shown_symbol(use.symbols[0])}" if use.symbols else "was built by MSVC 14.40 or later"
    copies = (owned_file(context, path) for path in (clash.rival, use.provider) if path)
    return Finding(
        rule=rule,
        severity="warning",
        subject=paths.name(clash.rival),
        message=f"importing {clash.package} before {listed(clash.victims, 3, 'or')} will fail, because {why}",
        evidence=(*copies, f"{context.shown(use.importer)} {lack}"),
        notes=("the other order fails too.",) if clash.is_mutual else (),
        fixes=tuple(remedies if clash.is_mutual else [fixes.import_first(use.package, clash.package), *remedies]),
        locations=(location_of(context, clash.rival),),
    )


def _share_one(path: str) -> Fix:
    return Fix(f"install releases of the two that share one {paths.name(path)}, or use them in separate processes")
