"""The parts of CPython's C API that old extensions, and old Cython's output, trip over.

Sources: the "Porting" and "Removed" sections of What's New in Python 3.8 to 3.14.
"""

from __future__ import annotations

import re

from buildcheck.analysis.logs.context import LogContext
from buildcheck.analysis.logs.diagnostics import Diagnostic
from buildcheck.analysis.logs.matching import Cause
from buildcheck.rules.python.python_too_new import python_too_new

# A pattern for the names: the release that removed or changed them.
_NAMES = {
    r"PyString_\w+|PyInt_(?:FromLong|AsLong|Check)|Py_InitModule\w*|PyCObject_\w+": "3",
    r"tp_print": "3.9",
    r"_PyGen_Send|_Py_(?:New|Forget)Reference|PyUnicode_(?:GetMax)|Py_UNICODE_(?:COPY|FILL)": "3.10",
    r"_PyFloat_(?:Un)?[Pp]ack[248]|PyUnicode_Encode[A-Z]\w+": "3.11",
    r"ob_digit|curexc_(?:type|value|traceback)|use_tracing|_?PyUnicode_(?:get_wstr_length|WCHAR_KIND)": "3.12",
    r"PyUnicode_(?:AS_UNICODE|AsUnicode(?:AndSize)?|FromUnicode|GET_SIZE|GetSize|GET_DATA_SIZE|AS_DATA)": "3.12",
    r"_PyLong_AsByteArray|_PyInterpreterState_GetConfig|_PyList_Extend|_PyDict_SetItem_KnownHash|_PyCFrame": "3.13",
    r"PyEval_Call(?:Object|ObjectWithKeywords|Function|Method)|_PyUnicode_FastCopyCharacters|_Py_IsFinalizing": "3.13",
    r"_PyGen_SetStopIterationValue|_PySet_NextEntry|PyObject_As(?:Char|Read|Write)Buffer|PyCFunction_Call": "3.13",
    r"ma_version_tag": "3.14",
}
# Fields with everyday names, which count only beside one of Python's structures.
_FIELDS = {
    r"exc_(?:type|value|traceback)|f_(?:back|lineno|lasti|code|locals|localsplus|trace)|co_(?:code|varnames)": "3.11",
    r"frame|recursion_depth|_frame(?=['’”\"])": "3.11",
    r"wstr|wstr_length|recursion_remaining": "3.12",
    r"cframe|trash": "3.13",
}
_STRUCTURE = re.compile(
    r"\b(?:_ts|_frame|_err_stackitem|Py(?:ThreadState|FrameObject|CodeObject|\w+(?:ASCII|Unicode)Object))\b"
)


def outdated_api(error: Diagnostic, log: LogContext) -> Cause | None:
    text = error.text
    if "too few arguments to function call" in text:  # Clang names the function only in the source below.
        text += " " + error.match.after[:300]
    tables = (_NAMES, _FIELDS) if _STRUCTURE.search(text) or "PyASCIIObject" in text else (_NAMES,)
    for table in tables:
        for pattern, since in table.items():
            if (found := re.search(rf"(?<![A-Za-z0-9])(?:{pattern})(?![A-Za-z0-9_])", text)) and _has_come(since, log):
                return python_too_new(
                    f"it uses {found[0]}, which Python {since} removed or changed", since, log, in_c=True
                )
    if error.code == "C2106" or "lvalue required" in text or "not assignable" in text:
        assigned = re.search(r"\bPy_(?:TYPE|SIZE|REFCNT)\b", error.match.after[:300])
        if assigned and _has_come("3.11", log):
            return python_too_new(f"it assigns to {assigned[0]}(), which Python 3.11 forbade", "3.11", log, in_c=True)
    return None


def _has_come(since: str, log: LogContext) -> bool:
    return not log["python"] or int(log["python"]) >= int(since[2:] or 0)
