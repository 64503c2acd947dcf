"""An old compiler meets a newer toolset's C++ headers.

Microsoft's standard library stops with STL1001 when the compiler is older than its headers. The usual cause is
`CUDAHOSTCXX` or `-ccbin` naming an old cl.exe to please CUDA, while INCLUDE still names the default toolset.

What to do: Activate the old toolset as a whole, with `vcvarsall.bat x64 -vcvars_ver=14.NN`, so that compiler and
headers agree. Defining `_ALLOW_COMPILER_AND_STL_VERSION_MISMATCH` silences the check but does not make the pair work.
"""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from buildcheck.analysis.fixes import cuda, msvc
from buildcheck.analysis.logs.matching import Cause, Match, log_pattern
from buildcheck.core.findings import Fix
from buildcheck.core.rule import Rule

if TYPE_CHECKING:
    from buildcheck.analysis.logs.context import LogContext

RULE = Rule(on_machine="settled", also_seen_as=("cudahostcxx-invalid",))


@log_pattern(
    r"STL100[01]\b[^\n]{0,20}?Unexpected compiler version, expected (MSVC|Clang)(?: Compiler)? (\d{1,3}\.\d{1,3})"
)
def compiler_older_than_headers(match: Match, log: LogContext) -> Cause:
    compiler, version = match.groups
    log = log.near(match.line)
    headers = f"MSVC {log.toolset}'s C++ headers" if log.toolset else "the C++ headers"
    message = f"{headers} need {compiler} {version} or newer, and an older compiler read them"
    if compiler == "Clang":
        fixes = [Fix(f"update LLVM to {version} or later"), msvc.allow_stl_mismatch()]
        return Cause("stl-compiler-mismatch", "Clang", message, fixes)
    fixes = [msvc.activate_toolset(log["root"], log.toolset)]
    notes = ["The compiler comes from one toolset, and INCLUDE from another."]
    if re.search(r"CUDAHOSTCXX|ccbin|\.cu\b|nvcc", match.surroundings):
        notes.append("CUDAHOSTCXX and -ccbin change nvcc's compiler, but not the headers that it reads.")
        older = re.search(r"(?:CUDAHOSTCXX|ccbin)[^\n]{0,160}?MSVC[\\/]+(14\.\d\d)", match.before)
        if older and older[1] != log.toolset:
            fixes.insert(0, msvc.activate_toolset(log["root"], older[1]))
        fixes.append(cuda.clear_host_compiler())
    return Cause("stl-compiler-mismatch", "MSVC", message, [*fixes, msvc.allow_stl_mismatch()], notes)
