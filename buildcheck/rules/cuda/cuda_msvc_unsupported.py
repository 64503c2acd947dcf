"""This CUDA does not accept this MSVC.

Each toolkit's host_config.h accepts a range of compilers and otherwise stops with "unsupported Microsoft Visual
Studio version". The message's years mislead: CUDA 11.6 to 12.3 name Visual Studio 2022, yet reject its
toolsets from 14.40 on. buildcheck reads the range from the installed header.

It is a warning when the check is overridden, by `-allow-unsupported-compiler` or an edited header.

What to do: Select a toolset in the range with `-vcvars_ver`, after adding it beside the others if need be, or move to a
CUDA that accepts the compiler. The override may fail to compile or give wrong results.
"""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from buildcheck.analysis.fixes import cuda, msvc
from buildcheck.analysis.logs.matching import Cause, Match, log_cmake_error, log_pattern
from buildcheck.core.findings import Fix
from buildcheck.core.rule import Rule
from buildcheck.knowledge.cuda import cuda_release, suits
from buildcheck.knowledge.msvc import compiler_number
from buildcheck.rules.loading.arch_mismatch import mixed_architectures

if TYPE_CHECKING:
    from buildcheck.analysis.logs.context import LogContext
    from buildcheck.analysis.logs.diagnostics import CMakeError

RULE = Rule(on_machine="settled", also_seen_as=("stl-cuda-mismatch",), implies=("cuda",), explains_import_failure=True)


def pair_names(log: LogContext) -> tuple[str, str]:
    return f"CUDA {log['cuda']}" if log["cuda"] else "this CUDA", f"MSVC {log.toolset}" if log.toolset else "this MSVC"


def suitable_pair(log: LogContext) -> list[Fix]:
    return cuda.toolset_for_cuda_fixes(log["cuda"], log.toolset, log["root"], log.visual_studio)


def unsuited_pair(log: LogContext) -> Cause | None:
    """For an nvcc that compiles nothing, where the log has the versions but not the guard's own words."""
    known = cuda_release(log["cuda"])
    if not (known and log.toolset) or suits(log["cuda"], log.toolset) or log["unsupported_allowed"]:
        return None
    is_in_range = known.oldest_compiler <= compiler_number(log.toolset) <= known.newest_compiler
    rule = "stl-cuda-mismatch" if is_in_range else "cuda-msvc-unsupported"
    toolkit, toolset = pair_names(log)
    message = f"nvcc compiles nothing, and {toolkit} and {toolset} are known not to work together"
    return Cause(rule, toolset if is_in_range else toolkit, message, suitable_pair(log), is_inferred=True)


@log_pattern(
    r"unsupported Microsoft Visual Studio version",
    r"nvcc fatal : (?:nvcc cannot find a supported (?:cl )?version|Microsoft Visual Studio [^\n]{0,40}not supported)",
    r"Host compiler targets unsupported OS",
)
def toolset_rejected(match: Match, log: LogContext) -> Cause:
    log = log.near(match.before).near(match.line)
    if "unsupported OS" in match.words:
        message = "nvcc was given a cl.exe that does not compile for x64, or that it does not know"
        fixes = [msvc.activate_toolset(log["root"]), *suitable_pair(log)]
        return Cause("cuda-msvc-unsupported", "host compiler", message, fixes)
    toolkit, toolset = pair_names(log)
    notes = []
    if (known := cuda_release(log["cuda"])) and known.newest_compiler == 1939:
        notes.append("Its message says that it accepts Visual Studio 2022, but that ends at 17.9 (MSVC 14.39).")
    fixes = [*suitable_pair(log), cuda.allow_unsupported_compiler()]
    return Cause("cuda-msvc-unsupported", toolkit, f"{toolkit} does not accept {toolset}", fixes, notes)


@log_pattern(r"cudafe\+\+' died with status 0xC0000005")
def front_end_crashes(match: Match, log: LogContext) -> Cause | None:
    """Known to happen with the 32-bit compiler; otherwise the cause is not known."""
    if not re.search(r"(?i)Hostx(?:86|64)[\\/]+x86", match.surroundings):
        return None
    return mixed_architectures("nvcc was given the cl.exe for x86, and compiles for x64 only", log)


@log_cmake_error
def nvcc_compiles_nothing(error: CMakeError, log: LogContext) -> Cause | None:
    if not error.says(r"CMakeCUDACompilerId|CUDA compiler .{0,300} is not able to compile"):
        return None
    return unsuited_pair(log)
