"""A stretch of a log as the tools printed it: without colours, timestamps, prefixes or wrapping."""

from __future__ import annotations

import re
from bisect import bisect_right
from dataclasses import dataclass
from itertools import accumulate

from buildcheck.formats.logs.prefilter import Stretch
from buildcheck.formats.logs.wrapping import console_width, reaches_edge, unwrapped
from buildcheck.machine.text import encoding_of

# The ANSI and console code pages of the languages that MSVC is published in.
_CODE_PAGES = (
    *("cp1252", "cp850", "cp1250", "cp852", "cp1251", "cp866", "cp1254", "cp857"),
    *("gb18030", "big5hkscs", "cp932", "cp949"),
)
# A Chinese PowerShell reads a tool's UTF-8 as GBK, in which an opening quote swallows the first letter of the name.
_UTF8_READ_AS_GBK = re.compile("鈥[^\\x00-\\x7f]")
_NOT_UTF8 = re.compile("[\udc80-\udcff]")
_ESCAPES = re.compile(r"\x1b(?:\[[0-9;?]{0,40}[A-Za-z]|\][^\x07\x1b\n]{0,2000}(?:\x07|\x1b\\)|\(B)")
# Colours whose escape character was lost, or spelled out, on the way.
_BROKEN_COLOUR = re.compile(r"\[(?:[0-9][0-9;]{0,20}m|(?<=[\ufffd←␛\[]\[)0?[mK])")
_LOST_ESCAPE = ("\ufffd", "←", "␛", "^[", "\\x1b", "\\033", "\\u001b", "\\e")
_TIME = r"(?:\d{4}[-/]\d\d[-/]\d\d[T\x20])?\d\d?:\d\d:\d\d(?:[.,]\d{1,9})?"
_STAMP = re.compile(
    rf"""(?:[^\t]{{1,200}}\t[^\t]{{0,200}}\t(?=\d{{4}}-))?                    # gh run view --log
         (?: \x20{{0,8}}\[?{_TIME}(?:Z|\x20?[+-]\d\d:?\d\d)?\]?(?::(?=\x20))?(?:[\x20\t]|$)
           | \#\d{{1,4}}\x20\d{{1,6}}\.\d{{1,3}}\x20                          # docker build
           | \x20{{0,8}}\d{{1,4}}(?::\d{{1,4}})?>                             # MSBuild's node
           | >\x20                                                             # a quotation
         ){{0,3}}""",
    re.VERBOSE,
)
_WRAPPER_PREFIX = re.compile(
    r"""(?: [├╰|`][─-][▶>]\x20 | [│|>`]{1,3}\x20? | \*\*(?=\w) | [×\ufffd?x]\x20(?=Failed|Building|Getting|Preparing)
          | \d{1,4}> | DEBUG\x20 | E\x20(?=[\w.]{1,80}(?:Error|Exception)) | \[rank\d{1,4}\]:\x20
          | cargo:warning= | warning:\x20[\w-]{1,60}@[\w.+-]{1,40}:\x20 | =\x20note:\x20 | npm\x20(?:ERR!|error)\x20
          | (?:python|py|pip3?|uv|cmake|ninja|conda)(?:\.exe)?\x20:\x20   # PowerShell names the program on stderr
          | \#\#\[error\](?=.{0,300}?:\x20(?:fatal\x20)?error[\x20:]|\w{1,60}Error:|CMake\x20E) )+""",
    re.VERBOSE,
)


@dataclass(frozen=True)
class Passage:
    """`text` starts and ends with a line end, has no empty line, and never two spaces together."""

    text: str
    starts: list[int]
    numbers: list[int]

    def line_number(self, offset: int) -> int:
        return self.numbers[bisect_right(self.starts, offset) - 1]


def passage_of(stretch: Stretch) -> Passage:
    text = _without_colours(_decoded(stretch.data)).replace("\ufeff", "")
    numbers, raw = [], []
    for number, line in enumerate(text.split("\n"), stretch.first_line):
        for piece in line.rstrip("\r").split("\r"):  # A progress bar redraws its line.
            numbers.append(number)
            raw.append(piece)
    bare = [line[stamp.end() :] if (stamp := _STAMP.match(line)) else line for line in raw]
    # A console cuts the timestamps along with the text; CI stamps lines that were cut before.
    width = console_width(bare) or (console_width(raw) if raw != bare else None)
    is_unstamped = [*(one == other for one, other in zip(bare[1:], raw[1:], strict=True)), False]
    cut = [
        reaches_edge(bare[index], width) or (is_unstamped[index] and reaches_edge(line, width))
        for index, line in enumerate(raw)
    ]
    lines, kept = [], []
    for index, line in unwrapped(bare, cut):
        if line := _without_prefix(" ".join(line.split())):
            lines.append(line)
            kept.append(numbers[index])
    starts = list(accumulate((len(line) + 1 for line in lines), initial=1))[:-1]
    return Passage("\n" + "".join(line + "\n" for line in lines), starts, kept)


def _decoded(data: bytes) -> str:
    """Each tool in a log chose its own encoding, so the code page is for the lines that are not UTF-8."""
    lines = data.decode("utf-8", "surrogateescape").split("\n")
    others = {line: line.encode("utf-8", "surrogateescape") for line in lines if _NOT_UTF8.search(line)}
    code_page = encoding_of(b"\n".join(others.values()), _CODE_PAGES) or "cp1252"
    text = "\n".join(others[line].decode(code_page, "replace") if line in others else line for line in lines)
    return _UTF8_READ_AS_GBK.sub(lambda run: run[0].encode("gbk", "replace").decode("utf-8", "replace"), text)


def _without_colours(text: str) -> str:
    pieces = _BROKEN_COLOUR.split(_ESCAPES.sub("", text))
    for index, piece in enumerate(pieces[:-1]):
        pieces[index] = next((piece[: -len(mark)] for mark in _LOST_ESCAPE if piece.endswith(mark)), piece)
    return "".join(pieces)


def _without_prefix(line: str) -> str:
    return line[prefix.end() :] if (prefix := _WRAPPER_PREFIX.match(line)) else line
