"""Pass over the bulk of a large log at the speed of a plain search, keeping the parts that can hold a failure.

Those are its start, its end, and the blocks round each line that matches one of the rules' patterns. Far into a
log, where that would take too long, only the plainest words for an error or a success count.
"""

from __future__ import annotations

import re
from codecs import BOM_UTF16_LE
from collections import Counter, deque
from collections.abc import Collection, Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from buildcheck.formats.logs.decoration import plain_text, tidied, without_stamps
from buildcheck.formats.logs.keywords import PatternSearch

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
_SUCCESS = b"Successfully "
# The rules' patterns cost fifty times as much, so they are for the first 2 MB.
_THOROUGH_BLOCKS = 128
# Each of these costs as much as grep does, so they are for the first 16 MB.
_OTHER_FAILURES = (
    re.compile(rb"RROR[: \x1b](?<!\wERROR.)[^\n]{0,60}"),
    re.compile(rb"FAIL(?<!\wFAIL)(?:ED)?[: \x1b][^\n]{0,100}"),
    re.compile(rb"fatal[: ][^\n]{0,60}"),
)
_CAREFUL_BLOCKS = 1024
_MOST_REMEMBERED = 50_000


class Stretch(NamedTuple):
    first_line: int
    data: bytes


class _Block(NamedTuple):
    position: int
    first_line: int
    data: bytes


def stretches(chunks: Iterable[bytes], patterns: Iterable[str] = ()) -> Iterator[Stretch]:
    """In order, and never overlapping. A log of under half a megabyte is kept complete."""
    run: list[_Block] = []
    for block in _kept(_blocks(chunks), _Novelty(patterns)):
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


def _kept(blocks: Iterable[_Block], is_news: _Novelty) -> Iterator[_Block]:
    """A block is searched only once it is known not to be among the last, which are kept anyway."""
    waiting: deque[_Block] = deque()
    skipped: _Block | None = None
    follows_news = False
    for block in blocks:
        waiting.append(block)
        if len(waiting) > TAIL_BLOCKS:
            oldest = waiting.popleft()
            if has_news := is_news(oldest):
                yield from filter(None, [skipped])
            is_kept = has_news or follows_news or oldest.position < HEAD_BLOCKS
            if is_kept:
                yield oldest
            skipped, follows_news = None if is_kept else oldest, has_news
    yield from filter(None, [skipped])
    yield from waiting


class _Novelty:
    """Whether a block holds an error that is new since the last success, or a success that follows an error."""

    def __init__(self, patterns: Iterable[str]) -> None:
        self._patterns = patterns
        self._errors: set[bytes] = set()
        self._spent: Counter[object] = Counter()

    def __call__(self, block: _Block) -> bool:
        found = _ERROR.findall(block.data)
        is_news = bool(found) and self._is_new("error", found, block)
        if HEAD_BLOCKS <= block.position < _THOROUGH_BLOCKS:
            is_news |= self._is_new("rules", self._by_the_rules(block.data), block)
        elif block.position < _CAREFUL_BLOCKS:
            for search in _OTHER_FAILURES:
                is_news |= self._is_new(search, search.findall(block.data), block)
        if self._errors and _SUCCESS in block.data and self._may_keep(_SUCCESS, block):
            # An error in the same block may be another package's, and wait for a success of its own.
            self._errors = {b""} if is_news else set()
            return True
        return is_news

    def _is_new(self, search: object, found: Collection[bytes], block: _Block) -> bool:
        if self._errors.issuperset(found) or not self._may_keep(search, block):
            return False
        if len(self._errors) > _MOST_REMEMBERED:
            self._errors.clear()
        self._errors.update(found)
        return True

    def _may_keep(self, search: object, block: _Block) -> bool:
        has_room = self._spent[search] < _ALLOWANCE + block.position // _BLOCKS_PER_ALLOWANCE
        if has_room:
            self._spent[search] += 1
        return has_room

    def _by_the_rules(self, data: bytes) -> set[bytes]:
        lines = map(tidied, without_stamps(plain_text(data).splitlines()))
        return self._search.findall("\n".join(["", *filter(None, lines), ""]))

    @cached_property
    def _search(self) -> PatternSearch:
        return PatternSearch(self._patterns)
