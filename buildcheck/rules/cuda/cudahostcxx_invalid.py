"""nvcc's host compiler is set to something that it cannot use.

`CUDAHOSTCXX`, `NVCC_CCBIN` or `-ccbin` names no file, often because it holds quotes or an unexpanded variable,
or names another cl.exe than the one on PATH, which nvcc refuses.

setuptools and torch's extension builder never read `CUDAHOSTCXX`. CMake's own CUDA support reads it once with
Ninja, and ignores it with a Visual Studio generator. Builds on the older FindCUDA module do use it.

What to do: Clear the setting and choose the toolset with vcvarsall.bat: nvcc then takes the cl.exe on PATH.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from buildcheck.analysis.fixes import cuda, msvc
from buildcheck.analysis.logs.matching import Cause, Match, log_pattern
from buildcheck.core.rule import Rule

if TYPE_CHECKING:
    from buildcheck.analysis.logs.context import LogContext

RULE = Rule(is_compiler_setup=True, on_machine="settled", implies=("cuda",))


@log_pattern(
    r"different than (?:the )?one specified with -ccbin",
    r"Could not find (?:the )?compiler (?:set|specified) in (?:the )?environment variable CUDAHOSTCXX",
    r"Failed to (?:preprocess|run) host compiler properties",
    r"nvcc fatal : Failed to run [^\n]{0,300}?cl(?:\.exe)? ",
)
def host_compiler_unusable(match: Match, log: LogContext) -> Cause:
    differs = "ccbin" in match.words
    message = "nvcc's host compiler " + ("is not the cl.exe on PATH" if differs else "is one that cannot be run")
    fixes = [cuda.clear_host_compiler(), msvc.activate_toolset(log["root"]), msvc.forget_cmake_cache()]
    return Cause("cudahostcxx-invalid", "CUDAHOSTCXX", message, fixes)
