"""What a reading of a setup script has found so far, and how sure it is of the present line."""

from __future__ import annotations

import ast
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import count
from typing import NamedTuple

from buildcheck.core import paths
from buildcheck.machine.base import Machine
from buildcheck.project.setup_script.values import UNKNOWN, Extension, Instance, Scope, maybe, merged

MOST_STEPS = 300_000


class TooComplex(Exception):
    pass


class Stopped(Exception):
    """The script is sure to raise or exit here."""


class SetupCall(NamedTuple):
    arguments: dict[str, object]
    is_certain: bool


class State:
    def __init__(self, machine: Machine, script: str) -> None:
        self.machine, self.folder = machine, paths.parent(script)
        self.import_folders = [self.folder]
        self.extensions: list[Extension] = []
        self.setup_calls: list[SetupCall] = []
        self.modules: dict[str, Scope] = {}
        self.trees: list[ast.Module] = []
        # The functions that were followed, and the code that Windows is sure to skip.
        self.called: set[ast.AST] = set()
        self.skipped: set[ast.AST] = set()
        # 0 where the line is sure to run; otherwise a number for the undecided branch that it is in.
        self.branch = 0
        self.running: set[ast.AST] = set()
        self.patches_compiler = False
        # By id: the lists that a list may be the same object as, depending on an undecided branch.
        self._twins: dict[int, list[list[object]]] = defaultdict(list)
        self._branches = count(1)
        self._steps = 0

    def spend(self, steps: int = 1) -> None:
        self._steps += steps
        if self._steps > MOST_STEPS:
            raise TooComplex

    def branch_off(self) -> None:
        self.branch = next(self._branches)

    @contextmanager
    def undecided(self, is_undecided: bool = True) -> Iterator[None]:
        before = self.branch
        if is_undecided:
            self.branch_off()
        try:
            yield
        except Stopped:
            if not is_undecided:
                raise
        finally:
            if is_undecided:
                self.branch = before

    def assign(self, scope: Scope, name: str, value: object) -> None:
        if name in scope.shared and scope.outer:
            scope = scope.outer.holder(name) or scope.outer
        if name not in scope.variables:
            scope.born_in[name] = self.branch
        elif self.branch not in (0, scope.born_in.get(name)):
            value = self.either(scope.variables[name], value)
        scope.variables[name] = value

    def store(self, table: dict[object, object] | dict[str, object], key: str, value: object) -> None:
        if self.branch:
            value = self.either(table.get(key), value)
        table[key] = value

    def either(self, one: object, other: object) -> object:
        self.spend(sum(len(each) for each in (one, other) if isinstance(each, list | dict)) // 4)
        result = merged(one, other)
        if result is UNKNOWN:  # Whatever is done to the result from now on is out of sight.
            self.lose_sight_of(each for each in (one, other) if isinstance(each, Extension))
        elif isinstance(result, list) and result is not one:
            for original in (each for each in (one, other) if isinstance(each, list)):
                self._twins[id(result)].append(original)
                self._twins[id(original)].append(result)
        return result

    def doubt_twins(self, shortened: list[object]) -> None:
        """What is taken out of a list may be taken out of any that it may be the same as."""
        seen, pending = {id(shortened)}, [shortened]
        while pending:
            for twin in self._twins.get(id(pending.pop()), ()):
                self.spend(1 + len(twin) // 4)
                if id(twin) not in seen:
                    seen.add(id(twin))
                    pending.append(twin)
                    twin[:] = map(maybe, twin)

    def extend(self, target: list[object], items: list[object]) -> None:
        self.spend(len(items))
        target += map(maybe, items) if self.branch else items

    def lose_sight_of(self, values: Iterable[object]) -> None:
        """Code that cannot be followed has been handed these, and may change them."""
        pending, seen = list(values), set()
        while pending:
            value = pending.pop()
            if isinstance(value, Instance):
                value = value.attributes
            if isinstance(value, list | tuple | dict) and id(value) not in seen:
                seen.add(id(value))
                self.spend(len(value))
                members = value.values() if isinstance(value, dict) else value
                pending += [getattr(each, "value", each) for each in members]
                if isinstance(value, list):
                    self.doubt_twins(value)
                    value[:] = [*(maybe(item) for item in value if item is not UNKNOWN), UNKNOWN]
                elif isinstance(value, dict):
                    value[UNKNOWN] = UNKNOWN
