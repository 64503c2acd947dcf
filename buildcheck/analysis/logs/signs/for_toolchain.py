"""On their way to the rule files named above each function."""

from __future__ import annotations

import re
import sys
from typing import TYPE_CHECKING

from buildcheck.analysis.fixes import cuda, msvc, python
from buildcheck.analysis.fixes.sources import compiler_option
from buildcheck.analysis.logs.matching import (
    Cause,
    Match,
    log_cmake_error,
    log_diagnostic,
    log_pattern,
)
from buildcheck.analysis.logs.signs.cuda import unsuited_pair
from buildcheck.core import paths
from buildcheck.core.findings import Fix
from buildcheck.core.steps import SetVariable, Snippet
from buildcheck.environment.installers import install_command
from buildcheck.knowledge import headers_and_libraries as known_files
from buildcheck.knowledge import python_changes
from buildcheck.knowledge.msvc import generator_major, product
from buildcheck.rules.cuda.cuda_toolkit_missing import no_cuda
from buildcheck.rules.msvc.msvc_missing import no_compiler
from buildcheck.rules.msvc.vcvars_not_active import no_prompt
from buildcheck.rules.msvc.windows_sdk_missing import no_sdk
from buildcheck.rules.python.python_headers_missing import no_python_headers
from buildcheck.rules.system.command_line_too_long import command_too_long
from buildcheck.rules.system.disk_full import disk_full
from buildcheck.rules.system.file_locked import file_locked
from buildcheck.rules.system.out_of_memory import out_of_memory
from buildcheck.rules.system.path_too_long import path_too_long

if TYPE_CHECKING:
    from buildcheck.analysis.logs.context import LogContext
    from buildcheck.analysis.logs.diagnostics import CMakeError, Diagnostic


_GENERATOR = r"(Visual Studio \d\d \d{4}(?: Win64)?|NMake Makefiles|MinGW Makefiles|Ninja)"
_DISTRIBUTIONS = {"Cython": "cython", "pkg_resources": "setuptools<81", "skbuild": "scikit-build", "yaml": "pyyaml"}


# msvc_missing.py
@log_cmake_error
def visual_studio_has_no_compiler(error: CMakeError, log: LogContext) -> Cause | None:
    if not error.found_no_compiler(log) or error.takes_compiler_from_path:
        return None
    return no_compiler("CMake found Visual Studio, but no C++ compiler and Windows SDK in it")


# vcvars_not_active.py
@log_cmake_error
def cmake_finds_no_cl(error: CMakeError, log: LogContext) -> Cause | None:
    if error.says(r"CMAKE_(?:C|CXX)_COMPILER: cl(?:\.exe)? is not a full path|environment variable C(?:C|XX): cl\b"):
        return no_prompt("cl.exe is not on PATH", log)
    if error.found_no_compiler(log) and error.takes_compiler_from_path:
        return no_prompt("CMake found no compiler on PATH", log)
    return None


# vcvars_not_active.py
@log_diagnostic
def toolset_file_not_found(error: Diagnostic, log: LogContext) -> Cause | None:
    if error.library_key.endswith(".lib") and error.library_key[:-4] in known_files.TOOLSET_LIBRARIES:
        return no_prompt(f"the compiler's own {paths.name(error.missing_library)} was not found", log)
    if not error.is_from_msvc(log):
        return None
    if error.header_key in known_files.TOOLSET_HEADERS:
        return no_prompt(f"the compiler's own header <{error.missing_header}> was not found", log)
    if error.header_key not in known_files.SDK_HEADERS or not error.source:
        return None
    # Ninja, unlike setuptools, sets nothing up. Had a header of MSVC's or Python's asked for it, INCLUDE was set.
    is_under_ninja = re.search(r"FAILED:|ninja: build stopped", error.match.surroundings)
    is_set_up = re.search(r"(?i)[\\/](?:MSVC|Windows Kits|VC)[\\/]|pyconfig\.h|Python\.h", error.source.file)
    return no_prompt(f"<{error.missing_header}> was not found", log) if is_under_ninja and not is_set_up else None


