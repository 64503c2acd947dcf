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
from buildcheck.core import paths
from buildcheck.core.findings import Finding, Fix
from buildcheck.core.rule import Rule
from buildcheck.knowledge.msvc import CACHE

if TYPE_CHECKING:
    from buildcheck.analysis.logs.context import LogContext
    from buildcheck.analysis.toolchain.fix_planner import FixPlanner
    from buildcheck.environment.facts.cuda import HostCompiler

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


def clearing(planner: FixPlanner, setting: HostCompiler) -> list[Fix]:
    planned, cache = planner.cuda_fixes(), planner.build.backend.cache
    if setting.is_alone:
        return planned or [cuda.clear_host_compiler(setting.source)]
    if setting.source == CACHE and cache:
        return planned or [msvc.forget_cmake_cache(cache.path)]
    edit = Fix(f"take the host compiler out of {setting.source}, so that nvcc uses the build's own", changes=("shell",))
    return [edit.then(planned[0]) if planned else edit]


def absent_host_compiler(planner: FixPlanner, setting: HostCompiler) -> Finding | None:
    if setting.compiler:
        return None
    return Finding(
        "cudahostcxx-invalid",
        "error",
        setting.source,
        f"{setting.source} names a compiler that does not exist",
        (f"{setting.source}={setting.value}",),
        notes=("It holds a variable that was not set when it was assigned.",) if "%" in setting.value else (),
        fixes=tuple(clearing(planner, setting)),
    )


def host_compiler_other_than_builds(planner: FixPlanner, setting: HostCompiler) -> Finding | None:
    """Only a warning: nvcc refuses this when it keeps the caller's environment, and may otherwise set up its own."""
    named, own = setting.compiler, planner.build.cc.compiler
    if not (named and own) or paths.key(named.path) == paths.key(own.path):
        return None
    if planner.build.cc.route != "shell" and named.toolset == own.toolset:
        return None
    message = f"{setting.source} names another compiler than the build's own, which nvcc may refuse"
    evidence = (f"{setting.source}={setting.value}", f"the build's own: {own.path}")
    fixes = tuple(clearing(planner, setting))
    return Finding("cudahostcxx-invalid", "warning", setting.source, message, evidence, fixes=fixes)
