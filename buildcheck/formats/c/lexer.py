"""The first phases of a C compiler: join continued lines, drop comments, find the directives. All in linear time."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

# After a non-ASCII character, what looks like a backslash may be the second byte of Shift JIS or GBK.
_CONTINUATION = re.compile(r"\\(?<![^\x00-\x7f]\\)\n")
# Whatever is left open runs to the end of its line or of the file, so that nothing is tried twice.
_STRING = r'"[^"\\\n]*(?:\\.[^"\\\n]*)*"?'
_CHARACTER = r"'(?<![^u]\d')(?:\\.|[^'\\\n]){1,10}'"
_RAW_STRING = r'"(?:(?<=\WR")|(?<=\W[uUL]R")|(?<=\Wu8R"))([^\s()\\"]{0,16})\((?s:.*?)(?:\)\1"|\Z)'
_NOT_CODE = re.compile(rf"/(?:/[^\n]*|\*(?s:.*?)(?:\*/|\Z))|{_RAW_STRING}|{_STRING}|{_CHARACTER}")
_LITERAL = re.compile(f"{_STRING}|{_CHARACTER}")
_DIRECTIVE = re.compile(r"\n[^\S\n]*(#)[^\S\n]*(\w+)([^\n]*)")
_INCLUDED = re.compile(r'include[^\n<"]{0,80}[<"]([^\n<>"]{1,260})[>"]')
# Stands for a line break inside a comment, which counts as a line but does not end a directive.
_HIDDEN_BREAK = "\r"


class Directive(NamedTuple):
    name: str
    argument: str
    line: int
    # Where it starts and ends in the code.
    start: int
    end: int


def code_of(text: str) -> str:
    """The text after one added line break, without continuations, comments and the contents of raw strings."""
    return _NOT_CODE.sub(_blanked, "\n" + _joined(text))


def directives_of(code: str) -> Iterator[Directive]:
    line = counted_to = 0
    for match in _DIRECTIVE.finditer(code):
        line += lines_between(code, counted_to, match.start(1))
        counted_to = match.start(1)
        yield Directive(match[2], match[3].strip(), line, match.start(), match.end())


def lines_between(code: str, start: int, end: int) -> int:
    return code.count("\n", start, end) + code.count(_HIDDEN_BREAK, start, end)


def without_literals(code: str) -> str:
    return _LITERAL.sub(lambda match: " " * len(match[0]), code)


def mentioned_headers(text: str) -> list[str]:
    """A quick first look: every header that the text includes, and some that only its comments do."""
    return _INCLUDED.findall(text.replace("\\\n", ""))


def _joined(text: str) -> str:
    """The line breaks that go are put back after the joined line, so that later lines keep their numbers."""
    first, *rest = _CONTINUATION.split(text)
    pieces, owed = [first], 0
    for piece in rest:
        owed += 1
        if "\n" in piece:
            piece, owed = piece.replace("\n", "\n" * (owed + 1), 1), 0
        pieces.append(piece)
    return "".join(pieces)


def _blanked(match: re.Match[str]) -> str:
    text = match[0]
    if text[0] == "/":
        return " " + _HIDDEN_BREAK * text.count("\n")
    return text if match[1] is None else '""' + _HIDDEN_BREAK * text.count("\n")