# windows_sdk_missing.py, which is asked after vcvars_not_active.py
@log_diagnostic
def sdk_file_not_found(error: Diagnostic, log: LogContext) -> Cause | None:
    if error.code == "LNK1158" and (tool := error.file_with("exe")).lower() in ("rc.exe", "mt.exe"):
        return no_sdk(tool, log)
    if error.library_key.endswith(".lib") and error.library_key[:-4] in known_files.SDK_LIBRARIES:
        return no_sdk(paths.name(error.missing_library), log)
    if error.header_key in known_files.SDK_HEADERS and error.is_from_msvc(log):
        return no_sdk(error.missing_header, log)
    return None


# cmake_generator.py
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


# cmake_cache_stale.py
@log_cmake_error
def build_folder_moved(error: CMakeError, log: LogContext) -> Cause | None:
    if not error.says(r"CMakeCache\.txt directory .{0,400} is different|does not match the source .{0,400} cache"):
        return None
    message = "the build folder was configured in another place"
    return Cause("cmake-cache-stale", "CMakeCache.txt", message, [msvc.forget_cmake_cache()])


# cuda_toolkit_missing.py
@log_cmake_error
def cmake_finds_no_toolkit(error: CMakeError, log: LogContext) -> Cause | None:
    if error.says(r"No CMAKE_CUDA_COMPILER could be found|CMAKE_CUDA_COMPILER: .{0,300}? is not a full path"):
        return no_cuda("CMake found no nvcc", log)
    is_absent = error.says(
        r"Could (?:NOT|not) find (?:CUDA(?:Toolkit)?\b|`?nvcc)|Failed to find nvcc|Specify CUDA_TOOLKIT_ROOT"
        r"|CUDA Toolkit not found|cannot find the CUDA libraries"
    )
    return no_cuda("CMake found no CUDA toolkit", log) if is_absent and not error.says("unsuitable version") else None


# cuda_toolkit_missing.py
@log_diagnostic
def cuda_header_not_found(error: Diagnostic, log: LogContext) -> Cause | None:
    if not known_files.CUDA_RUNTIME.fullmatch(error.header_key):
        return None
    return no_cuda(f"{error.missing_header} was not found: the build has no CUDA toolkit, or only a part of one", log)


# cuda_msvc_unsupported.py
@log_cmake_error
def nvcc_compiles_nothing(error: CMakeError, log: LogContext) -> Cause | None:
    if not error.says(r"CMakeCUDACompilerId|CUDA compiler .{0,300} is not able to compile"):
        return None
    return unsuited_pair(log)


# cudnn_dll_missing.py
@log_cmake_error
def cmake_finds_no_cudnn(error: CMakeError, log: LogContext) -> Cause | None:
    if not error.says(r"(?i)Could not find cudnn|cannot find cudnn"):
        return None
    fix = cuda.install_cudnn(log["cuda"], python=log.python)
    return Cause("cudnn-dll-missing", "cuDNN", "CMake found no cuDNN", [fix])


# python_headers_missing.py
@log_cmake_error
def cmake_finds_no_headers(error: CMakeError, log: LogContext) -> Cause | None:
    is_absent = error.says(r"Could NOT find Python\w* \(missing:[^)]{0,200}(?:INCLUDE_DIR|Development)")
    return no_python_headers(log) if is_absent and not error.says(r"Interpreter|NumPy") else None


# python_headers_missing.py
@log_diagnostic
def python_header_not_found(error: Diagnostic, log: LogContext) -> Cause | None:
    return no_python_headers(log) if paths.name(error.header_key) in ("python.h", "pyconfig.h") else None


# debug_python_missing.py
@log_diagnostic
def debug_python_not_linked(error: Diagnostic, log: LogContext) -> Cause | None:
    debug_only = r"_Py_(?:NegativeRefcount|RefTotal|(?:IN|DE)CREF_(?:In|De)cRefTotal)|Create2TraceRefs"
    if re.search(debug_only, error.bare_symbol):
        message = f"a debug build needs {error.bare_symbol}, which only a debug Python has"
        return Cause("debug-python-missing", "Py_DEBUG", message, [python.build_with_symbols(log.backend)])
    if not (found := re.fullmatch(r"python(\d)\.?(\d*t?)_d(?:\.lib)?", error.library_key)):
        return None
    release = f"{found[1]}.{found[2]}" if found[2].rstrip("t") else log.python_release
    name = paths.name(error.missing_library)
    fixes = [python.build_with_symbols(log.backend), python.install_debug_python(release)]
    return Cause("debug-python-missing", name, f"a debug build needs {name}, which only a debug Python has", fixes)


