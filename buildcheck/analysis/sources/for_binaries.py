"""On its way to rules/loading/pyinit_missing.py."""

from __future__ import annotations

from typing import TYPE_CHECKING

from buildcheck.analysis.fixes.loading import export_init_function, init_function
from buildcheck.analysis.sources.hook import source_check
from buildcheck.core.findings import Finding, Fix, Location
from buildcheck.core.wording import listed

if TYPE_CHECKING:
    from collections.abc import Callable

    from buildcheck.analysis.sources.inits import MissingInit
    from buildcheck.analysis.sources.reach import Sources


@source_check(
    "init functions",
    when=lambda sources: any(target.is_extension for target in sources.plan.targets),
    otherwise="no Extension was found",
)
def sources_lack_init(sources: Sources) -> list[Finding]:
    from buildcheck.analysis.sources.inits import InitCheck

    found = map(InitCheck(sources.tree, sources.selection).missing, sources.compilations)
    return [_source_finding(missing, sources.tree.shown) for missing in found if missing]


def _source_finding(missing: MissingInit, shown: Callable[[str], str]) -> Finding:
    target, module, inits, doubt = missing
    others = list(dict.fromkeys(init.module for init in inits if not init.is_left_out))
    fixes = export_init_function(module, others[0] if len(others) == 1 else "")
    if others:
        found = f"its sources define only {listed(map(init_function, others))}"
    elif inits:
        found = "a platform guard leaves it out on Windows"
        fixes = [Fix("move the function out of the guard, or leave the extension out on Windows")]
    else:
        found = "its sources define no init function"
        fixes.append(Fix("if it is a plain library, for ctypes or torch.ops, define the function to return NULL"))
    declared = Location(shown(target.location.file), target.location.line)
    at_line = f":{declared.line}" if declared.line else ""
    return Finding(
        "pyinit-missing",
        "warning" if doubt else "error",
        target.module,
        f"{target.label} needs {init_function(module)}, but {found}",
        (
            f"{declared.file}{at_line}: {target.module}",
            *(f"{shown(init.path)}:{init.line}: {init.text}" for init in inits[:4]),
        ),
        notes=(doubt or "setuptools tells link.exe to export the function, so the link stops with error LNK2001",),
        fixes=tuple(fixes),
        locations=(*(Location(shown(init.path), init.line) for init in inits), declared),
    )
