"""Another program named link.exe hides Microsoft's linker.

Git for Windows, MSYS2 and Cygwin have a link.exe that makes hard links. Ahead of MSVC's on PATH, it is run in its place
and says "link: extra operand". Git Bash puts its own folder first whenever it starts.

What to do: Put the compiler's folder first on PATH, or build from cmd or PowerShell.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from buildcheck.analysis.fixes import msvc
from buildcheck.analysis.fixes.general import first_install
from buildcheck.analysis.logs.matching import Cause, Match, log_pattern
from buildcheck.core.rule import Rule

if TYPE_CHECKING:
    from buildcheck.analysis.logs.context import LogContext

RULE = Rule(is_compiler_setup=True, on_machine="settled", also_seen_as=("msvc-missing", "vcvars-not-active"))


@log_pattern(
    r"link(?:\.exe)?: (?:extra|missing) operand",
    r"Try 'link --help'",
    r"Found GNU link\.exe instead of MSVC",
    role="diagnostic",
)
def gnu_link(match: Match, log: LogContext) -> Cause:
    message = "the link.exe that ran is the file tool of Git or MSYS2, not Microsoft's linker"
    fixes = [msvc.put_linker_first(), first_install(msvc.install_build_tools())]
    return Cause("wrong-linker", "link.exe", message, fixes)
