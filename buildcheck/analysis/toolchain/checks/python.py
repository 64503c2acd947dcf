"""Can a module be built against this Python, as a release or a debug build?"""

from __future__ import annotations

from collections.abc import Iterator

from buildcheck.analysis.fixes import python as fixes
from buildcheck.analysis.toolchain.fix_planner import FixPlanner
from buildcheck.analysis.toolchain.plan import Build
from buildcheck.core.findings import Finding, Fix
from buildcheck.core.versions import numbers
from buildcheck.environment.interpreter import Interpreter

_WITHOUT_DEBUG_BINARIES = {
    "conda": "conda does not publish them for Windows.",
    "uv": "uv's Pythons for Windows have none.",
    "store": "The Microsoft Store's Python has none.",
    "embedded": "The embeddable Python has none.",
}


def import_library(python: Interpreter, *, debug: bool) -> str:
    return f"python{python.release.replace('.', '')}{'_d' * debug}.lib"


def check_python(build: Build, planner: FixPlanner) -> Iterator[Finding]:
    facts, python = build.facts.python, build.python
    is_embedded = python.origin == "embedded"
    full = fixes.install_full_python(python.release, python.arch)
    ways = (full,) if is_embedded else (fixes.reinstall_python(python), full)
    notes = ("It is the embeddable Python, which is made for running programs only.",) * is_embedded
    library = import_library(python, debug=python.debug)
    setuptools = facts.package("setuptools")
    if not facts.include_folder:
        message = f"{python.label} in {python.base_prefix} has no Python.h"
        yield Finding("python-headers-missing", "error", "Python.h", message, (), notes, ways)
    elif library not in facts.libraries and python.origin != "mingw":
        message = f"{python.label} has no {library} in {python.base_prefix}\\libs"
        yield Finding("python-lib-missing", "error", library, message, (), notes, ways)
    elif python.free_threaded and build.backend.is_setuptools and setuptools and numbers(setuptools.version) < (75, 7):
        yield Finding(
            "python-lib-missing",
            "warning",
            library,
            f"setuptools {setuptools.version} does not define Py_GIL_DISABLED, so it would not link {library}",
            fixes=(fixes.upgrade("setuptools", "75.7", python),),
        )


def check_debug(build: Build, planner: FixPlanner) -> Iterator[Finding]:
    """The interpreter, the import library, the file's suffix and the C runtime must all be debug ones, or none."""
    facts, python = build.facts.python, build.python
    library = import_library(python, debug=True)
    if python.origin == "mingw" or not facts.include_folder:
        return
    if not build.requirements.debug:
        message = f"this is a debug Python, and a release build would link {import_library(python, debug=False)}"
        fix = Fix("build in debug mode (setup.py build_ext --debug), and check with --debug")
        yield Finding("debug-crt", "warning", "python_d.exe", message, fixes=(fix,))
        return
    symbols = fixes.build_with_symbols(build.backend.name)
    if library not in facts.libraries and not python.debug:
        is_official = python.origin == "python.org" and "pythoncore-" not in python.base_prefix.lower()
        others = [fixes.use_debug_python(path) for path in facts.other_debug_executables[:2]]
        yield Finding(
            "debug-python-missing",
            "error",
            library,
            f"a debug build links {library}, and {python.label} has no debug binaries",
            notes=tuple(filter(None, [_WITHOUT_DEBUG_BINARIES.get(python.origin)])),
            fixes=(
                symbols,
                *(others or [fixes.install_debug_python(python.release, modify=is_official)]),
                fixes.build_without_binding(),
            ),
        )
    elif not python.debug:
        debug = facts.debug_executable
        yield Finding(
            "debug-python-missing",
            "warning",
            "python_d.exe",
            "a debug module loads in python_d.exe only, and this is the release interpreter",
            notes=(f"python_d.exe imports name_d{python.extension_suffix}; this Python would not add the _d.",),
            fixes=(fixes.use_debug_python(debug) if debug else fixes.install_debug_python(modify=True), symbols),
        )
    elif build.facts.system and not build.facts.system.has_debug_runtime:
        message = "ucrtbased.dll, the debug C runtime, is not in System32, so a debug module may not load"
        fix = Fix("install a Windows SDK with the Visual Studio Installer, which brings it")
        yield Finding("debug-crt", "warning", "ucrtbased.dll", message, fixes=(fix,))
