"""The build needs more memory than there is.

Ninja starts a job for each processor, and a job that compiles CUDA or torch's headers can take 2 GB or more. The signs
are C1060, C1076, LNK1102 and "The paging file is too small". The 32-bit compiler, in a `HostX86` folder, runs out at 4
GB whatever the machine has.

What to do: Run fewer jobs, with `MAX_JOBS` for torch or `CMAKE_BUILD_PARALLEL_LEVEL` for CMake, from an x64 prompt.
"""

from __future__ import annotations

from buildcheck.analysis.fixes import msvc, system
from buildcheck.analysis.logs.matching import Cause
from buildcheck.core.findings import Fix
from buildcheck.core.rule import Rule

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
