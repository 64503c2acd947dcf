"""What it means that a compiler cannot open a file."""

from __future__ import annotations

import re

from buildcheck.analysis.fixes import cuda, msvc
from buildcheck.analysis.fixes.sources import posix_header_fixes
from buildcheck.analysis.logs.context import LogContext
from buildcheck.analysis.logs.diagnostics import Diagnostic, name_ending
from buildcheck.analysis.logs.matching import Cause
from buildcheck.core import paths
from buildcheck.core.findings import Fix
from buildcheck.core.steps import Run, Snippet
from buildcheck.knowledge import headers_and_libraries as known_files
from buildcheck.knowledge.portability import header_kind
from buildcheck.rules.cuda.cuda_toolkit_missing import no_cuda
from buildcheck.rules.msvc.vcvars_not_active import no_prompt
from buildcheck.rules.msvc.windows_sdk_missing import no_sdk
from buildcheck.rules.python.python_headers_missing import no_python_headers
from buildcheck.rules.python.python_too_new import python_too_new
from buildcheck.rules.system.file_locked import file_locked
from buildcheck.rules.system.path_too_long import path_too_long

# The C runtime's reasons are in English in every language of MSVC.
_REASON = re.compile(r"[:：]? ?(No ?such|Invalid ?arg|Permission ?den)")
_NOT_FOUND = re.compile(
    r"""['‘]([^'’]{1,300})['’] (?:file )?not found|cannot open source file "([^"]{1,300})\""""
    r"|^(\S{1,300}): No such file"
)
_OUTPUTS = (".obj", ".o", ".pdb", ".pch", ".asm", ".json", ".tlog", ".res")
_SOURCES = (".c", ".cc", ".cpp", ".cxx", ".cu")
# A relative path is added to a folder that the log does not show.
LONG_RELATIVE_PATH, LONG_PATH = 170, 255
_REMOVED_FROM_PYTHON = {"longintrepr.h": "3.11", "eval.h": "3.11", "code.h": "3.11", "pytime.h": "3.13"}
_OWN_FOLDER = re.compile(r"(?i)[\\/](?:MSVC|Windows Kits|VC)[\\/]|pyconfig\.h|Python\.h")
_UNIX_FOLDER = re.compile(r"/usr/|/home/|/opt/|/Users/|linux-")
_GET_INCLUDE = {"numpy/": "numpy", "pybind11/": "pybind11"}


def is_too_long(path: str) -> bool:
    return len(path) >= (LONG_PATH if paths.is_absolute(path) else LONG_RELATIVE_PATH)


def unopened_file(error: Diagnostic, log: LogContext) -> Cause | None:
    if error.code != "C1083":
        found = None if error.code else _NOT_FOUND.search(error.text)
        name = found[found.lastindex or 0] if found else ""
        return _missing_header(name, error, log) if name and error.source else None
    reason = _REASON.search(error.text)
    named = error.text[: reason.start()] if reason else error.text
    name = next(reversed(Diagnostic("", named, None, error.match).quoted), "")
    name = name or name_ending(re.sub(r"[^A-Za-z0-9_+]{0,8}$", "", named))
    if reason and reason[1].startswith("Permission"):
        return file_locked(name)
    if (reason and reason[1].startswith("Invalid")) or is_too_long(name):
        return path_too_long(name)
    is_source = paths.suffix(name) in _SOURCES and not (error.source and error.source.line)
    if not name or is_source or paths.suffix(name) in _OUTPUTS:
        return None
    return _missing_header(name, error, log)


def _missing_header(header: str, error: Diagnostic, log: LogContext) -> Cause:
    key = header.lower().replace("\\", "/")
    # GCC keeps its own headers in order, and on Linux windows.h is absent for another reason.
    is_msvc = bool(error.code or (log["windows"] and re.search(r"\(\d+(?:,\d+)?\) ?:", error.match.lead)))
    is_unix = not log["windows"] and bool(_UNIX_FOLDER.search(error.match.surroundings))
    includer = paths.name(error.source.file) if error.source else "a source file"
    if paths.name(key) in ("python.h", "pyconfig.h"):
        return no_python_headers(log)
    if key in _REMOVED_FROM_PYTHON and (key == "longintrepr.h" or log["python"]):
        since = _REMOVED_FROM_PYTHON[key]
        return python_too_new(f"it includes {header}, which Python {since} took away", since, log, in_c=True)
    if (kind := header_kind(header)) and not (is_unix and (kind == "posix" or "/usr/include" in error.match.lead)):
        what = "a POSIX header that Windows lacks" if kind == "posix" else "an internal header of GNU's libraries"
        return Cause("posix-header", key, f"{includer} includes {header}, {what}", posix_header_fixes(header))
    if is_msvc and key in known_files.TOOLSET_HEADERS:
        return no_prompt(f"the compiler's own header <{header}> was not found", log)
    if is_msvc and key in known_files.SDK_HEADERS:
        is_under_ninja = re.search(r"FAILED:|ninja: build stopped", error.match.surroundings)
        if is_under_ninja and error.source and not _OWN_FOLDER.search(error.source.file):
            return no_prompt(f"<{header}> was not found", log)  # Ninja, unlike setuptools, sets nothing up.
        return no_sdk(header, log)
    if standard := known_files.NEWER_HEADERS.get(key):
        fix = msvc.install_build_tools() if is_msvc else Fix("use a newer compiler")
        message = f"the compiler is too old for C++{standard}: it has no <{header}>"
        return Cause("cxx-standard", f"C++{standard}", message, [fix])
    if known_files.CUDA_RUNTIME.fullmatch(key):
        return no_cuda(f"{header} was not found: the build has no CUDA toolkit, or only a part of one", log)
    return Cause("header-missing", key, f"{includer} includes {header}, which was not found", _header_fixes(key, log))


def _header_fixes(header: str, log: LogContext) -> list[Fix]:
    for folder, package in _GET_INCLUDE.items():
        if header.startswith(folder):
            return [
                Fix(f"add {package}'s headers to the Extension", (Snippet(f"include_dirs=[{package}.get_include()]"),))
            ]
    if header.startswith(("torch/", "aten/", "c10/")):
        return [Fix("build with torch.utils.cpp_extension's CppExtension or CUDAExtension, which add torch's headers")]
    if header.startswith(("thc/", "th/")):
        return [Fix("torch 1.11 removed the TH and THC headers: port the code to ATen, or build with torch 1.10")]
    if header.startswith(("atl", "afx")):
        return [Fix("add the ATL and MFC components in the Visual Studio Installer")]
    return library_fixes(header, "include", "INCLUDE", log)


def library_fixes(file: str, folder: str, variable: str, log: LogContext) -> list[Fix]:
    """For a header or an import library, in lower case, of something that is not part of the toolchain."""
    if file.startswith("cudnn"):
        return [cuda.install_cudnn(log["cuda"], python=log.python)]
    if known_files.CUDA_LIBRARY.fullmatch(file):
        return [cuda.install_cuda(log["cuda"], again=True)]
    where = f"add its {folder} folder to {variable if log['windows'] else 'the build'}"
    if log["windows"] and (port := known_files.vcpkg_port(file)):
        return [Fix(f"install {port}, and {where}", (Run(("vcpkg", "install", f"{port}:x64-windows")),))]
    fixes = [Fix(f"install the library that has it, and {where}")]
    if folder == "include":
        submodules = Run(("git", "submodule", "update", "--init", "--recursive"))
        fixes.append(Fix("if it belongs to the project, fetch the submodules of its checkout", (submodules,)))
    return fixes
