"""The text of a log that was saved as JSON: a notebook, a line of JSON for each line, or one escaped string."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Iterator

_START = re.compile(rb'(?:\xef\xbb\xbf)?\s*(?:(?:\[\s*)?\{\s*"[^"\n]{1,100}"\s*:|(?:\[\s*)?"[^\n]*\\n)')
# The closing quote is optional, for a string that was cut short.
_STRING = re.compile(rb'"([^"\\]*(?:\\.[^"\\]*)*)"?(\s*:)?')
_JSON_LINE = re.compile(rb'[\xef\xbb\xbf \t]*(?:\[?["{]|[][{},]+\s*$)')
_CELL_SOURCE = re.compile(rb'\s*"source": \[\s*$')
_LONGEST_LINE = 1 << 20


def is_json(start: bytes) -> bool:
    return bool(_START.match(start))


def unescaped(chunks: Iterable[bytes]) -> Iterator[bytes]:
    """Line for line, so that line numbers are the file's: the line ends in a string become carriage returns."""
    is_in_source = False
    for lines in _lines(chunks):
        texts = []
        for line in lines:
            is_in_source = bool(_CELL_SOURCE.match(line)) or (is_in_source and line.lstrip().startswith(b'"'))
            texts.append(b"\n" if is_in_source else _text_of(line))
        yield b"".join(texts)


def _lines(chunks: Iterable[bytes]) -> Iterator[list[bytes]]:
    rest = b""
    for chunk in chunks:
        *lines, rest = (rest + chunk).split(b"\n")
        yield [line + b"\n" for line in lines]
        if len(rest) > _LONGEST_LINE:  # Cut after an escaped line end, and open the string again.
            cut = rest.rfind(b"\\n") + 2 if b"\\n" in rest[-_LONGEST_LINE // 2 :] else len(rest)
            yield [rest[:cut]]
            rest = b'"' + rest[cut:]
    yield [rest]


def _text_of(line: bytes) -> bytes:
    """Its strings that hold a line end, or else its longest. A line that is not JSON is left as it is."""
    if not _JSON_LINE.match(line):
        return line
    values = [text for text, colon in _STRING.findall(line.rstrip()) if not colon]
    chosen = [text for text in values if b"\\n" in text] or [max(values, key=len, default=b"")]
    text = b"\r".join(_decoded(text).rstrip(b"\r\n").replace(b"\r\n", b"\r").replace(b"\n", b"\r") for text in chosen)
    return text + (b"\n" if line.endswith(b"\n") else b"\r")


def _decoded(string: bytes) -> bytes:
    try:
        text: str = json.loads(b'"' + string + b'"', strict=False)
    except ValueError:
        return string.replace(b"\\n", b"\n")
    return text.encode("utf-8", "replace")
