"""The project does not support Windows.

Its build stops on purpose when it finds that it runs on Windows. No compiler or setting changes that.

What to do: Use the project under WSL, or use another package on Windows. In a list of requirements, the marker
`; sys_platform != "win32"` leaves it out there.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from buildcheck.analysis.targets.hooks import target_check
from buildcheck.analysis.toolchain.hook import build_check
from buildcheck.core import paths
from buildcheck.core.findings import Finding, Fix, Location
from buildcheck.core.steps import Snippet
from buildcheck.core.wording import first_of, listed

if TYPE_CHECKING:
    from buildcheck.analysis.targets.installation import Installation
    from buildcheck.analysis.toolchain.fix_planner import FixPlanner
    from buildcheck.analysis.toolchain.plan import Build

_UNDER_WSL = Fix("install it under WSL")


def _leave_out(requirements: list[str]) -> Fix:
    lines = tuple(Snippet(f'{each}; sys_platform != "win32"') for each in requirements)
    return Fix("if the program runs without it, leave it out on Windows", lines)


@build_check("platform", when=lambda build: build.project.refusal, is_final=True)
def build_refuses_windows(build: Build, planner: FixPlanner) -> Finding:
    project = build.project
    assert project.refusal
    refusal, name = project.refusal, project.name or paths.name(project.folder)
    return Finding(
        "windows-unsupported",
        "error",
        name,
        f"{name} refuses to be built on Windows",
        evidence=(f"{refusal.file}:{refusal.line}: {refusal.message or 'it exits'}",),
        fixes=(_UNDER_WSL, _leave_out([project.name])) if project.name else (_UNDER_WSL,),
        locations=(Location(refusal.file, refusal.line or None),),
    )


@target_check
def published_for_other_systems(installation: Installation) -> Iterator[Finding]:
    if not (missing := installation.missing_for("platform")):
        return
    fixes = [_UNDER_WSL]
    if not any(demand.parent for each in missing for demand in each.demands):
        fixes.insert(0, _leave_out([f"{each.name}{each.demands[0].specifier}" for each in missing]))
    yield Finding(
        "windows-unsupported",
        "error",
        ", ".join(each.name for each in missing),
        f"there is no wheel for Windows, and no source, of {listed(each.label for each in missing)}",
        evidence=tuple(first_of([line for each in missing for line in each.askers], 6)),
        fixes=tuple(fixes),
    )
