"""How a rule's file checks a planned build. `env` runs every function that is decorated with `build_check`."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from buildcheck.core.findings import Finding
from buildcheck.core.rule import Hook

if TYPE_CHECKING:
    from buildcheck.analysis.toolchain.fix_planner import FixPlanner
    from buildcheck.analysis.toolchain.plan import Build


class NotChecked(NamedTuple):
    """What a check yields for something that it could not look at. If that is `essential`, the verdict stays open."""

    reason: str
    essential: bool = False


CheckFunction = Callable[["Build", "FixPlanner"], Iterable["Finding | NotChecked"]]
_Function = TypeVar("_Function", bound=CheckFunction)


class BuildCheck(NamedTuple):
    topic: str
    function: CheckFunction
    when: Callable[[Build], object] | None


BUILD_CHECKS: Hook[BuildCheck] = Hook("build_check")


def build_check(topic: str, *, when: Callable[[Build], object] | None = None) -> Callable[[_Function], _Function]:
    """`topic` is the name under which the report lists the check, such as "compiler". Rules may share one.

    Within a topic, an error hides the findings of the rules that follow from it. A check that yields nothing has
    passed. One whose `when` is false is not run, and not listed.
    """

    def register(function: _Function) -> _Function:
        BUILD_CHECKS.add(BuildCheck(topic, function, when), function)
        return function

    return register
