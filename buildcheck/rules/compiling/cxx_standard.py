"""The code needs a newer language standard than the compiler was asked for.

MSVC compiles C++14 unless told otherwise, and ignores GCC's `-std=c++17` with only a warning. It also reports
`__cplusplus` as 199711 unless it is given `/Zc:__cplusplus`, which trips libraries' version checks.

What to do: Pass `/std:c++17` or `/std:c++20` (for C, `/std:c11`); in CMake, set `CMAKE_CXX_STANDARD`.
"""

from __future__ import annotations

from buildcheck.analysis.fixes.sources import compiler_option
from buildcheck.analysis.logs.context import LogContext
from buildcheck.analysis.logs.matching import Cause
from buildcheck.core.findings import Fix
from buildcheck.core.rule import Rule
from buildcheck.core.steps import Snippet

RULE = Rule(follows_any_failure=True, follows_compile_error=True)


def needs_standard(standard: str, log: LogContext) -> Cause:
    """`standard` is such as c++17 or c11."""
    flag = f"/std:{standard}" if standard != "c++23" else "/std:c++latest"
    name = standard.upper()
    notes = []
    if log["ignored_standard"]:
        notes.append("cl.exe ignored GCC's spelling of the option, -std=..., with warning D9002.")
    fixes = [Fix(f"compile with -std={standard}")]
    if log["windows"]:
        fixes = [Fix(f"compile with {flag}", (Snippet(f'extra_compile_args=["{flag}"]'),)), compiler_option(flag)]
    if log.backend == "cmake":
        variable = "CXX" if "+" in standard else "C"
        fixes[0] = Fix(f"ask CMake for {name}", (Snippet(f"-DCMAKE_{variable}_STANDARD={standard[-2:]}"),))
    return Cause("cxx-standard", name, f"the code needs {name}, and was compiled as an older standard", fixes, notes)
