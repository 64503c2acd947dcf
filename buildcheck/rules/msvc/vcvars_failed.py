"""vcvarsall.bat fails, or sets up no compiler.

The script can fail in silence, leaving variables out. The causes are a damaged install, a PATH without System32, where
it looks for reg.exe, and an `AutoRun` command in the registry, which runs at the start of every cmd. An uninstalled
conda often leaves one behind.

What to do: Mend PATH or the AutoRun value, or repair the install. `set VSCMD_DEBUG=2` makes the script trace its steps.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from buildcheck.analysis.fixes import msvc, system
from buildcheck.analysis.fixes.general import ASK_THE_MACHINE
from buildcheck.analysis.logs.matching import Cause, Match, log_pattern
from buildcheck.core.rule import Rule

if TYPE_CHECKING:
    from buildcheck.analysis.logs.context import LogContext

RULE = Rule(
    is_compiler_setup=True,
    on_machine="settled",
    also_seen_as=(
        "msvc-missing",
        "command-line-too-long",
        "toolset-missing",
        "vcvars-not-active",
        "windows-sdk-missing",
    ),
)


@log_pattern(
    r"Error executing cmd /u /c",
    r"^\[ERROR:(?:VsDevCmd|vcvars\w{0,8})\.bat\]",
    r"Could not set up the environment for Microsoft Visual Studio",
    r"Microsoft Visual Studio configuration file '[^\n']{0,30}' could not be found",
    r"The specified configuration type is missing",
    r"was unexpected at this time\.(?=[\s\S]{0,400}(?i:vcvars|vsdevcmd))",
)
def vcvars_fails(match: Match, log: LogContext) -> Cause | None:
    if "Toolset directory" in match.line:
        return None
    fixes = [ASK_THE_MACHINE, system.shorten_path(), msvc.remove_autorun()]
    return Cause("vcvars-failed", "vcvarsall.bat", "vcvarsall.bat, which sets the compiler up, failed", fixes)
