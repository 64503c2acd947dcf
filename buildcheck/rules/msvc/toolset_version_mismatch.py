"""The build would use a toolset outside the project's range.

The project states the MSVC toolsets that it supports, with `--toolset-versions` or in its settings, and the one that
the build would pick is not among them. A toolset's version is its folder's name, such as 14.39.33519.

What to do: Select a toolset in the range with `buildcheck activate`, after adding one if none is installed.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from buildcheck.analysis.toolchain import compatibility
from buildcheck.analysis.toolchain.hook import build_check
from buildcheck.core.findings import Finding, Fix
from buildcheck.core.rule import Rule
from buildcheck.core.versions import within

if TYPE_CHECKING:
    from buildcheck.analysis.toolchain.fix_planner import FixPlanner
    from buildcheck.analysis.toolchain.plan import Build

RULE = Rule(follows_from=("toolset-missing",))


@build_check("compiler")
def outside_the_range(build: Build, planner: FixPlanner) -> Finding | None:
    toolset, allowed = build.cc.toolset, build.requirements.toolset_versions
    if not toolset or within(toolset, allowed):
        return None
    fixes = planner.select_compiler() if compatibility.usable_sdks(build) else []
    return Finding(
        "toolset-version-mismatch",
        "error",
        toolset,
        f"the build would use MSVC {toolset}, and the project wants {allowed}",
        fixes=tuple(
            fixes or planner.add_fitting_toolset() or [Fix("install a toolset in that range", changes=("system",))]
        ),
    )
