"""CMake's errors. It wraps their text into a block below a heading."""

from __future__ import annotations

import re
from dataclasses import replace

from buildcheck.analysis.fixes import cuda, msvc, python
from buildcheck.analysis.logs.context import LogContext
from buildcheck.analysis.logs.diagnostics import CMakeError
from buildcheck.analysis.logs.matching import Cause, Match, log_cmake_error, log_pattern
from buildcheck.analysis.logs.signs.cuda import unsuited_pair
from buildcheck.analysis.logs.signs.unexplained import unrecognized
from buildcheck.core.findings import Fix, Location
from buildcheck.core.steps import SetVariable
from buildcheck.knowledge.msvc import generator_major, product
from buildcheck.rules.cuda.cuda_toolkit_missing import no_cuda
from buildcheck.rules.loading.arch_mismatch import mixed_architectures
from buildcheck.rules.msvc.msvc_missing import no_compiler
from buildcheck.rules.msvc.vcvars_not_active import no_prompt
from buildcheck.rules.python.python_headers_missing import no_python_headers

_HEADING = re.compile(r"at (.{1,400}):(\d{1,9})(?: \(\w+\))?:")
_END_OF_BLOCK = re.compile(r"\n(?:CMake (?:Error|Warning|Deprecation)|-- |Call Stack)")
_GENERATOR = r"(Visual Studio \d\d \d{4}(?: Win64)?|NMake Makefiles|MinGW Makefiles|Ninja)"


@log_pattern(r"Python is (32|64)-bit, chosen compiler is (32|64)-bit")
def compiler_and_python_differ(match: Match, log: LogContext) -> Cause:
    return mixed_architectures("Python is {}-bit, and the compiler {}-bit".format(*match.groups), log)


@log_pattern(r"CMake Error\b(?= at|:| in)", role="diagnostic")
def cmake_error(match: Match, log: LogContext) -> Cause | None:
    heading = _HEADING.match(match.rest.strip())
    first = match.rest.strip()[heading.end() :] if heading else match.rest.lstrip(": ")
    text = " ".join(_END_OF_BLOCK.split(f"{first}\n{match.after}")[0].split())
    source = heading and Location(heading[1], int(heading[2]))
    error = CMakeError(text, source, match)
    cause = next(filter(None, (explain(error, log) for explain in log_cmake_error.entries())), None)
    cause = cause or _compiler(text, match, log) or _generator(text, log) or _package(text, log)
    if not cause and _find(r"CMakeCUDACompilerId|CUDA compiler .{0,300} is not able to compile", text):
        cause = unsuited_pair(log)
    if not cause and _find(r"Error generating|^Generator: execution", text):
        return None
    return replace(cause or unrecognized(f"CMake Error: {text}"), source=source)


def _find(pattern: str, text: str) -> re.Match[str] | None:
    """A space is optional, since one is lost where a console cut the line between two words."""
    return re.search(pattern.replace(" ", " ?"), text)


def _compiler(text: str, match: Match, log: LogContext) -> Cause | None:
    if _find(r"No CMAKE_CUDA_COMPILER could be found|CMAKE_CUDA_COMPILER: .{0,300}? is not a full path", text):
        return no_cuda("CMake found no nvcc", log)
    is_absent = _find(r"No CMAKE_(?:C|CXX)_COMPILER could be found", text)
    if _find(r"CMAKE_(?:C|CXX)_COMPILER: cl(?:\.exe)? is not a full path|environment variable C(?:C|XX): cl\b", text):
        return no_prompt("cl.exe is not on PATH", log)
    if not is_absent or (not log["windows"] and _find(r"/usr/|/home/", match.surroundings)):
        return None
    # Only the generators that take the compiler from PATH add this advice.
    if "Tell CMake where" in text or _find(r"Building for: (?:Ninja|NMake)", match.before):
        return no_prompt("CMake found no compiler on PATH", log)
    return no_compiler("CMake found Visual Studio, but no C++ compiler and Windows SDK in it")


def _generator(text: str, log: LogContext) -> Cause | None:
    if _find(r"Running '?nmake'? '?-\?|NMake Makefiles.{0,40}does not support (?:platform|toolset)", text):
        message = "CMake found no Visual Studio that it knows, and fell back to NMake, which does not work here"
        fixes = [msvc.install_build_tools(), python.upgrade("cmake", python=log.python), msvc.activate_toolset()]
        note = "If Visual Studio's C++ tools are installed, this CMake is older than they are."
        return Cause("cmake-generator", "NMake Makefiles", message, fixes, [note])
    if found := _find(_GENERATOR + r" could not find (?:any|specified) instance", text):
        fixes = [Fix("let CMake choose, and pass it no -G", (SetVariable("CMAKE_GENERATOR", ""),))]
        fixes.append(Fix("if there is no Visual Studio at all, install one", msvc.install_build_tools().steps))
        return Cause("cmake-generator", found[1], f"the build asks for {found[1]}, which is not installed", fixes)
    if found := _find(r"Could not create named generator (?:" + _GENERATOR + r"|(\S+))", text):
        name = found[1] or found[2]
        known = product(str(generator_major(name) or 0))
        fixes = [python.upgrade("cmake", known.first_cmake, log.python)] if known and name == known.generator else []
        fixes.append(Fix("name a generator that `cmake --help` lists; the platform goes in -A x64"))
        return Cause("cmake-generator", name, f"this CMake has no generator named {name}", fixes)
    if found := _find(r"unable to find a build program corresponding to \"([^\"]{1,60})\"", text):
        fix = python.upgrade("ninja", python=log.python) if "Ninja" in found[1] else msvc.set_generator()
        return Cause("cmake-generator", found[1], f"the program behind the {found[1]} generator is not on PATH", [fix])
    if found := _find(r"Generator (.{1,40}?) does not support (platform|toolset|instance) specification", text):
        variable = f"CMAKE_GENERATOR_{found[2].upper()}"
        fix = Fix(f"clear {variable}, and pass no -A or -T", (SetVariable(variable, ""),))
        return Cause("cmake-generator", found[1], f"the {found[1]} generator takes no {found[2]}", [fix])
    if _find(r"Does not match the (?:generator|platform|toolset) used previously", text):
        message = "the build folder was configured for another generator"
        return Cause("cmake-generator", "CMakeCache.txt", message, [msvc.forget_cmake_cache()])
    if _find(r"CMakeCache\.txt directory .{0,400} is different|does not match the source .{0,400} cache", text):
        message = "the build folder was configured in another place"
        return Cause("cmake-cache-stale", "CMakeCache.txt", message, [msvc.forget_cmake_cache()])
    return None


def _package(text: str, log: LogContext) -> Cause | None:
    if _find(
        r"Could (?:NOT|not) find (?:CUDA(?:Toolkit)?\b|`?nvcc)|Failed to find nvcc|Specify CUDA_TOOLKIT_ROOT", text
    ):
        return None if "unsuitable version" in text else no_cuda("CMake found no CUDA toolkit", log)
    if _find(r"CUDA Toolkit not found|cannot find the CUDA libraries", text):
        return no_cuda("CMake found no CUDA toolkit", log)
    if _find(r"(?i)Could not find cudnn|cannot find cudnn", text):
        fix = cuda.install_cudnn(log["cuda"], python=log.python)
        return Cause("cudnn-dll-missing", "cuDNN", "CMake found no cuDNN", [fix])
    if _find(r"Could NOT find Python\w* \(missing:[^)]{0,200}(?:INCLUDE_DIR|Development)", text):
        return None if _find(r"Interpreter|NumPy", text) else no_python_headers(log)
    return None