# python_lib_missing.py
@log_diagnostic
def python_library_not_found(error: Diagnostic, log: LogContext) -> Cause | None:
    if not (found := re.fullmatch(r"python(\d)\.?(\d*t?)(?:\.lib)?", error.library_key)):
        return None
    release = f"{found[1]}.{found[2]}" if found[2].rstrip("t") else log.python_release
    option = Snippet('library_dirs=[os.path.join(sys.base_prefix, "libs")]')
    fixes = [Fix("add Python's libs folder to the build's, or to LIB", (option,)), python.install_full_python(release)]
    if not release.endswith("t") and log["free_threaded"]:
        fixes.insert(0, Fix("this Python is free-threaded: define Py_GIL_DISABLED=1, or use setuptools 75.7 or later"))
    name = paths.name(error.missing_library)
    return Cause("python-lib-missing", name, f"the linker cannot find Python's import library, {name}", fixes)


# out_of_memory.py
@log_diagnostic
def tool_out_of_memory(error: Diagnostic, log: LogContext) -> Cause | None:
    if error.code == "LNK1102" or (error.code == "LNK1171" and "1455" in error.text):
        return out_of_memory("the linker", error.match.surroundings)
    is_killed = error.says(r"out of memory|Killed signal terminated program|^Killed")
    if is_killed or error.code in ("C1060", "C1076", "C1002", "C3859"):
        return out_of_memory("the compiler", error.match.surroundings)
    return None


# disk_full.py
@log_diagnostic
def tool_out_of_space(error: Diagnostic, log: LogContext) -> Cause | None:
    is_full = error.code == "LNK1180" or (error.code == "LNK1116" and "112" in error.text)
    return disk_full() if is_full or error.says(r"No space left") else None


# file_locked.py
@log_diagnostic
def tool_cannot_write(error: Diagnostic, log: LogContext) -> Cause | None:
    if error.code == "C1041":
        fix = Fix("let compilers share the .pdb with /FS; keep the build out of OneDrive and virus scans")
        message = f"two programs wrote to {paths.name(error.file_with('pdb')) or 'a .pdb'} at once"
        return Cause("file-locked", "pdb", message, [fix, compiler_option("/FS")])
    return file_locked(error.unopened_file) if error.has_locked_file else None


# path_too_long.py
@log_diagnostic
def tool_cannot_open_long_path(error: Diagnostic, log: LogContext) -> Cause | None:
    return path_too_long(error.unopened_file) if error.code == "C1081" or error.has_too_long_a_path else None


# command_line_too_long.py
@log_diagnostic
def tool_command_too_long(error: Diagnostic, log: LogContext) -> Cause | None:
    what = {"D8049": "the compiler's command line", "LNK1170": "a line of the linker's response file"}.get(error.code)
    return command_too_long(what) if what else None


# build_isolation.py
@log_pattern(
    r"Error: No module named '?([\w.]{1,100})", r"Error: (?:Py)?([Tt]orch) (?:is not installed|must be installed)"
)
def module_absent(match: Match, log: LogContext) -> Cause | None:
    module = match.name.lower() if match.name == "Torch" else match.name
    top = module.partition(".")[0]
    if module in python_changes.LIBRARY:
        return None
    is_own = top.lower() == log["package"].lower().replace("-", "_")
    if not log["isolated"] or module != top or top in sys.stdlib_module_names or is_own:
        return None
    if not (
        match.is_in_build_script or re.search(r"build-env-|builds-v|requirements to build|build backend", match.before)
    ):
        return None
    name = _DISTRIBUTIONS.get(top, top)
    building = python.build_without_isolation(log.python, log["package"] or ".")
    steps = () if top == "torch" else (install_command(log.python, list(dict.fromkeys([name, "setuptools", "wheel"]))),)
    fixes = [
        Fix(f"with {name} installed, {building.summary}", (*steps, *building.steps)),
        Fix("if the project is yours, declare it", (Snippet(f'[build-system]\nrequires = ["setuptools", "{name}"]'),)),
    ]
    message = f"the build imports {top}, but ran in an isolated environment that lacks it"
    return Cause("build-isolation", top, message, fixes, source=match.last_frame)
