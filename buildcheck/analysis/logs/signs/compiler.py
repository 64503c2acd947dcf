"""What a compiler's error means."""

from __future__ import annotations

import re

from buildcheck.analysis.fixes.sources import compiler_option, gcc_flag_fixes
from buildcheck.analysis.logs.context import LogContext
from buildcheck.analysis.logs.diagnostics import Diagnostic
from buildcheck.analysis.logs.matching import Cause
from buildcheck.analysis.logs.signs.headers import unopened_file
from buildcheck.analysis.logs.signs.python_api import outdated_api
from buildcheck.core import paths
from buildcheck.core.findings import Fix
from buildcheck.core.steps import Snippet
from buildcheck.core.wording import shortened
from buildcheck.rules.compiling.cxx_standard import needs_standard
from buildcheck.rules.loading.arch_mismatch import mixed_architectures
from buildcheck.rules.system.command_line_too_long import command_too_long
from buildcheck.rules.system.disk_full import disk_full
from buildcheck.rules.system.out_of_memory import out_of_memory
from buildcheck.rules.system.path_too_long import path_too_long

_OUT_OF_MEMORY = ("C1060", "C1076", "C1002", "C3859")
# What a swallowed quote, brace or line end leads to.
_GARBLED_SYNTAX = (
    *("C2001", "C3688", "C1071", "C1004", "C1075", "C1070", "C1057", "C1019", "C1020", "C2015", "C2018"),
    *("C3872", "C3873", "C2143", "C2146", "C2059", "C2447"),
)
_STANDARD_LIBRARY = {
    "17": r"optional|nullopt|variant|string_view|filesystem|any|any_cast|clamp|byte|apply|invoke_result\w*|is_\w+_v"
    r"|scoped_lock|monostate|in_place\w*|gcd|lcm|void_t|conjunction\w*|disjunction\w*",
    "20": r"span|format|ranges|views|bit_cast|numbers|source_location|jthread|remove_cvref\w*|same_as|integral|endian",
}
_NOT_IN_STD = re.compile(
    r"not a member of|has no member|no (?:member|type|template) named|in namespace|has not been declared"
)
_ASKS_FOR_A_STANDARD = re.compile(
    r"(?i)(?:requires?|needs?|at least|only available (?:with|in|from)|use an?|enable) [^.]{0,60}?c\+\+ ?(1[147]|2[03])"
    r"|c\+\+ ?(1[147]|2[03])[^.]{0,60}? (?:required|needed|extension|or (?:later|newer|higher))"
)
# Errors that code written for GCC gets from MSVC, and the way out.
_GCC_HABITS = (
    (
        r"__attribute__|__builtin_\w+|__asm__|__restrict__|__int128|__typeof__",
        "MSVC lacks this GCC extension: guard it",
    ),
    (r"\bssize_t\b", "MSVC has no ssize_t: use Py_ssize_t"),
    (r"\bM_(?:PI|E|SQRT2|LN2)\w*\b", "define _USE_MATH_DEFINES before math.h is included"),
    (r"\b(?:uint|ushort|u_int\d+_t)\b", "this type name is not standard: use those of stdint.h"),
    (r"['“\"](?:and|or|not)['”\"]", "compile with /permissive-, or include iso646.h, for and, or and not"),
    (r"^C(?:2131|2057|2466)", "MSVC has no variable-length arrays: use malloc or std::vector"),
    (r"^C2589", "windows.h defines min and max as macros: define NOMINMAX"),
    (r"^C2036.*void", "MSVC does no arithmetic on void *: cast it to char *"),
    (r"^C2220", "a warning was made an error: mend the warning, or take /WX out"),
    (r"^C1001", "the compiler itself crashed: update Visual Studio, or try another toolset"),
    (r"/Zc:preprocessor", "compile with /Zc:preprocessor (for nvcc, -Xcompiler /Zc:preprocessor)"),
)


def compiler_cause(error: Diagnostic, log: LogContext) -> Cause | None:
    judges = (unopened_file, _limit, _option, outdated_api, _standard, _encoding)
    return next(filter(None, (judge(error, log) for judge in judges)), None)


def compile_error(error: Diagnostic, log: LogContext) -> Cause:
    source, text = error.source, shortened(error.text.partition(" [")[0], 140)
    where = f"{paths.name(source.file)}:{source.line}" if source else ""
    what = f"{error.code}: {text}" if error.code else text
    advice = [fix for pattern, fix in _GCC_HABITS if error.code and re.search(pattern, f"{error.code} {error.text}")]
    fixes = [Fix(each) for each in advice[:1]] or [
        Fix("correct the code, or look for a release that builds on Windows")
    ]
    notes = []
    if source and log.was_misread(source.file):
        notes.append("MSVC also misread this file's encoding (C4819). If the code looks right, compile with /utf-8.")
    if log["ignored_standard"]:
        notes.append("cl.exe ignored -std=c++..., which it spells /std:c++17 (D9002); that may be the cause.")
    message = f"{where} does not compile: {what}" if where else f"the build stopped at {what}"
    return Cause("compile-error", where or what, message, fixes, notes, source)


