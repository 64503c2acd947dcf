"""From a log's text to its conclusions."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import BinaryIO

from buildcheck.analysis.logs.context import LogContext
from buildcheck.analysis.logs.grouping import findings_of
from buildcheck.analysis.logs.search import all_patterns, matches_in
from buildcheck.analysis.logs.timeline import BuildTimeline
from buildcheck.analysis.logs.verdict import Conclusion, conclude
from buildcheck.core.findings import Finding, Report
from buildcheck.core.progress import working_on
from buildcheck.environment.interpreter import Interpreter
from buildcheck.formats.logs.passage import passages
from buildcheck.formats.logs.prefilter import stretches
from buildcheck.formats.logs.unpacking import text_chunks

# Every step of a large build prints one of these, so they mark no place that is worth a close look.
_STEPS = ("progress", "prompt")


def diagnose_stream(
    name: str, stream: BinaryIO, *, failed: bool | None = None, python: Interpreter | None = None
) -> list[Finding]:
    """The findings for a program's output, errors first. `python` is the interpreter that fixes are written for.

    With `failed` true there is always an error, and with it false there is none; with None the output has to tell.
    """
    conclusions, _ = read_log(
        name, text_chunks(stream, [], trusted=True), LogContext(known_python=python), failed=failed
    )
    return list(Report("log", name, tuple(findings_of([(name, conclusions)]))).findings)


def read_log(
    name: str, chunks: Iterable[bytes], context: LogContext, *, failed: bool | None = None
) -> tuple[list[Conclusion], int]:
    """Also the number of the last line that is not empty. `context` learns what the log shows."""
    timeline, last_line = BuildTimeline(context.installs), 0
    patterns = (pattern for each in all_patterns() if each.role not in _STEPS for pattern in each.patterns)
    for passage in passages(stretches(_with_progress(name, chunks), patterns)):
        context.learn(passage)
        for match in matches_in(passage):
            timeline.see(match)
        last_line = passage.numbers[-1] if passage.numbers else last_line
    return conclude(timeline, context, last_line, failed), last_line


def _with_progress(name: str, chunks: Iterable[bytes]) -> Iterator[bytes]:
    size = 0
    for chunk in chunks:
        size += len(chunk)
        working_on(f"read {size >> 20:,} MB of {name}")
        yield chunk
