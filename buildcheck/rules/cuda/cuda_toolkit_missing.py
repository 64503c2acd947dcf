"""The build finds no CUDA toolkit.

Compiling CUDA code takes nvcc.exe with the runtime's headers and libraries. The graphics driver has none of them,
whatever version nvidia-smi shows, and nor do torch, conda's old `cudatoolkit` package or NVIDIA's wheels for CUDA 11
and 12. `CUDA_HOME` or `CUDA_PATH` may also name a folder that is no toolkit.

What to do: Install the toolkit, of torch's version if the build uses torch, and point `CUDA_PATH` at its top folder.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from buildcheck.analysis.fixes import cuda
from buildcheck.analysis.fixes.general import first_install
from buildcheck.analysis.logs.matching import Cause, Match, log_cmake_error, log_diagnostic, log_pattern
from buildcheck.core import paths
from buildcheck.core.findings import Fix
from buildcheck.core.rule import Rule
from buildcheck.knowledge import headers_and_libraries as known_files

if TYPE_CHECKING:
    from buildcheck.analysis.logs.context import LogContext
    from buildcheck.analysis.logs.diagnostics import CMakeError, Diagnostic

RULE = Rule(
    follows_any_failure=True,
    on_machine="settled",
    also_seen_as=("torch-cpu-only",),
    implies=("cuda",),
    explains_import_failure=True,
)


def no_cuda(message: str, log: LogContext) -> Cause:
    fixes = [cuda.install_cuda(log["cuda"])]
    if log["cuda"]:
        selection = cuda.select_cuda(paths.join(cuda.TOOLKITS_FOLDER, f"v{log['cuda']}"))
        fixes = [selection, first_install(fixes[0])]
    else:
        fixes.append(Fix("if it is installed, set CUDA_PATH and CUDA_HOME to its folder, and put its bin on PATH"))
    return Cause("cuda-toolkit-missing", "CUDA", message, fixes)


@log_pattern(
    r"CUDA_HOME environment variable is not set",
    r"CUDA_HOME (?:does not exist|is not set|not found)",
    r"nvcc(?:\.exe)?['\"] (?:is not recognized|[^\x00-\x7f]{2}|n.est pas reconnu|ist entweder|no se reconoce)",
    r"nvcc: (?:command )?not found",
    r"No such file or directory: '[^'\n]{0,300}nvcc(?:\.exe)?'",
    r"nvcc(?:\.exe)?' failed: (?:No such file|None)",
    r"The nvcc binary could not be located",
    r"The CUDA Toolkit (?:v[\d.]{0,6} )?directory '[^'\n]{0,300}' does not exist",
    r"nvcc was not found\. Are you sure",
)
def toolkit_not_found(match: Match, log: LogContext) -> Cause:
    cause = no_cuda("the build found no CUDA toolkit", log)
    if "CUDA_HOME environment" not in match.words:
        return cause
    note = "torch says this too when it is a CPU-only build, as PyPI's is for Windows: then torch.version.cuda is None."
    return Cause(cause.rule, cause.subject, cause.message, cause.fixes, [note])


@log_cmake_error
def cmake_finds_no_toolkit(error: CMakeError, log: LogContext) -> Cause | None:
    if error.says(r"No CMAKE_CUDA_COMPILER could be found|CMAKE_CUDA_COMPILER: .{0,300}? is not a full path"):
        return no_cuda("CMake found no nvcc", log)
    is_absent = error.says(
        r"Could (?:NOT|not) find (?:CUDA(?:Toolkit)?\b|`?nvcc)|Failed to find nvcc|Specify CUDA_TOOLKIT_ROOT"
        r"|CUDA Toolkit not found|cannot find the CUDA libraries"
    )
    return no_cuda("CMake found no CUDA toolkit", log) if is_absent and not error.says("unsuitable version") else None


@log_diagnostic
def cuda_header_not_found(error: Diagnostic, log: LogContext) -> Cause | None:
    if not known_files.CUDA_RUNTIME.fullmatch(error.header_key):
        return None
    return no_cuda(f"{error.missing_header} was not found: the build has no CUDA toolkit, or only a part of one", log)
