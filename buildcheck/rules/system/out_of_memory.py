"""The build needs more memory than there is.

Ninja starts a job for each processor, and a job that compiles CUDA or torch's headers can take 2 GB or more. The signs
are C1060, C1076, LNK1102 and "The paging file is too small". The 32-bit compiler, in a `HostX86` folder, runs out at 4
GB whatever the machine has.

What to do: Run fewer jobs, with `MAX_JOBS` for torch or `CMAKE_BUILD_PARALLEL_LEVEL` for CMake, from an x64 prompt.
"""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from buildcheck.analysis.fixes import msvc, system
from buildcheck.analysis.imports.hooks import refused_load
from buildcheck.analysis.logs.matching import Cause, Match, log_diagnostic, log_pattern
from buildcheck.core.findings import Finding, Fix
from buildcheck.core.rule import Rule
from buildcheck.core.steps import Run

if TYPE_CHECKING:
    from buildcheck.analysis.imports.failure import RefusedLoad
    from buildcheck.analysis.logs.context import LogContext
    from buildcheck.analysis.logs.diagnostics import Diagnostic

RULE = Rule(on_machine="confirmed", explains_import_failure=True)


def out_of_memory(who: str, line: str = "") -> Cause:
    fixes = [system.limit_jobs(), Fix("close other programs, or let Windows' paging file grow")]
    if "hostx86" in line.lower():
        fixes.insert(0, Fix("use the 64-bit compiler: this one is 32-bit", msvc.activate_toolset().steps))
    return Cause("out-of-memory", "memory", f"{who} ran out of memory", fixes)


def paging_file_full() -> Cause:
    fixes = [
        Fix("run fewer processes at once: each one that imports torch commits gigabytes for CUDA's DLLs"),
        Fix("let Windows' paging file grow, in the advanced system settings"),
    ]
    return Cause("out-of-memory", "paging file", "memory and the paging file are used up", fixes)


@log_pattern(
    r"\[WinError (?:1455|8)\]",
    r"os error 1455\)",
    r"The paging file is too small",
    r"LLVM ERROR: out of memory",
    r"out of memory allocating \d",
    r"virtual memory exhausted",
    r"Catastrophic error: out of memory",
    r"catastrophic error: out of memory",
    r"Memory allocation failure",
    r"died (?:due to signal 9|with status 0xC0000017)",
    r"^MemoryError\b",
    r"System\.OutOfMemoryException",
    r"^memory allocation of \d{1,15} bytes failed",
)
def memory_exhausted(match: Match, log: LogContext) -> Cause:
    if re.search(r"1455|paging", match.words) and not re.search(r"cl\.exe|nvcc|ninja", match.surroundings):
        return paging_file_full()
    return out_of_memory("the machine", match.surroundings)


@log_diagnostic
def tool_out_of_memory(error: Diagnostic, log: LogContext) -> Cause | None:
    if error.code == "LNK1102" or (error.code == "LNK1171" and "1455" in error.text):
        return out_of_memory("the linker", error.match.surroundings)
    is_killed = error.says(r"out of memory|Killed signal terminated program|^Killed")
    if is_killed or error.code in ("C1060", "C1076", "C1002", "C3859"):
        return out_of_memory("the compiler", error.match.surroundings)
    return None


@refused_load(8, 1455)
def no_memory_to_map(refused: RefusedLoad) -> Finding:
    remedies = [
        Fix("close other programs, or start fewer worker processes: each one commits the CUDA DLLs' gigabytes again"),
        Fix(
            "let Windows manage the paging file, or enlarge it",
            (Run(("SystemPropertiesPerformance.exe",)),),
            changes=("system",),
            needs_administrator=True,
        ),
    ]
    cause = f"Windows has no memory or paging file left to map {refused.shown}"
    return refused.finding("out-of-memory", cause, fixes=remedies)
