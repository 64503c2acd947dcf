"""cuDNN is missing or incomplete.

cuDNN is a download of its own. From version 8, cudnn64_N.dll is a small front that loads the other DLLs when they are
first used, so a partial copy links and imports, then fails. Releases from 8.3 into 8.9 also need zlibwapi.dll.

What to do: Install all of one cuDNN release, built for the toolkit's major version, and put its DLLs' folder on PATH.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from buildcheck.analysis.fixes import cuda
from buildcheck.analysis.logs.matching import Cause, log_cmake_error
from buildcheck.core.rule import Rule

if TYPE_CHECKING:
    from buildcheck.analysis.logs.context import LogContext
    from buildcheck.analysis.logs.diagnostics import CMakeError

RULE = Rule(on_machine="settled", implies=("cuda", "cudnn"), explains_import_failure=True)


@log_cmake_error
def cmake_finds_no_cudnn(error: CMakeError, log: LogContext) -> Cause | None:
    if not error.says(r"(?i)Could not find cudnn|cannot find cudnn"):
        return None
    fix = cuda.install_cudnn(log["cuda"], python=log.python)
    return Cause("cudnn-dll-missing", "cuDNN", "CMake found no cuDNN", [fix])
