"""Run the branches of an `if` that cannot be decided, and keep what they agree on. CMake and Meson share this."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from enum import Enum
from typing import Generic, NamedTuple, TypeVar

from buildcheck.project.description import Description, Guard
from buildcheck.project.model import Bound, Need

Value = TypeVar("Value")


class Flow(Enum):
    """How a block ends."""

    ON = "goes on"
    STOP = "stops the build"
    RETURN = "leaves the file or function"
    BREAK = "leaves the loop"
    CONTINUE = "starts the loop's next turn"
    MAYBE_RETURN = "may leave the file or function"
    MAYBE_BREAK = "may leave the loop, or its turn"


class Verdict(NamedTuple):
    """A condition's truth, or None; and what it would be on a machine that does not meet some requirement."""

    truth: bool | None
    if_unmet: tuple[tuple[Need | Bound, bool], ...] = ()
    tests_platform: bool = False
    switch: str = ""
    absent_path: str = ""

    def guard(self, truth: bool) -> Guard:
        """For the branch that is taken when the condition is `truth`."""
        unmet = next((wanted for wanted, then in self.if_unmet if then == truth), None)
        return Guard(self.truth is not None, unmet, self.tests_platform, self.switch, self.absent_path)


class Branch(NamedTuple):
    # None for an `else`.
    judge: Callable[[], Verdict] | None
    run: Callable[[], Flow]


class Brancher(Generic[Value]):
    """Every assignment goes through `assign`, so that a branch can be undone at the cost of what it changed."""

    def __init__(self, description: Description, merge: Callable[[list[Value | None]], Value | None]) -> None:
        self._description, self._merge = description, merge
        # For each undecided branch that is being run: the table and the earlier value of what it has assigned.
        self._journals: list[dict[tuple[int, str], tuple[dict[str, Value | None], Value | None]]] = []

    def assign(self, table: dict[str, Value | None], name: str, value: Value | None) -> None:
        if self._journals:
            self._journals[-1].setdefault((id(table), name), (table, table.get(name)))
        table[name] = value

    def choose(self, branches: Sequence[Branch]) -> Flow:
        passed: list[Guard] = []
        possible: list[tuple[list[Guard], Callable[[], Flow]]] = []
        for judge, run in (*branches, Branch(None, lambda: Flow.ON)):
            self._description.spend(len(passed) // 20)
            with self._description.under(*passed):
                verdict = judge() if judge else None
            if verdict is None or verdict.truth is not False:
                possible.append(([*passed, *([verdict.guard(True)] if verdict else [])], run))
            if verdict is None or verdict.truth:
                break
            passed.append(verdict.guard(False))
        if len(possible) > 1:
            return self._run_all(possible)
        with self._description.under(*possible[0][0]):
            return possible[0][1]()

    def perhaps(self, run: Callable[[], Flow]) -> Flow:
        return self.choose([Branch(lambda: Verdict(None), run)])

    def _run_all(self, possible: list[tuple[list[Guard], Callable[[], Flow]]]) -> Flow:
        flows, outcomes = set(), []
        tables = {}
        for guards, run in possible:
            self._journals.append({})
            with self._description.under(*guards):
                flow = run()
            assigned = {}
            for key, (table, earlier) in self._journals.pop().items():
                assigned[key], table[key[1]] = table[key[1]], earlier
                tables[key] = table
            if flow is not Flow.STOP:  # If the build goes on at all, it did not come this way.
                flows.add(flow)
                outcomes.append(assigned)
        self._description.spend(len(tables) // 8)
        for key, table in tables.items():
            values = [assigned.get(key, table[key[1]]) for assigned in outcomes]
            if values:
                self.assign(table, key[1], self._merge(values))
        if len(flows) <= 1:
            return flows.pop() if flows else Flow.STOP
        return Flow.MAYBE_RETURN if flows & {Flow.RETURN, Flow.MAYBE_RETURN} else Flow.MAYBE_BREAK

    def run_block(self, steps: Sequence[Callable[[], Flow]]) -> Flow:
        """Past a sure error it goes on, to find the other needs."""
        for index, step in enumerate(steps):
            self._description.spend()
            flow = step()
            if flow in (Flow.MAYBE_RETURN, Flow.MAYBE_BREAK):
                return self._run_the_rest(steps[index + 1 :], flow)
            if flow is not Flow.ON and not (flow is Flow.STOP and self._description.is_certain):
                return flow
        return Flow.ON

    def _run_the_rest(self, steps: Sequence[Callable[[], Flow]], flow: Flow) -> Flow:
        """In one undecided branch, however many of them may leave the block too."""
        flows = {flow}

        def rest() -> Flow:
            for step in steps:
                self._description.spend()
                flows.add(last := step())
                if last not in (Flow.ON, Flow.MAYBE_RETURN, Flow.MAYBE_BREAK):
                    break
            return Flow.ON

        self.perhaps(rest)
        return Flow.MAYBE_RETURN if flows & {Flow.RETURN, Flow.MAYBE_RETURN} else Flow.MAYBE_BREAK

    def run_loop(self, turns: Sequence[Callable[[], Flow]]) -> Flow:
        def step(turn: Callable[[], Flow]) -> Callable[[], Flow]:
            return lambda: Flow.ON if (flow := turn()) is Flow.CONTINUE else flow

        flow = self.run_block([step(turn) for turn in turns])
        return Flow.ON if flow in (Flow.BREAK, Flow.MAYBE_BREAK) else flow
