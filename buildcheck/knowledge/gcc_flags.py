"""What MSVC makes of GCC's options.

Sources: Microsoft's "Compiler options listed alphabetically", and its pages on D8021, D8004, D9002 and LNK4044.
"""

from __future__ import annotations

import re

# cl.exe takes - for /, and these are all of its options that start with W.
_OWN_WARNING_OPTION = re.compile(r"[-/]W(\d+|all|X-?|L|p64|v(:[\d.]*)?)")
_STANDARD = re.compile(r"--?std=(?:c|gnu)(\+\+)?(\w\w)")
# MSVC's default is C++14, and a C that has most of C99.
_CXX_STANDARDS = {"17": "17", "1z": "17", "20": "20", "2a": "20", "23": "latest", "2b": "latest", "26": "latest"}
_C_STANDARDS = {"11": "11", "1x": "11", "17": "17", "18": "17"}
_EQUIVALENTS = {
    "-Wextra": "/W4",
    "-Werror": "/WX",
    "-Wno-deprecated-declarations": "/wd4996",
    "-Wno-sign-compare": "/wd4018",
    "-Wno-unknown-pragmas": "/wd4068",
    "-Wno-unused-function": "/wd4505",
    "-Wno-unused-parameter": "/wd4100",
    "-Wno-unused-variable": "/wd4101",
    "-O3": "/O2",
    "-O0": "/Od",
    "-g": "/Zi",
    "-ffast-math": "/fp:fast",
    "-fno-rtti": "/GR-",
    "-fopenmp": "/openmp",
    "-funsigned-char": "/J",
    "-include": "/FI",
    "-isystem": "/I",
    "-mavx": "/arch:AVX",
    "-mavx2": "/arch:AVX2",
    "-mavx512f": "/arch:AVX512",
}
# Without these the code means something else, or does not compile. The rest only tune it.
_WITH_EFFECT = ("-fopenmp", "-funsigned-char", "-include", "-isystem", "-mavx", "-mavx2", "-mavx512f")


def rejection(flag: str) -> str | None:
    """The error with which cl.exe stops at this option."""
    if not flag.startswith(("-W", "/W")) or _OWN_WARNING_OPTION.fullmatch(flag):
        return None
    if flag[0] == "/" and "/" in flag[1:]:  # A path, such as /Work/a.c.
        return None
    return "D8004" if len(flag) == 2 else "D8021"


def msvc_equivalent(flag: str) -> str | None:
    flag = "-" + flag[1:] if flag.startswith("/") else flag  # As cl.exe's messages spell it.
    if standard := _STANDARD.fullmatch(flag):
        version = (_CXX_STANDARDS if standard[1] else _C_STANDARDS).get(standard[2])
        return f"/std:c{standard[1] or ''}{version}" if version else None
    return _EQUIVALENTS.get(flag)


def is_missed_when_ignored(flag: str) -> bool:
    """Whether cl.exe ignores this option (D9002), and the build is then not the one that was asked for."""
    return flag in _WITH_EFFECT or bool("++" in flag and _STANDARD.fullmatch(flag) and msvc_equivalent(flag))
