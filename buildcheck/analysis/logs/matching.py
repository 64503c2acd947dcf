"""A sign is a tool's wording for something; a sighting is one place in a log that shows it."""

from __future__ import annotations

import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import islice
from typing import Literal

from buildcheck.analysis.logs.context import LogContext
from buildcheck.core.findings import Fix, Location
from buildcheck.core.rule import Hook
from buildcheck.formats.logs.passage import Passage
from buildcheck.formats.logs.wrapping import starts_a_message

Role = Literal[
    "cause",  # Words that name a cause, unless the line is a warning.
    "diagnostic",  # An error whose pattern has settled that it is one.
    "vague",  # Something that calls itself an error.
    "failed",  # A wrapper's last words.
    "package-failed",
    "job-failed",  # Nothing later in the log undoes it.
    "progress",  # A step that builds go on to after a harmless error, but also beside a fatal one.
    "step-done",
    "installed",
]
_NEIGHBOURHOOD = 1500
_LONGEST_LINE = 4000
# Of one wording in one passage, so many from its start and so many from its end.
_FIRST, _LAST = 150, 50

# Source code, commands and test names that only quote a message.
_QUOTING = re.compile(
    r"""(?:raise|print|echo|assert|if|elif|except|return|with|def|grep|findstr|Write-Host|printf|message)[\x20(]
      | (?:warnings|logger|logging|log|self|pytest|sys)\.\w{1,40}\( | [rfb]?["'][^"']{0,300}$ | \d{1,7}\x20\|
      | \#\x20 | \#\s?error(?!\s?:) | //\x20 | \+\x20 | \w{1,40}\x20\+?=\x20 | HEAD\x20is\x20now | \#\#\[group\]
      | (?:PASSED|SKIPPED|XFAIL)\x20 | \S{1,300}\.py::.{0,300}(?:PASSED|SKIPPED|XFAIL|\[)
      | test\w{0,200}\x20\(.{0,300}\.\.\.\x20(?:ok|skip|expected)""",
    re.VERBOSE,
)
_WARNING = re.compile(
    r"(?i:\bwarn(?:ing)?\b)|[a-z]Warning\b|^(?:\S{0,40} )?\[?[WI]\d{0,4}[ :]|: [WI] \w+/|\bINFO\b|^(?:note|hint):"
)
_QUOTED_NAME = re.compile(r"""['"][^'"]{1,400}['"]""")
_OPEN_ENDED = re.compile(r"(?::|:\d+\])$")
_LATER_ERROR = re.compile(r"\d\)? ?: (?:fatal error|error:|error [A-Z]+\d|ERROR:)")


@dataclass(frozen=True)
class Cause:
    """What a sighting means. The subject is the same in every log that has this cause."""

    rule: str
    subject: str
    message: str
    fixes: Sequence[Fix] = ()
    notes: Sequence[str] = ()
    source: Location | None = None
    # Worked out from versions rather than stated, so any cause that is stated outranks it.
    is_inferred: bool = False


@dataclass(frozen=True, eq=False)
class LogPattern:
    role: Role
    patterns: tuple[str, ...]
    explain: Callable[[Match, LogContext], Cause | None] | None = None


@dataclass(frozen=True)
class Match:
    log_pattern: LogPattern
    number: int
    # The pattern's groups that took part.
    groups: tuple[str, ...]
    # The line is `lead + words + rest`.
    lead: str
    words: str
    rest: str
    # Whole lines on either side.
    before: str
    after: str

    @property
    def line(self) -> str:
        return self.lead + self.words + self.rest

    @property
    def name(self) -> str:
        return self.groups[0] if self.groups else ""

    @property
    def rest_of_message(self) -> str:
        """With the next lines, in case it was wrapped."""
        pieces = [self.rest]
        for line in self.after.split("\n", 2)[:2]:
            if starts_a_message(line):
                break
            pieces.append(line)
        return " ".join(pieces).strip()

    @property
    def surroundings(self) -> str:
        return f"{self.before}\n{self.line}\n{self.after}"

    @property
    def is_warning(self) -> bool:
        above = self.before.rpartition("\n")[2]
        lead = f"{above} {self.lead}" if _OPEN_ENDED.search(above[-20:]) else self.lead
        lead = self.lead if starts_a_message(self.line) else lead
        warning = _WARNING.search(lead) if self.log_pattern.role == "cause" else None
        # A tool that prints no line end leaves its warning in front of the next tool's error.
        return warning is not None and not _LATER_ERROR.search(lead, warning.end())


Explainer = Callable[[Match, LogContext], Cause | None]
LOG_PATTERNS: Hook[LogPattern] = Hook("log_pattern")


def log_pattern(*patterns: str, role: Role = "cause") -> Callable[[Explainer], Explainer]:
    """Declare wordings, above the function that says what they mean (or None, if they mean nothing here).

    A pattern starts with plain text, or with `^` and plain text, and bounds each repeat. A space in it also
    matches a line end, or nothing, so that wrapping does not hide it; inside brackets, write `\\x20`.
    """

    def declare(explain: Explainer) -> Explainer:
        LOG_PATTERNS.add(LogPattern(role, patterns, explain), explain)
        return explain

    return declare


def matches_in(passage: Passage, signs: Iterable[LogPattern]) -> list[Match]:
    """In the order of the log."""
    found = []
    for each in signs:
        for pattern in each.patterns:
            if _first_word(pattern) in passage.text:  # Most patterns are never even compiled.
                for match in _first_and_last(_compiled(pattern).finditer(passage.text)):
                    start = match.start() + pattern.startswith("^")
                    found.append((start, _match(each, passage, match, start)))
    found.sort(key=lambda pair: pair[0])
    return [match for _, match in found if not _is_quoted(match)]


def _is_quoted(match: Match) -> bool:
    # A tool's own message can start with a quoted name, but a string in source code is still open at the words.
    is_closed = _QUOTED_NAME.match(match.lead + match.words[:12])
    return bool(_QUOTING.match(match.lead)) and not is_closed


@cache
def _first_word(pattern: str) -> str:
    word = re.match(r"\^?(\w*)(?![?*{])", pattern)
    return word[1] if word else ""


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    anchored = "\n" + pattern[1:] if pattern.startswith("^") else pattern
    return re.compile(anchored.replace(" ", r"\s?"), re.MULTILINE)


def _first_and_last(matches: Iterator[re.Match[str]]) -> list[re.Match[str]]:
    return [*islice(matches, _FIRST), *deque(matches, _LAST)]


def _match(log_pattern: LogPattern, passage: Passage, match: re.Match[str], start: int) -> Match:
    text, end = passage.text, match.end()
    earliest, latest = max(0, start - _LONGEST_LINE), min(len(text), end + _LONGEST_LINE)
    line_start = text.rfind("\n", earliest, start) + 1 or earliest
    line_end = found if (found := text.find("\n", end, latest)) >= 0 else latest
    return Match(
        log_pattern,
        passage.line_number(start),
        tuple(group.replace("\n", " ") for group in match.groups() if group is not None),
        text[line_start:start],
        text[start:end].replace("\n", " "),
        text[end:line_end],
        text[max(0, line_start - _NEIGHBOURHOOD) : line_start].strip("\n"),
        text[line_end : line_end + _NEIGHBOURHOOD].strip("\n"),
    )


PACKAGE_IN_PATH = re.compile(r"site-packages[\\/]+([A-Za-z_]\w{0,80})[\\/]")
