"""What a linker's error means: link.exe by its numbers, lld and GNU ld by their words."""

from __future__ import annotations

import re

from buildcheck.analysis.fixes import python
from buildcheck.analysis.fixes.sources import posix_library_fixes
from buildcheck.analysis.logs.context import LogContext
from buildcheck.analysis.logs.diagnostics import Diagnostic
from buildcheck.analysis.logs.matching import Cause
from buildcheck.analysis.logs.signs.headers import is_too_long, library_fixes
from buildcheck.analysis.logs.signs.symbols import unresolved_symbol
from buildcheck.analysis.logs.signs.unexplained import unrecognized
from buildcheck.core import paths
from buildcheck.core.findings import Fix
from buildcheck.core.steps import Snippet
from buildcheck.core.wording import listed
from buildcheck.knowledge import headers_and_libraries as known_files
from buildcheck.knowledge.portability import is_posix_library
from buildcheck.rules.compiling.crt_mismatch import mixed_runtimes
from buildcheck.rules.loading.arch_mismatch import mixed_machine_types
from buildcheck.rules.msvc.vcvars_not_active import no_prompt
from buildcheck.rules.msvc.windows_sdk_missing import no_sdk
from buildcheck.rules.system.command_line_too_long import command_too_long
from buildcheck.rules.system.disk_full import disk_full
from buildcheck.rules.system.file_locked import file_locked
from buildcheck.rules.system.out_of_memory import out_of_memory
from buildcheck.rules.system.path_too_long import path_too_long


def linker_cause(error: Diagnostic, log: LogContext) -> Cause | None:
    judges = (_architecture, _runtime, _unreadable, _unopened, unresolved_symbol, _limit)
    cause = next(filter(None, (judge(error, log) for judge in judges)), None)
    if not cause and (error.code.startswith("LNK") or error.says(r"^(?:multiple definition|duplicate symbol)")):
        return unrecognized(f"{error.code} {error.text}", role="linker's first error")
    return cause


def _architecture(error: Diagnostic, log: LogContext) -> Cause | None:
    if error.code == "LNK1112" or error.says(r"machine type \w+ conflicts|is incompatible with i386"):
        return mixed_machine_types(error.text, log)
    return None


def _runtime(error: Diagnostic, log: LogContext) -> Cause | None:
    is_mismatch = error.code == "LNK2038" or error.says(r"failifmismatch")
    setting = error.says(r"RuntimeLibrary|_ITERATOR_DEBUG_LEVEL|_MSC_VER") if is_mismatch else None
    is_twice = error.code == "LNK2005" or error.says(r"^duplicate symbol")
    if not (setting or (is_twice and known_files.RUNTIME_LIBRARY.search(error.match.lead + error.text))):
        return None
    if setting and setting[0] == "_MSC_VER":
        fix = Fix("rebuild the library with this toolset")
        return Cause("crt-mismatch", "_MSC_VER", "a library was compiled for an older MSVC's C runtime", [fix])
    shown = error.text + (" " + error.match.after[:600] if not error.code else "")
    flags = dict.fromkeys(
        f"/{kind}{'d' * ('Debug' in build)}" for kind, build in re.findall(r"(M[TD]d?)_(\w+)", shown.replace("d_", "_"))
    )
    is_debug = setting and setting[0] == "_ITERATOR_DEBUG_LEVEL"
    what = listed(flags) if len(flags) == 2 else "Debug and Release" if is_debug else "static and DLL"
    return mixed_runtimes(what, error.match.lead)


def _unreadable(error: Diagnostic, log: LogContext) -> Cause | None:
    if error.code not in ("LNK1107", "LNK1136", "LNK1127"):
        return None
    found = re.search(r"[\w.+-]{1,120}\.(?:dll|pyd|lib|obj|a|so)\b", error.match.lead[-400:], re.IGNORECASE)
    name = found[0] if found else "an input"
    fix = Fix("fetch or build it again, for Windows; in a Git checkout, run `git lfs pull`")
    if paths.suffix(name) in (".dll", ".pyd"):
        fix = Fix(f"link {name}'s import library (.lib), not the DLL itself")
    return Cause("bad-image", name, f"the linker cannot read {name} as a library or an object", [fix])


