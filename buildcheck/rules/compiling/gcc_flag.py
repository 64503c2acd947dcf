"""An option or library meant for GCC is passed to MSVC.

cl.exe reads `-Wextra` or `-Wno-unused` as its own `/W` option with a bad number, and stops with error D8021.
link.exe looks for the library `m` as `m.lib`, which does not exist, and stops with error LNK1181.

Most other GCC options, such as `-O3`, `-std=c++17` and `-fopenmp`, are ignored with warning D9002 or LNK4044.
The build goes on without what they asked for, so `buildcheck scan` warns of those that have an effect.

What to do: Choose options and libraries by platform or by compiler, and give MSVC its own spelling, which the finding
names. If the option comes from a variable such as `CFLAGS` or `CL`, clear the variable.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from buildcheck.analysis.fixes.sources import gcc_flag_fixes
from buildcheck.analysis.logs.matching import (
    Cause,
    log_diagnostic,
)

if TYPE_CHECKING:
    from buildcheck.analysis.logs.context import LogContext
    from buildcheck.analysis.logs.diagnostics import Diagnostic


@log_diagnostic
def option_rejected(error: Diagnostic, log: LogContext) -> Cause | None:
    is_rejected = error.code in ("D8021", "D8004") or (
        "clang-cl" in error.match.lead and error.says(r"unknown argument|unsupported option|unknown warning option")
    )
    if not (is_rejected and (flag := error.says(r"(?<![A-Za-z])[/-][A-Za-z-][\w=+,.:-]*(?<![.,:])"))):
        return None
    name = "-" + flag[0][1:]
    return Cause("gcc-flag", name, f"MSVC was given {name}, which is GCC's option", gcc_flag_fixes(name))
