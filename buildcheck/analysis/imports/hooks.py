"""How a rule's file explains what went wrong in a traced Python."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from buildcheck.core.findings import Finding, Fix
from buildcheck.core.rule import Hook

if TYPE_CHECKING:
    from buildcheck.analysis.imports.failure import ImportFailure, RefusedLoad
    from buildcheck.analysis.loader.context import LoadContext

    Explainer = Callable[[RefusedLoad], Finding]

# An import or a script raised, crashed or hung, and no refused load is to blame. Yield what explains it, or nothing.
failed_import: Hook[Callable[[ImportFailure], Iterable[Finding]]] = Hook("failed_import")
# A package looked for the module of this name in these folders, in vain, and went on without it.
caught_import: Hook[Callable[[LoadContext, str, list[str]], Iterable[Finding]]] = Hook("caught_import")


class UntracedFailure(NamedTuple):
    """An .exe that ended with an error."""

    name: str
    status: int
    last_lines: Sequence[str]

    def finding(self, rule: str, message: str, *, subject: str = "", fix: Fix) -> Finding:
        evidence = tuple(f"output: {line}" for line in self.last_lines[-4:])
        return Finding(rule, "error", subject or self.name, message, evidence, fixes=(fix,))


# Neither its files nor the log patterns explain it.
failed_executable: Hook[Callable[[UntracedFailure], Iterable[Finding]]] = Hook("failed_executable")


class Refusal(NamedTuple):
    codes: tuple[int, ...]
    explain: Explainer


REFUSED_LOADS: Hook[Refusal] = Hook("refused_load")


def refused_load(*codes: int) -> Callable[[Explainer], Explainer]:
    """Declare what Windows' error codes mean, for a refused load in whose files the loader model finds no fault.

    The function that names no code explains every code that no other names.
    """

    def declare(explain: Explainer) -> Explainer:
        REFUSED_LOADS.add(Refusal(codes, explain), explain)
        return explain

    return declare
