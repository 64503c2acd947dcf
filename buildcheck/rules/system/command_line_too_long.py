"""PATH or a command is too long for cmd.

cmd takes lines of 8,191 characters at most. vcvarsall.bat adds to PATH on every call, and fails with "The input line is
too long" once the sum passes that. Any other command is limited to 32,767 characters, which a link of many object files
can reach.

What to do: Start from a fresh shell, and drop PATH's repeated and dead folders; `buildcheck activate` does. For a long
command, use a shorter build folder or a response file.
"""

from __future__ import annotations

from buildcheck.analysis.fixes import system
from buildcheck.analysis.logs.matching import Cause
from buildcheck.core.findings import Fix
from buildcheck.core.rule import Rule

RULE = Rule(is_compiler_setup=True, on_machine="confirmed")


def command_too_long(what: str) -> Cause:
    fixes = [system.use_short_folder(), Fix("split the target into static libraries, or pass fewer folders and files")]
    return Cause("command-line-too-long", "command", f"{what} is too long", fixes)