def _limit(error: Diagnostic, log: LogContext) -> Cause | None:
    if error.code in _OUT_OF_MEMORY or error.says(r"out of memory|Killed signal terminated program|^Killed"):
        return out_of_memory("the compiler", error.match.surroundings)
    if error.says(r"No space left on device"):
        return disk_full()
    if error.code == "C1041":
        fix = Fix("let compilers share the .pdb with /FS; keep the build out of OneDrive and virus scans")
        message = f"two programs wrote to {paths.name(error.file_with('pdb')) or 'a .pdb'} at once"
        return Cause("file-locked", "pdb", message, [fix, compiler_option("/FS")])
    if error.code == "C1081":
        return path_too_long()
    if error.code == "D8049":
        return command_too_long("the compiler's command line")
    if error.code == "C1128":
        return too_many_sections(error.source.file if error.source else error.match.lead.partition(" :")[0], "/bigobj")
    if error.code == "C1905":
        return mixed_architectures("a library was compiled for another processor", log)
    return None


def too_many_sections(file: str, flag: str) -> Cause:
    fixes = [Fix(f"compile with {flag}", (Snippet(f'extra_compile_args=["{flag}"]'),))]
    fixes += [compiler_option(flag)] * (flag == "/bigobj")
    name = paths.name(file) if "." in paths.name(file) else "a file"
    return Cause("bigobj", flag, f"{name} makes more sections than an ordinary object file holds", fixes)


def _option(error: Diagnostic, log: LogContext) -> Cause | None:
    is_rejected = error.code in ("D8021", "D8004") or (
        "clang-cl" in error.match.lead and error.says(r"unknown argument|unsupported option|unknown warning option")
    )
    if is_rejected and (flag := error.says(r"(?<![A-Za-z])[/-][A-Za-z-][\w=+,.:-]*(?<![.,:])")):
        name = "-" + flag[0][1:]
        return Cause("gcc-flag", name, f"MSVC was given {name}, which is GCC's option", gcc_flag_fixes(name))
    if error.code == "D8016" and len(re.findall(r"/M[DT]d?\b", error.text)) == 2:
        return Cause("crt-mismatch", "RuntimeLibrary", "two C runtimes were asked for", [Fix("keep /MD only")])
    return None


def _standard(error: Diagnostic, log: LogContext) -> Cause | None:
    if found := error.says(r"/std:(c\+\+\d\d|c\+\+latest|c1[17])") or error.says(r"-std=(c\+\+\d\d)"):
        return None if error.code == "D8016" else needs_standard(found[1].replace("latest", "20"), log)
    if error.says(r"/Zc:__cplusplus"):
        message = "the code checks __cplusplus, which MSVC leaves at 199711"
        return Cause("cxx-standard", "__cplusplus", message, [compiler_option("/Zc:__cplusplus /std:c++17")])
    if error.says(r"C atomic support is not enabled|C atomics require C11"):
        option = compiler_option("/std:c11 /experimental:c11atomics")
        return Cause("cxx-standard", "C11", "the code needs C11's atomics, which MSVC has only on request", [option])
    if found := _ASKS_FOR_A_STANDARD.search(error.text):
        return needs_standard(f"c++{max(found[1] or found[2], '14')}", log)
    if error.code in ("C2039", "C2653", "C3083") or _NOT_IN_STD.search(error.text):
        for standard, names in _STANDARD_LIBRARY.items():
            is_named = error.says(rf"(?<![A-Za-z0-9_])(?:{names})(?![A-Za-z0-9_])") and error.says(r"std(?![A-Za-z_])")
            if is_named and not error.says(r"std::[\w:]+<") and not _was_given(standard, error):
                return needs_standard(f"c++{log['needed_standard'] or standard}", log)
    return None


def _was_given(standard: str, error: Diagnostic) -> bool:
    """Then it is an #include that is missing."""
    given = re.findall(r"[/-]std:c\+\+(\d\d|latest)" if error.code else r"std=\w+\+\+(\d\d)", error.match.before)
    return bool(given) and given[-1] >= standard


def _encoding(error: Diagnostic, log: LogContext) -> Cause | None:
    is_misread = error.code in _GARBLED_SYNTAX and error.source and log.was_misread(error.source.file)
    if not (is_misread or error.says(r"requires compiling with /utf-8")):
        return None
    name = paths.name(error.source.file) if error.source else "a source file"
    fixes = [Fix("compile with /utf-8", (Snippet('extra_compile_args=["/utf-8"]'),)), compiler_option("/utf-8")]
    return Cause("source-encoding", name, f"MSVC read {name} in the machine's code page rather than as UTF-8", fixes)
