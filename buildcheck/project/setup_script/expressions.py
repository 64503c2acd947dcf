"""Work out a setup script's expressions."""

from __future__ import annotations

import ast
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import replace

from buildcheck.core.findings import Location
from buildcheck.formats.c.conditions import both, negated
from buildcheck.project.setup_script import library
from buildcheck.project.setup_script.operations import binary, call_method, compare, computed, known, subscript
from buildcheck.project.setup_script.state import State
from buildcheck.project.setup_script.values import (
    EXTENSION_CLASSES,
    UNKNOWN,
    Class,
    FilePath,
    Function,
    Imported,
    Instance,
    Scope,
    Text,
    certain_part,
    is_sure,
    items_of,
    maybe,
    truth,
)

_Comprehension = ast.ListComp | ast.SetComp | ast.GeneratorExp


class Expressions(ABC):
    def __init__(self, state: State) -> None:
        self.state = state

    @abstractmethod
    def call_function(self, function: Function, arguments: list[object], named: dict[str, object]) -> object: ...

    @abstractmethod
    def bind(self, target: ast.expr, value: object, scope: Scope) -> None: ...

    def value(self, node: ast.expr, scope: Scope) -> object:
        self.state.spend()
        method: Callable[[ast.expr, Scope], object] | None = getattr(self, f"_{type(node).__name__.lower()}", None)
        return method(node, scope) if method else UNKNOWN

    def _constant(self, node: ast.Constant, scope: Scope) -> object:
        return Text(node.value, Location(scope.file, node.lineno)) if isinstance(node.value, str) else node.value

    def _name(self, node: ast.Name, scope: Scope) -> object:
        holder = scope.holder(node.id)
        return holder.variables[node.id] if holder else Imported(f"builtins.{node.id}")

    def _list(self, node: ast.List | ast.Set | ast.Tuple, scope: Scope) -> object:
        items = self._items(node.elts, scope)
        return tuple(items) if isinstance(node, ast.Tuple) else items

    _set = _tuple = _list

    def _items(self, nodes: Sequence[ast.expr], scope: Scope) -> list[object]:
        items = []
        for node in nodes:
            is_spread = isinstance(node, ast.Starred)
            value = self.value(node.value if isinstance(node, ast.Starred) else node, scope)
            items += items_of(value) if is_spread else [value]
        self.state.spend(len(items))
        return items

    def _dict(self, node: ast.Dict, scope: Scope) -> object:
        table: dict[object, object] = {}
        for key_node, value_node in zip(node.keys, node.values, strict=True):
            key, value = self.value(key_node, scope) if key_node else None, self.value(value_node, scope)
            if key_node is None and isinstance(value, dict):
                self.state.spend(len(value))
                table |= value
            else:
                table |= {key: value} if isinstance(key, str | int) else {UNKNOWN: UNKNOWN}
        return table

    def _joinedstr(self, node: ast.JoinedStr, scope: Scope) -> object:
        start = Text("", Location(scope.file, node.lineno))
        return computed(lambda *parts: "".join(map(str, parts)), start, *self._items(node.values, scope))

    def _formattedvalue(self, node: ast.FormattedValue, scope: Scope) -> object:
        return self.value(node.value, scope) if node.conversion < 0 and not node.format_spec else UNKNOWN

    def _attribute(self, node: ast.Attribute, scope: Scope) -> object:
        return self.attribute(self.value(node.value, scope), node.attr)

    def attribute(self, owner: object, name: str) -> object:
        if isinstance(owner, Imported):
            return library.CONSTANTS.get(f"{owner.name}.{name}", Imported(f"{owner.name[-200:]}.{name}"))
        if isinstance(owner, Scope):
            return owner.variables.get(name, UNKNOWN)
        if isinstance(owner, Instance):
            member = owner.attributes.get(name, owner.kind.member(name) if owner.kind else UNKNOWN)
            return replace(member, bound=(owner,)) if isinstance(member, Function) and owner.kind else member
        if isinstance(owner, FilePath):
            return library.path_attribute(owner, name)
        return owner.member(name) if isinstance(owner, Class) else UNKNOWN

    def _subscript(self, node: ast.Subscript, scope: Scope) -> object:
        container, key = self.value(node.value, scope), self.value(node.slice, scope)
        self.state.spend(len(container) // 50 if isinstance(container, list | tuple) else 0)
        return subscript(container, key)

    def _slice(self, node: ast.Slice, scope: Scope) -> object:
        return slice(*(self.value(part, scope) if part else None for part in (node.lower, node.upper, node.step)))

    def _binop(self, node: ast.BinOp, scope: Scope) -> object:
        return binary(self.state, node.op, self.value(node.left, scope), self.value(node.right, scope))

    def _unaryop(self, node: ast.UnaryOp, scope: Scope) -> object:
        operand = self.value(node.operand, scope)
        if isinstance(node.op, ast.Not):
            return known(negated(truth(operand)))
        return -operand if isinstance(node.op, ast.USub) and isinstance(operand, int) else UNKNOWN

    def _boolop(self, node: ast.BoolOp, scope: Scope) -> object:
        deciding, is_open, value = isinstance(node.op, ast.Or), False, UNKNOWN
        for operand in node.values:
            with self.state.undecided(is_open):
                value = self.value(operand, scope)
            if truth(value) is deciding:
                # After an unknown operand only the truth is known, which is all that a bool is asked for.
                return value if not is_open or isinstance(value, bool) else UNKNOWN
            is_open |= truth(value) is None
        return UNKNOWN if is_open else value

    def _compare(self, node: ast.Compare, scope: Scope) -> object:
        values = self._items([node.left, *node.comparators], scope)
        self.state.spend(sum(len(each) for each in values if isinstance(each, list | tuple | dict)))
        result: bool | None = True
        for symbol, left, right in zip(node.ops, values, values[1:], strict=False):
            result = both(result, truth(compare(symbol, left, right)))
        return known(result)

    def _ifexp(self, node: ast.IfExp, scope: Scope) -> object:
        is_true = truth(self.value(node.test, scope))
        if is_true is not None:
            self.state.skipped.add(node.orelse if is_true else node.body)
            return self.value(node.body if is_true else node.orelse, scope)
        with self.state.undecided():
            return self.state.either(self.value(node.body, scope), self.value(node.orelse, scope))
        return UNKNOWN

    def _namedexpr(self, node: ast.NamedExpr, scope: Scope) -> object:
        self.bind(node.target, value := self.value(node.value, scope), scope)
        return value

    def _lambda(self, node: ast.Lambda, scope: Scope) -> object:
        return Function(node, scope)

    def _yield(self, node: ast.Yield | ast.YieldFrom, scope: Scope) -> object:
        value = self.value(node.value, scope) if node.value else None
        scope.yielded = scope.yielded or []
        self.state.extend(scope.yielded, items_of(value) if isinstance(node, ast.YieldFrom) else [value])
        return UNKNOWN

    _yieldfrom = _yield

    def _listcomp(self, node: _Comprehension, scope: Scope) -> object:
        found: list[object] = []
        self._comprehend(node, 0, scope, found, True)
        return found

    _setcomp = _generatorexp = _listcomp

    def _comprehend(self, node: _Comprehension, level: int, scope: Scope, found: list[object], sure: bool) -> None:
        if level == len(node.generators):
            with self.state.undecided(not sure):
                value = self.value(node.elt, scope)
                found.append(value if sure else maybe(value))
            return
        clause = node.generators[level]
        for item in items_of(self.value(clause.iter, scope)):
            inner = Scope(scope.file, scope)
            self.bind(clause.target, certain_part(item), inner)
            is_kept: bool | None = is_sure(item) or None
            for condition in clause.ifs:
                is_kept = both(is_kept, truth(self.value(condition, inner)))
            if is_kept is not False:
                self._comprehend(node, level + 1, inner, found, sure and bool(is_kept))

    def _call(self, node: ast.Call, scope: Scope) -> object:
        is_method = isinstance(node.func, ast.Attribute)
        owner = self.value(node.func.value, scope) if isinstance(node.func, ast.Attribute) else None
        name = node.func.attr if isinstance(node.func, ast.Attribute) else getattr(node.func, "id", "")
        arguments, named = self._items(node.args, scope), self._named(node.keywords, scope)
        if isinstance(owner, FilePath):
            return library.call_path_method(self.state, owner, name, arguments)
        if isinstance(owner, str | list | dict):
            return call_method(self.state, owner, name, arguments, named)
        callee = self.attribute(owner, name) if is_method else self.value(node.func, scope)
        if isinstance(callee, Function):
            return self.call_function(callee, [*callee.bound, *arguments], named)
        if isinstance(callee, Class) and callee.member("__init__") is UNKNOWN:
            callee = next((base for base in callee.ancestry() if _is_extension_class(base)), UNKNOWN)
        if callee is UNKNOWN and name == "cythonize":  # Often imported in a `try`, with a stand-in.
            callee = Imported(name)
        if name in ("super", *library.BUILD_STEPS):  # setuptools' own steps leave an extension as it is.
            return UNKNOWN
        if isinstance(callee, Imported):
            return library.call_imported(self.state, callee.name, arguments, named, Location(scope.file, node.lineno))
        self.state.lose_sight_of([*arguments, *named.values()])
        return UNKNOWN

    def _named(self, keywords: Sequence[ast.keyword], scope: Scope) -> dict[str, object]:
        """The key `**` means that there may be more."""
        named: dict[str, object] = {}
        for keyword in keywords:
            value = self.value(keyword.value, scope)
            if keyword.arg is None and isinstance(value, dict):
                self.state.spend(len(value))
                named |= {key if isinstance(key, str) else "**": each for key, each in value.items()}
            else:
                named[keyword.arg or "**"] = value
        return named


def _is_extension_class(value: object) -> bool:
    return isinstance(value, Imported) and value.last in EXTENSION_CLASSES
