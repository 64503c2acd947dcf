"""What a setup script's conditions test, so that a refusal can be put down to the platform, a program or a file."""

from __future__ import annotations

import ast
from typing import NamedTuple

from buildcheck.formats.python.source import last_name
from buildcheck.knowledge.setup_scripts import TOPICS

_MAX_TOPICS = 8
_BROAD_TOPICS = ("python", "architecture", "platform")


class Position(NamedTuple):
    consulted: int
    conditions: int


class _Condition(NamedTuple):
    topics: tuple[str, ...]
    # How many programs, files and variables had been looked up when it was decided.
    lookups: int


class Causes:
    def __init__(self) -> None:
        self._consulted: list[str] = []
        self._lookups: list[str] = []
        # What each name's value has depended on.
        self._origins: dict[str, tuple[str, ...]] = {}
        # Those that lead to the present line.
        self._conditions: list[_Condition] = []

    def position(self) -> Position:
        return Position(len(self._consulted), len(self._conditions))

    def consult(self, topic: str) -> None:
        self._consulted.append(topic)
        if ":" in topic:
            self._lookups.append(topic)

    def read(self, node: ast.expr) -> None:
        self._consulted += self._origins.get(last_name(node), ())

    def enter_condition(self, start: Position) -> None:
        self._conditions.append(_Condition(self._topics_since(start), len(self._lookups)))

    def leave_conditions(self, start: Position) -> None:
        del self._conditions[start.conditions :]

    def end_statement(self, node: ast.stmt, start: Position) -> None:
        if isinstance(node, ast.Assign):
            topics = self._topics_since(start)
            if self._conditions and isinstance(node.value, ast.Constant):  # A flag stands for its condition.
                inherited = self._conditions[-1].topics
                topics = tuple(each for each in inherited if node.value.value is True or each not in _BROAD_TOPICS)
            self._origins.update(dict.fromkeys(filter(None, map(last_name, node.targets)), topics))
        elif isinstance(node, ast.ImportFrom):
            for alias in node.names:
                if topic := TOPICS.get(f"{node.module}.{alias.name}"):
                    self._origins[alias.asname or alias.name] = (topic,)
        # What follows `if ...: return` depends on that condition too.
        is_guard = isinstance(node, ast.If) and isinstance(node.body[-1], ast.Return)
        del self._conditions[start.conditions + 1 if is_guard else start.conditions :]

    def _topics_since(self, start: Position) -> tuple[str, ...]:
        """The latest first, and what is particular before what is broad."""
        latest_first = dict.fromkeys(reversed(self._consulted[start.consulted :]))
        topics = sorted(latest_first, key=_BROAD_TOPICS.__contains__)[:_MAX_TOPICS]
        self._consulted[start.consulted :] = topics[::-1]
        return tuple(topics)

    def tested(self) -> tuple[str, ...]:
        """A search that has failed since the nearest condition is a nearer cause than that condition."""
        conditions = [each for each in reversed(self._conditions) if each.topics]
        searched = self._lookups[conditions[0].lookups if conditions else 0 :][-1:]
        return tuple(dict.fromkeys([*searched, *(topic for each in conditions for topic in each.topics)]))
