"""Find the symbol in a linker's complaint that nothing defines it, in any of MSVC's languages."""

from __future__ import annotations

import re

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


def undefined_symbol(code: str, text: str) -> str:
    """Empty for any other error. `code` is link.exe's number, which other linkers lack."""
    if code in ("LNK2001", "LNK2019"):
        return _symbol_in(text)
    found = None if code else _WORDED.search(text)
    return (found[1] or found[2]).strip() if found else ""


def _symbol_in(text: str) -> str:
    """The first name that is not a word of the message; Japanese names the function that refers to it first."""
    tokens = [decorated or declared or word for declared, decorated, word in _TOKEN.findall(text)]
    names = [token.strip('"').removeprefix("__declspec(dllimport) ") for token in tokens if not _PROSE.fullmatch(token)]
    is_second = text.startswith("関数") or (len(names) > 1 and names[0].startswith("PyInit"))
    return next(iter(names[1:] if is_second else names), "a symbol").strip()
