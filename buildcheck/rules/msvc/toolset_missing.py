"""The MSVC toolset that was asked for is not installed.

One Visual Studio can hold several toolsets side by side. `-vcvars_ver`, an inherited `VCToolsVersion`, CMake's `-T` and
a project's platform toolset (MSB8020) each ask for one. It may be absent, lack its files, or have no compiler for the
Python's architecture.

What to do: Ask for a toolset that is installed, or add the missing one with the Visual Studio Installer.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from buildcheck.analysis.fixes import msvc
from buildcheck.analysis.logs.matching import Cause, Match, log_pattern
from buildcheck.core.findings import Fix
from buildcheck.core.rule import Rule
from buildcheck.knowledge.msvc import toolset_component

if TYPE_CHECKING:
    from buildcheck.analysis.logs.context import LogContext

RULE = Rule(is_compiler_setup=True, on_machine="settled", also_seen_as=("msvc-missing",))


_LAST_TOOLSETS = {"v140": "14.0", "v141": "14.16", "v142": "14.29", "v143": "14.44", "v145": "14.50"}


@log_pattern(
    r"Toolset directory for version '([\d.]{1,20})' was not found",
    r"MSB8020\b[^\n]{0,200}?\b(v1\d\d)(?![\d.])",
    r"MSB8052\b[^\n]{0,80}?(14\.\d\d)",
    r"MSB8070\b[^\n]{0,80}?(14\.\d\d)",
    r"given toolset and version specification (?:v\d{3},)?version=([\d.]{1,20}) does not seem to be installed",
)
def toolset_not_installed(match: Match, log: LogContext) -> Cause:
    asked = match.name
    toolset = _LAST_TOOLSETS.get(asked, asked if asked[0] != "v" else "")
    is_offered = toolset and toolset_component(toolset, log.visual_studio)
    fixes = [msvc.add_toolset(toolset, log["root"], log.visual_studio)] if is_offered else []
    fixes.append(Fix("ask for a toolset that is installed; `buildcheck env` lists them"))
    return Cause("toolset-missing", asked, f"the build asks for MSVC toolset {asked}, which is not installed", fixes)