def _unopened(error: Diagnostic, log: LogContext) -> Cause | None:
    if error.code == "LNK1158":
        return no_sdk(tool, log) if (tool := error.file_with("exe")).lower() in ("rc.exe", "mt.exe") else None
    if found := error.says(r"(?:cannot find -l|unable to find library -l|^library ')(?::)?([\w.+-]+)"):
        return (
            mixed_machine_types("", log)
            if found[1] in log["machine_conflict"]
            else _missing_library(found[1], error, log)
        )
    is_output = error.code in ("LNK1168", "LNK1201") or error.says(r"(?:open|write) output|failed to write")
    if not (is_output or error.code in ("LNK1104", "LNK1181") or error.says(r"^could not open")):
        return None
    path = error.file_with("lib|obj|o|a|pyd|dll|exe|pdb|ilk|exp|def|res|manifest|so")
    if is_too_long(path):
        return path_too_long(path)
    if error.says(r"No space left"):
        return disk_full()
    if is_output or (error.code == "LNK1104" and paths.suffix(path) in (".pyd", ".dll", ".exe", ".pdb", ".ilk")):
        return None if error.says(r"[Nn]o such file") else file_locked(path)
    if error.code == "LNK1104" and re.search(r"win_\w+\.(?:exp|lib)$", path) and len(path) > 120:
        return path_too_long(path)
    return _missing_library(path, error, log) if paths.suffix(path) in (".lib", ".a") else None


def _missing_library(path: str, error: Diagnostic, log: LogContext) -> Cause:
    name = paths.name(path)
    stem = name.lower().removesuffix(".lib")
    if found := re.fullmatch(r"python(\d)\.?(\d*t?)(_d)?", stem):
        release = f"{found[1]}.{found[2]}" if found[2].rstrip("t") else log.python_release
        return _missing_python_library(name, release, bool(found[3]), log)
    if "-spectre" in error.match.before.lower() or "Qspectre" in error.match.before:
        fix = Fix("add the Spectre-mitigated libraries in the Visual Studio Installer, or compile without /Qspectre")
        return Cause("lib-missing", name, f"the linker cannot find {name}", [fix])
    if stem in known_files.TOOLSET_LIBRARIES and name.lower().endswith(".lib"):
        return no_prompt(f"the compiler's own {name} was not found", log)
    if stem in known_files.SDK_LIBRARIES and name.lower().endswith(".lib"):
        return no_sdk(name, log)
    if is_posix_library(name):
        message = f"the build links {name}, a Unix library that Windows lacks"
        return Cause("lib-missing", name, message, posix_library_fixes(name))
    fixes = library_fixes(f"{stem}.lib", "lib", "LIB", log)
    if known_files.CUDA_RUNTIME.fullmatch(f"{stem}.lib"):
        fixes = [Fix("add CUDA's lib\\x64 folder to LIB; conda keeps the file in Library\\lib")]
    if path != name:
        fixes.append(Fix("if the project builds it, export a symbol from its DLL: one with none gets no .lib"))
    return Cause("lib-missing", name, f"the linker cannot find {name}", fixes)


def _missing_python_library(name: str, release: str, is_debug: bool, log: LogContext) -> Cause:
    if is_debug:
        fixes = [python.build_with_symbols(log.backend), python.install_debug_python(release)]
        return Cause("debug-python-missing", name, f"a debug build needs {name}, which only a debug Python has", fixes)
    option = Snippet('library_dirs=[os.path.join(sys.base_prefix, "libs")]')
    fixes = [Fix("add Python's libs folder to the build's, or to LIB", (option,)), python.install_full_python(release)]
    if not release.endswith("t") and log["free_threaded"]:
        fixes.insert(0, Fix("this Python is free-threaded: define Py_GIL_DISABLED=1, or use setuptools 75.7 or later"))
    return Cause("python-lib-missing", name, f"the linker cannot find Python's import library, {name}", fixes)


def _limit(error: Diagnostic, log: LogContext) -> Cause | None:
    if error.code == "LNK1170":
        return command_too_long("a line of the linker's response file")
    if error.code == "LNK1102" or (error.code == "LNK1171" and "1455" in error.text):
        return out_of_memory("the linker", error.match.surroundings)
    if error.code == "LNK1180" or (error.code == "LNK1116" and "112" in error.text):
        return disk_full()
    return None
