"""What the number of a failed load means in a log. Many wordings give a number, and each number has its rule."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from buildcheck.analysis.fixes.loading import diagnose_import
from buildcheck.analysis.logs.matching import PACKAGE_IN_PATH, Cause, Match
from buildcheck.core.rule import Hook

if TYPE_CHECKING:
    from buildcheck.analysis.logs.context import LogContext
    from buildcheck.core.findings import Fix

BINARY_NAME = re.compile(r"[\w.+-]{1,120}\.(?:dll|pyd)\b")


class FailedLoad(NamedTuple):
    # Windows' error, or None if its words are not known.
    number: int | None
    # A file or a module, or else words such as "a library".
    name: str
    match: Match
    log: LogContext

    def cause(self, rule: str, why: str, fixes: Sequence[Fix], notes: Sequence[str] = ()) -> Cause:
        return Cause(rule, self.name, f"{self.name} cannot load: {why}", fixes, notes, self.match.last_frame)

    def ask_the_machine(self) -> Fix:
        """A log does not name the DLL at fault, but buildcheck can, where the load fails."""
        # Windows' message has only the last part of a module's name, which cannot be imported.
        packages = PACKAGE_IN_PATH.findall(self.match.before[-500:] + self.match.line)
        return diagnose_import(packages[-1] if packages else "")


Explainer = Callable[[FailedLoad], Cause | None]
_LOAD_ERRORS: Hook[tuple[tuple[int, ...], Explainer]] = Hook("load_error")


def load_error(*numbers: int) -> Callable[[Explainer], Explainer]:
    """Declare the errors that a rule explains. Its function may return None, to leave one to another rule."""

    def declare(explain: Explainer) -> Explainer:
        _LOAD_ERRORS.add((numbers, explain), explain)
        return explain

    return declare


def explain_load_error(failed: FailedLoad) -> Cause | None:
    causes = (explain(failed) for numbers, explain in _LOAD_ERRORS.entries() if failed.number in numbers)
    return next(filter(None, causes), None)
