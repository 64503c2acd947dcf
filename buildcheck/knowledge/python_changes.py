"""What each Python removed from its C API and standard library, which old packages trip over.

Sources: the "Porting" and "Removed" sections of What's New in Python 3.8 to 3.14.
"""

# A pattern for the names: the release that removed or changed them.
C_NAMES = {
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
C_FIELDS = {
    r"exc_(?:type|value|traceback)|f_(?:back|lineno|lasti|code|locals|localsplus|trace)|co_(?:code|varnames)": "3.11",
    r"frame|recursion_depth|_frame(?=['’”\"])": "3.11",
    r"wstr|wstr_length|recursion_remaining": "3.12",
    r"cframe|trash": "3.13",
}
C_STRUCTURES = r"\b(?:_ts|_frame|_err_stackitem|Py(?:ThreadState|FrameObject|CodeObject|\w*(?:ASCII|Unicode)Object))\b"
HEADERS = {"longintrepr.h": "3.11", "eval.h": "3.11", "code.h": "3.11", "pytime.h": "3.13"}
# Modules, and attributes that old build scripts use.
LIBRARY = {
    **dict.fromkeys(("distutils", "imp", "asyncore", "asynchat", "numpy.distutils"), "3.12"),
    **dict.fromkeys(("ImpImporter", "SafeConfigParser", "readfp", "find_module"), "3.12"),
    **dict.fromkeys(("cgi", "pipes", "imghdr", "audioop", "lib2to3", "msilib", "telnetlib", "crypt"), "3.13"),
    "getargspec": "3.11",
    **dict.fromkeys(("Str", "Num", "NameConstant", "get_loader", "find_loader"), "3.14"),
}


# Packages that bring a module to older Pythons, with the Python that has it.
BACKPORTS = {
    "backports-zoneinfo": "3.9",
    "pickle5": "3.8",
    "typed-ast": "3.8",
    "backports-lzma": "3.3",
    "pysha3": "3.6",
}
