"""Evaluate the expressions of start-up code. Whatever is not understood is UNKNOWN."""

from __future__ import annotations

import ast
import operator
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from buildcheck.analysis.loader.startup.library import MAX_LENGTH, joined
from buildcheck.analysis.loader.startup.mentions import CTYPES_INDEXES, is_loader_name, last_name, names_a_loader
from buildcheck.analysis.loader.startup.values import (
    GAP,
    UNKNOWN,
    Function,
    Name,
    PathObject,
    Scope,
    Value,
    as_items,
    as_text,
    is_known,
    truth,
)

_COMPARISONS: dict[type, Callable[[Value, Value], bool]] = {
    ast.Eq: operator.eq, ast.NotEq: operator.ne, ast.Is: operator.eq, ast.IsNot: operator.ne,
    ast.Lt: operator.lt, ast.LtE: operator.le, ast.Gt: operator.gt, ast.GtE: operator.ge,
    ast.In: lambda item, whole: item in whole, ast.NotIn: lambda item, whole: item not in whole,
}  # fmt: skip
_MAX_STEPS = 400_000


class TooMuchWork(Exception):
    """The code is too long or too deep to follow."""


class Expressions(ABC):
    steps = 0
    # Above zero, what happens now may not happen at all, or its failure may be caught.
    doubt = 0

    @abstractmethod
    def attribute(self, owner: Value, name: str) -> Value: ...

    @abstractmethod
    def call(self, function: Value, arguments: list[Value], keywords: dict[str, Value], scope: Scope) -> Value: ...

    @abstractmethod
    def assign(self, target: ast.expr, value: Value, scope: Scope) -> None: ...

    @abstractmethod
    def lose_track(self, scope: Scope) -> None:
        """Something that loads DLLs may be called where it cannot be followed."""

    @contextmanager
    def doubting(self, is_doubtful: bool = True) -> Iterator[None]:
        before = self.doubt
        self.doubt += is_doubtful
        try:
            yield
        finally:
            self.doubt = before

    def step(self, cost: int = 1) -> None:
        self.steps += cost
        if self.steps > _MAX_STEPS:
            raise TooMuchWork

    def evaluate(self, node: ast.expr, scope: Scope) -> Value:
        """For a value that is handed on: to a call, a container or a caller."""
        value = self.look_at(node, scope)
        if _can_load(value):
            self.lose_track(scope)
        return value

    def look_at(self, node: ast.expr, scope: Scope) -> Value:
        """For a value that stays in sight: it is called, tested or given a name."""
        self.step()
        try:
            value = self._evaluate(node, scope)
        except (TypeError, ValueError, LookupError, OverflowError):  # The code would have raised, or we misread it.
            value = UNKNOWN
        if value is UNKNOWN and is_loader_name(last_name(node)):
            self.lose_track(scope)
        length = len(value.text if isinstance(value, PathObject) else value if isinstance(value, str | list) else "")
        self.step(length // 200)
        return UNKNOWN if length > MAX_LENGTH or (type(value) is int and value.bit_length() > 128) else value

    def _evaluate(self, node: ast.expr, scope: Scope) -> Value:
        match node:
            case ast.Constant(value):
                return value if value is None or isinstance(value, str | int) else UNKNOWN
            case ast.Name(name):
                return _look_up(name, scope)
            case ast.Attribute(owner, name):
                return self.attribute(self.evaluate(owner, scope), name)
            case ast.Call(function, arguments, keywords):
                called = self.look_at(function, scope)
                named = {keyword.arg: self.evaluate(keyword.value, scope) for keyword in keywords if keyword.arg}
                return self.call(called, self._items(arguments, scope), named, scope)
            case ast.List(items) | ast.Tuple(items) | ast.Set(items):
                return self._items(items, scope)
            case ast.JoinedStr(parts):
                return "".join(as_text(self.evaluate(part, scope)) for part in parts)
            case ast.FormattedValue(inner, conversion, specification):
                return self.evaluate(inner, scope) if conversion in (-1, ord("s")) and not specification else UNKNOWN
            case ast.NamedExpr(target, inner):
                self.assign(target, value := self.evaluate(inner, scope), scope)
                return value
            case ast.BinOp(left, operation, right):
                return combined(self.evaluate(left, scope), operation, self.evaluate(right, scope))
            case ast.UnaryOp(operation, operand):
                value = self.evaluate(operand, scope)
                if isinstance(operation, ast.Not):
                    return UNKNOWN if truth(value) is None else not truth(value)
                return -value if isinstance(operation, ast.USub) else UNKNOWN
            case ast.BoolOp(operation, operands):
                return self._short_circuit(operands, isinstance(operation, ast.Or), scope)
            case ast.Compare(left, operations, rights):
                return _compared([self.evaluate(side, scope) for side in (left, *rights)], operations)
            case ast.IfExp(test, body, otherwise):
                if (verdict := truth(self.look_at(test, scope))) is not None:
                    return self.look_at(body if verdict else otherwise, scope)
                self._for_effects([body, otherwise], scope)
            case ast.Subscript(whole, index):
                return self._subscript(self.evaluate(whole, scope), index, scope)
            case ast.ListComp(item, loops) | ast.GeneratorExp(item, loops) | ast.SetComp(item, loops):
                return self._comprehension(item, loops, Scope(scope.module, {}, scope))
            case ast.DictComp(key, item, loops):
                self._comprehension(ast.Tuple([key, item]), loops, Scope(scope.module, {}, scope))
            case ast.Lambda():
                return Function(node, scope)
            case _:
                self._for_effects([part for part in ast.iter_child_nodes(node) if isinstance(part, ast.expr)], scope)
        return UNKNOWN

    def _for_effects(self, nodes: list[ast.expr], scope: Scope) -> None:
        with self.doubting():
            for node in nodes:
                self.evaluate(node, scope)

    def _items(self, nodes: list[ast.expr], scope: Scope) -> list[Value]:
        items: list[Value] = []
        for node in nodes:
            starred = isinstance(node, ast.Starred)
            value = self.evaluate(node.value if isinstance(node, ast.Starred) else node, scope)
            items += as_items(value) if starred else [value]
        return items

    def _short_circuit(self, operands: list[ast.expr], stops_on: bool, scope: Scope) -> Value:
        value, certain = UNKNOWN, True
        for operand in operands:
            with self.doubting(not certain):
                value = self.evaluate(operand, scope)
            if truth(value) is stops_on:
                return value if certain or not isinstance(value, str | PathObject | list) else UNKNOWN
            certain = certain and truth(value) is not None
        return value if certain else UNKNOWN

    def _subscript(self, whole: Value, index: ast.expr, scope: Scope) -> Value:
        if whole == Name("os.environ"):
            return self.call(Name("os.getenv"), [self.evaluate(index, scope), UNKNOWN], {}, scope)
        if isinstance(whole, Name) and whole.dotted.removeprefix("ctypes.") in CTYPES_INDEXES:
            return self.call(Name(f"{whole.dotted}.LoadLibrary"), [self.evaluate(index, scope)], {}, scope)
        if not isinstance(whole, list | str) or (GAP in whole if isinstance(whole, str) else UNKNOWN in whole):
            return UNKNOWN
        if isinstance(index, ast.Slice):
            bounds = (index.lower, index.upper, index.step)
            start, directory, step = (self.evaluate(bound, scope) if bound else None for bound in bounds)
            return whole[start:directory:step]
        return whole[self.evaluate(index, scope)]

    def _comprehension(self, item: ast.expr, loops: list[ast.comprehension], scope: Scope) -> list[Value]:
        if not loops:
            return [self.evaluate(item, scope)]
        results: list[Value] = []
        for value in as_items(self.evaluate(loops[0].iter, scope)):
            self.assign(loops[0].target, value, scope)
            verdicts = [truth(self.evaluate(test, scope)) for test in loops[0].ifs]
            if False not in verdicts:
                with self.doubting(None in verdicts):
                    results += self._comprehension(item, loops[1:], scope)
                results += [UNKNOWN] * (None in verdicts and is_known(value))  # It may have been left out.
        return results


def _can_load(value: Value) -> bool:
    if isinstance(value, Name):
        return is_loader_name(value.dotted.rpartition(".")[2])
    return isinstance(value, Function) and names_a_loader(value.node)


def _look_up(name: str, scope: Scope | None) -> Value:
    while scope:
        if name in scope.variables:
            return scope.variables[name]
        scope = scope.outer
    return Name(name)


def combined(left: Value, operation: ast.operator, right: Value) -> Value:
    sides = (left, right)
    if isinstance(operation, ast.Div) and any(isinstance(side, PathObject) for side in sides):
        return PathObject(joined(left, right))
    if isinstance(operation, ast.Div) and isinstance(right, str):
        return PathObject(joined(GAP, right))
    if isinstance(operation, ast.Add) and any(isinstance(side, list) for side in sides):
        return as_items(left) + as_items(right)
    if isinstance(operation, ast.Add) and any(isinstance(side, str) for side in sides):
        return as_text(left) + as_text(right)
    if (
        isinstance(operation, ast.Mod)
        and isinstance(left, str)
        and left.count("%") == left.count("%s") + left.count("%d")
    ):
        return left.replace("%d", "%s") % tuple(map(as_text, right if isinstance(right, list) else [right]))
    if isinstance(operation, ast.BitOr) and all(isinstance(side, int) for side in sides):
        return left | right
    return UNKNOWN


def _compared(sides: list[Value], operations: list[ast.cmpop]) -> Value:
    if all(map(is_known, sides)):
        steps = zip(sides, operations, sides[1:], strict=False)
        return all(_COMPARISONS[type(operation)](left, right) for left, operation, right in steps)
    if sides[1] is None and isinstance(operations[0], ast.Is | ast.IsNot) and truth(sides[0]):
        return isinstance(operations[0], ast.IsNot)
    return UNKNOWN
