"""CMake cannot use the generator that the build asks for.

A Visual Studio generator needs that very release of Visual Studio, and a CMake that knows it: 3.14 for 2019, 3.21 for
2022 and 4.2 for 2026. With none that it knows, CMake falls back to NMake. Ninja and NMake accept no platform or toolset
option, and need their own program.

What to do: Set `CMAKE_GENERATOR` to the Visual Studio that is installed, upgrade CMake, or use Ninja.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from buildcheck.analysis.fixes import msvc, python
from buildcheck.analysis.logs.matching import Cause, log_cmake_error
from buildcheck.core.findings import Fix
from buildcheck.core.rule import Rule
from buildcheck.core.steps import SetVariable
from buildcheck.knowledge.msvc import generator_major, product

if TYPE_CHECKING:
    from buildcheck.analysis.logs.context import LogContext
    from buildcheck.analysis.logs.diagnostics import CMakeError

RULE = Rule(
    follows_from=("msvc-missing", "windows-sdk-missing"),
    follows_any_failure=True,
    is_compiler_setup=True,
    on_machine="settled",
    also_seen_as=(
        "msvc-missing",
        "vcvars-failed",
        "command-line-too-long",
        "toolset-missing",
        "vcvars-not-active",
        "cmake-cache-stale",
    ),
    backend="cmake",
)


_GENERATOR = r"(Visual Studio \d\d \d{4}(?: Win64)?|NMake Makefiles|MinGW Makefiles|Ninja)"


@log_cmake_error
def generator_unusable(error: CMakeError, log: LogContext) -> Cause | None:
    if error.says(r"Running '?nmake'? '?-\?|NMake Makefiles.{0,40}does not support (?:platform|toolset)"):
        message = "CMake found no Visual Studio that it knows, and fell back to NMake, which does not work here"
        fixes = [msvc.install_build_tools(), python.upgrade("cmake", python=log.python), msvc.activate_toolset()]
        note = "If Visual Studio's C++ tools are installed, this CMake is older than they are."
        return Cause("cmake-generator", "NMake Makefiles", message, fixes, [note])
    if found := error.says(_GENERATOR + r" could not find (?:any|specified) instance"):
        fixes = [Fix("let CMake choose, and pass it no -G", (SetVariable("CMAKE_GENERATOR", ""),))]
        fixes.append(Fix("if there is no Visual Studio at all, install one", msvc.install_build_tools().steps))
        return Cause("cmake-generator", found[1], f"the build asks for {found[1]}, which is not installed", fixes)
    if found := error.says(r"Could not create named generator (?:" + _GENERATOR + r"|(\S+))"):
        name = found[1] or found[2]
        known = product(str(generator_major(name) or 0))
        fixes = [python.upgrade("cmake", known.first_cmake, log.python)] if known and name == known.generator else []
        fixes.append(Fix("name a generator that `cmake --help` lists; the platform goes in -A x64"))
        return Cause("cmake-generator", name, f"this CMake has no generator named {name}", fixes)
    if found := error.says(r"unable to find a build program corresponding to \"([^\"]{1,60})\""):
        fix = python.upgrade("ninja", python=log.python) if "Ninja" in found[1] else msvc.set_generator()
        return Cause("cmake-generator", found[1], f"the program behind the {found[1]} generator is not on PATH", [fix])
    if found := error.says(r"Generator (.{1,40}?) does not support (platform|toolset|instance) specification"):
        variable = f"CMAKE_GENERATOR_{found[2].upper()}"
        fix = Fix(f"clear {variable}, and pass no -A or -T", (SetVariable(variable, ""),))
        return Cause("cmake-generator", found[1], f"the {found[1]} generator takes no {found[2]}", [fix])
    if error.says(r"Does not match the (?:generator|platform|toolset) used previously"):
        message = "the build folder was configured for another generator"
        return Cause("cmake-generator", "CMakeCache.txt", message, [msvc.forget_cmake_cache()])
    return None
