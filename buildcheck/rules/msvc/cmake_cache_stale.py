"""A build folder remembers another toolchain.

CMake chooses its generator and compilers once, at the first configure, and keeps them in CMakeCache.txt. Later changes
to PATH, `CUDAHOSTCXX`, `CUDACXX` or the developer prompt do not reach that folder, and an update of Visual Studio can
remove the compiler that it names.

What to do: Take CMakeCache.txt out of the way, or configure with `cmake --fresh`.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from buildcheck.analysis.fixes import msvc
from buildcheck.analysis.logs.matching import Cause, log_cmake_error
from buildcheck.core.rule import Rule

if TYPE_CHECKING:
    from buildcheck.analysis.logs.context import LogContext
    from buildcheck.analysis.logs.diagnostics import CMakeError

RULE = Rule(on_machine="settled")


@log_cmake_error
def build_folder_moved(error: CMakeError, log: LogContext) -> Cause | None:
    if not error.says(r"CMakeCache\.txt directory .{0,400} is different|does not match the source .{0,400} cache"):
        return None
    message = "the build folder was configured in another place"
    return Cause("cmake-cache-stale", "CMakeCache.txt", message, [msvc.forget_cmake_cache()])
