"""What it means that a linker finds no definition of a symbol."""

from __future__ import annotations

import re

from buildcheck.analysis.fixes import msvc, python
from buildcheck.analysis.logs.context import LogContext
from buildcheck.analysis.logs.diagnostics import Diagnostic
from buildcheck.analysis.logs.matching import Cause
from buildcheck.analysis.logs.signs.python_api import outdated_api
from buildcheck.core.findings import Fix
from buildcheck.core.steps import Snippet
from buildcheck.core.wording import shortened
from buildcheck.formats.pe.demangle import readable
from buildcheck.rules.compiling.crt_mismatch import mixed_runtimes
from buildcheck.rules.loading.arch_mismatch import mixed_architectures, mixed_machine_types
from buildcheck.rules.loading.pyinit_missing import no_init_function

_WORDED = re.compile(
    r"undefined (?:symbol: |reference to [`'‘])(?:__declspec\(dllimport\) )?([^'’]+)|cannot export (\w+)"
)
# A C++ declaration with its decorated name, a word with an accent, or a plain word.
_TOKEN = re.compile(
    r'"([^"]{1,2000})"{1,2} ?(?:\((?:__imp_)?(\?[^\s()]{1,2000})\))?'
    r"|[A-Za-z]{0,20}(?:[\xc0-\u017f\ufffd][A-Za-z]{0,20}){1,20}(?![_0-9A-Za-z])|([A-Za-z_?$][A-Za-z0-9_?$@]*)"
)
# The words without accents that come before the name, in the languages that use Latin letters.
_PROSE = re.compile(
    r"(?i)unresolved|external|s[iy]mbol[eou]?|verweis|auf|nicht|extern[eo]s?|non|riferimento|al?|esterno|risolto"
    r"|nierozpoznany|nierozpoznanego|do|sembol|[?]*"
)
_DEBUG_PYTHON = re.compile(r"_Py_(?:NegativeRefcount|RefTotal|(?:IN|DE)CREF_(?:In|De)cRefTotal)|Create2TraceRefs")
_DEBUG_RUNTIME = re.compile(r"_CrtDbgReportW?$|_(?:calloc|malloc|free)_dbg$")
# In 32-bit code every C name has an underscore in front. These have no private twin that is spelled so.
_32_BIT_IMPORT = re.compile(
    r"__imp__Py(?:Module_Create2|Err_(?:SetString|Occurred|Clear)|BaseObject_Type|Exc_\w+|Tuple_New|Long_FromLong"
    r"|Import_ImportModule|Type_Ready|Unicode_FromString|Object_GetAttrString|_BuildValue|Arg_ParseTuple)\b"
)
# Windows functions that Unix code meets first, by the library that has them.
_SYSTEM_FUNCTIONS = {
    "ws2_32": r"WSA\w+|[hn]to[hn][sl]|socket|closesocket|getaddrinfo|inet_\w+|gethostname",
    "advapi32": r"Reg[A-Z]\w+|Crypt(?:Acquire|Gen|Release)\w+|OpenProcessToken|GetUserName[AW]|SystemFunction036",
    "bcrypt": r"BCrypt\w+",
    "user32": r"MessageBox[AW]|GetDesktopWindow|GetProcessWindowStation",
    "ole32": r"Co(?:Initialize|Uninitialize|CreateInstance|TaskMem)\w*",
}


def unresolved_symbol(error: Diagnostic, log: LogContext) -> Cause | None:
    found = None if error.code else _WORDED.search(error.text)
    if not found and error.code not in ("LNK2001", "LNK2019"):
        return None
    symbol = (found[1] or found[2]).strip() if found else _symbol_in(error.text)
    bare = re.sub(r"^_{1,2}imp_|@\d+$", "", symbol)
    # LNK2019 also names the function that needs the symbol, and that is often the init function.
    if init := error.code != "LNK2019" and re.search(
        r"(?<![A-Za-z])(PyInitU?_\w+)", error.text if error.code else bare
    ):
        return no_init_function(init[1])
    if log["machine_conflict"]:
        return mixed_machine_types(log["machine_conflict"], log)
    if _DEBUG_PYTHON.search(bare):
        message = f"a debug build needs {bare}, which only a debug Python has"
        return Cause("debug-python-missing", "Py_DEBUG", message, [python.build_with_symbols(log.backend)])
    if _DEBUG_RUNTIME.search(bare):
        return mixed_runtimes("Debug and Release", error.match.lead)
    if symbol.startswith("__imp__Py") and _32_BIT_IMPORT.search(error.match.surroundings):
        return mixed_architectures("32-bit code is linked, and Python's library does not fit it", log)
    if outdated := outdated_api(Diagnostic(error.code, bare, None, error.match), log):
        return outdated
    name = shortened(readable(bare), 160)
    return Cause("unresolved-symbol", name, f"nothing that is linked defines {name}", _fixes(name, log))


def _symbol_in(text: str) -> str:
    """The first name that is not a word of the message; Japanese names the function that refers to it first."""
    tokens = [decorated or declared or word for declared, decorated, word in _TOKEN.findall(text)]
    names = [token.strip('"').removeprefix("__declspec(dllimport) ") for token in tokens if not _PROSE.fullmatch(token)]
    is_second = text.startswith("関数") or (len(names) > 1 and names[0].startswith("PyInit"))
    return next(iter(names[1:] if is_second else names), "a symbol").strip()


def _fixes(symbol: str, log: LogContext) -> list[Fix]:
    if re.search(r"(?:data_ptr|item)<(?:unsigned )?long>", symbol):
        return [Fix("write int64_t in place of long, which has 32 bits on Windows")]
    if re.match(r"_*Py[A-Z_]", symbol):
        return [Fix("link the import library of a Python that has the build's architecture and this function")]
    for library, functions in _SYSTEM_FUNCTIONS.items():
        if re.fullmatch(rf"_?(?:{functions})", symbol):
            return [Fix(f"link Windows' {library}", (Snippet(f'libraries=["{library}"]'),))]
    if symbol.startswith("__std_"):
        return [Fix("a library was built with a newer MSVC: update Visual Studio"), msvc.install_build_tools()]
    if symbol.lstrip("_").startswith("builtin_"):
        return [Fix("MSVC has no GCC builtins: use its intrinsic for this, from intrin.h")]
    fixes = [
        Fix("link the library, or compile the source file, that defines it"),
        Fix('if a DLL of yours defines it, mark it __declspec(dllexport); if C code does, declare it extern "C"'),
    ]
    if library := log["ignored_library"]:
        fixes.insert(0, Fix("link.exe ignored GCC's -l option; name it thus", (Snippet(f'libraries=["{library}"]'),)))
    return fixes
