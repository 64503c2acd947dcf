"""Pass over the bulk of a large log at the speed of a plain search, keeping the parts that can hold a failure.

Those are its start, its end, and the blocks round each line that reads like an error or a success.
"""

from __future__ import annotations

import re
from codecs import BOM_UTF16_LE
from collections import deque
from collections.abc import Iterable, Iterator
from typing import NamedTuple

BLOCK = 16 << 10
HEAD_BLOCKS = 8
TAIL_BLOCKS = 24
_MAX_STRETCH_BLOCKS, _MAX_STRETCH_LINES = 64, 30_000
# A log that is all errors must not be read closely all through: each search may keep this many blocks at once,
_ALLOWANCE = 128
# and earns another for every so many that go by.
_BLOCKS_PER_ALLOWANCE = 256

# Each starts with plain text, which `re` finds ten times faster than a choice of letters.
_ERROR = re.compile(rb"rror(?: ?:(?!:)| [A-Z]{1,3}[0-9]{4}| at | #|\[E|\]|\x1b)[^\n]{0,80}")
_SUCCESS = re.compile(rb"Successfully [bi]")
# Each search costs as much as a whole grep, so these are left out after the first 32 MB. What they find is nearly
# always beside a line that says "error".
_OTHER_FAILURES = (
    re.compile(rb"RROR[: \x1b](?<!\wERROR.)[^\n]{0,60}"),
    re.compile(rb"FAIL(?<!\wFAIL)(?:ED)?[: \x1b][^\n]{0,100}"),
    re.compile(rb"fatal[: ][^\n]{0,60}"),
)
_THOROUGH_BLOCKS = 2048
_MOST_REMEMBERED = 50_000


class Stretch(NamedTuple):
    first_line: int
    data: bytes


class _Block(NamedTuple):
    position: int
    first_line: int
    data: bytes


def stretches(chunks: Iterable[bytes]) -> Iterator[Stretch]:
    """In order, and never overlapping. A log of under half a megabyte is kept whole."""
    run: list[_Block] = []
    for block in _kept(_blocks(chunks)):
        is_full = len(run) == _MAX_STRETCH_BLOCKS or (run and block.first_line - run[0].first_line > _MAX_STRETCH_LINES)
        if is_full or (run and block.position != run[-1].position + 1):
            yield _joined(run)
            run = []
        run.append(block)
    if run:
        yield _joined(run)


def _joined(run: list[_Block]) -> Stretch:
    return Stretch(run[0].first_line, b"".join(block.data for block in run))


def _blocks(chunks: Iterable[bytes]) -> Iterator[_Block]:
    """Cut at line ends; a line that is longer than a block is cut at a space if it has one."""
    position, line, rest = 0, 1, b""
    for chunk in chunks:
        # Zeros are what is left of UTF-16 that was appended to a plain log.
        data, start = rest + (chunk.replace(b"\0", b"").replace(BOM_UTF16_LE, b"") if b"\0" in chunk else chunk), 0
        while (limit := start + BLOCK) <= len(data):
            end = data.rfind(b"\n", start, limit) + 1 or data.rfind(b" ", start, limit) + 1 or limit
            block = data[start:end]
            yield _Block(position, line, block)
            line += len(block) - len(block.replace(b"\n", b""))  # Six times faster than count().
            position, start = position + 1, end
        rest = data[start:]
    if rest:
        yield _Block(position, line, rest)


def _kept(blocks: Iterable[_Block]) -> Iterator[_Block]:
    waiting: deque[_Block] = deque()
    wanted = set(range(HEAD_BLOCKS))
    is_news = _Novelty()
    for block in blocks:
        if is_news(block):
            wanted.update((block.position - 1, block.position, block.position + 1))
        waiting.append(block)
        if len(waiting) > TAIL_BLOCKS and (oldest := waiting.popleft()).position in wanted:
            wanted.remove(oldest.position)
            yield oldest
    yield from waiting


class _Novelty:
    """Whether a block holds an error that is new since the last success, or a success that follows an error."""

    def __init__(self) -> None:
        self._errors: set[bytes] = set()
        self._spent = dict.fromkeys((_ERROR, *_OTHER_FAILURES, _SUCCESS), 0)

    def __call__(self, block: _Block) -> bool:
        allowance, is_news = _ALLOWANCE + block.position // _BLOCKS_PER_ALLOWANCE, False
        for search in (_ERROR, *_OTHER_FAILURES) if block.position < _THOROUGH_BLOCKS else (_ERROR,):
            if self._spent[search] < allowance and not self._errors.issuperset(found := search.findall(block.data)):
                if len(self._errors) > _MOST_REMEMBERED:
                    self._errors.clear()
                self._errors.update(found)
                self._spent[search] += 1
                is_news = True
        if self._errors and self._spent[_SUCCESS] < allowance and _SUCCESS.search(block.data):
            # An error in the same block may be another package's, and wait for a success of its own.
            self._errors = {b""} if is_news else set()
            self._spent[_SUCCESS] += 1
            return True
        return is_news
