"""How a rule's file checks a project's sources. `scan` runs every function that is decorated with `source_check`."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, NamedTuple

from buildcheck.core.findings import Finding
from buildcheck.core.rule import Hook

if TYPE_CHECKING:
    from buildcheck.analysis.sources.reach import Sources

CheckFunction = Callable[["Sources"], Iterable[Finding]]


class SourceCheck(NamedTuple):
    topic: str
    function: CheckFunction
    when: Callable[[Sources], object]
    otherwise: str


SOURCE_CHECKS: Hook[SourceCheck] = Hook("source_check")


def source_check(
    topic: str, *, when: Callable[[Sources], object], otherwise: str
) -> Callable[[CheckFunction], CheckFunction]:
    """`topic` names the check in the report. If `when` holds for no project, it is skipped for the reason given."""

    def register(function: CheckFunction) -> CheckFunction:
        SOURCE_CHECKS.add(SourceCheck(topic, function, when, otherwise), function)
        return function

    return register
