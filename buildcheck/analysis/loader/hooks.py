"""How a rule's file judges modelled loads."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Literal, NamedTuple

from buildcheck.core.rule import Hook

if TYPE_CHECKING:
    from buildcheck.analysis.loader.inspection import Inspection
    from buildcheck.core.findings import Finding

    Judge = Callable[[Inspection], Iterable[Finding]]

# In the order in which an import meets them.
Stage = Literal[
    "files",  # The files that were given, each by itself.
    "faults",  # What stops a load.
    "modules",  # What Python asks of a module that has loaded.
    "hazards",  # What loads, but fails later, in another order or on another machine.
]


class LoadCheck(NamedTuple):
    # What a report lists as passed or failed. Several rules may share one.
    title: str
    stage: Stage
    judge: Judge


LOAD_CHECKS: Hook[LoadCheck] = Hook("load_check")


def load_check(title: str, *, stage: Stage) -> Callable[[Judge], Judge]:
    def declare(judge: Judge) -> Judge:
        LOAD_CHECKS.add(LoadCheck(title, stage, judge), judge)
        return judge

    return declare
