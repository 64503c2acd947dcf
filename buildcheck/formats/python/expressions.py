"""Evaluate expressions. Whatever is not understood is UNKNOWN."""

from __future__ import annotations

import ast
import builtins
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from buildcheck.formats.python import operations
from buildcheck.formats.python.files import path_attribute
from buildcheck.formats.python.operations import all_true, is_key, negated
from buildcheck.formats.python.state import Jump, State
from buildcheck.formats.python.values import (
    UNKNOWN,
    Call,
    Class,
    FilePath,
    Function,
    Imported,
    Instance,
    Module,
    Scope,
    Value,
    as_text,
    certain_part,
    is_sure,
    items_of,
    known,
    truth,
)

_METHOD_NAMES = {kind: f"_{kind.__name__.lower()}" for kind in ast.expr.__subclasses__()}
# Among a call's variables: the function, and the list of what it has yielded.
FUNCTION, YIELDED = "<function>", "<yielded>"


class Expressions(State, ABC):
    # The code that is sure to be passed over.
    skipped: set[ast.AST]
    # A setup script tells its own package in this way that it is not built yet.
    added_builtins: dict[str, Value]

    @abstractmethod
    def call(self, callee: Value, call: Call) -> Value: ...

    @abstractmethod
    def assign(self, target: ast.expr, value: Value, scope: Scope) -> None: ...

    @abstractmethod
    def outside_value(self, dotted: str) -> Value: ...

    @abstractmethod
    def module_attribute(self, module: Module, name: str) -> Value: ...

    def evaluate(self, node: ast.expr, scope: Scope) -> Value:
        self.spend()
        value = getattr(self, _METHOD_NAMES[type(node)], self._other)(node, scope)
        if value is UNKNOWN:
            self.risks += 1
        return value

    def decide(self, test: ast.expr, scope: Scope) -> bool | None:
        return truth(self.evaluate(test, scope))

    def iterate(self, node: ast.expr, scope: Scope) -> list[Value]:
        return items_of(self.evaluate(node, scope))

    def _other(self, node: ast.expr, scope: Scope) -> Value:
        self._items([part for part in ast.iter_child_nodes(node) if isinstance(part, ast.expr)], scope)
        return UNKNOWN

    def _constant(self, node: ast.Constant, scope: Scope) -> Value:
        return node.value

    def _name(self, node: ast.Name, scope: Scope) -> Value:
        if holder := scope.holder(node.id):
            return holder.variables[node.id]
        if node.id not in self.added_builtins and not hasattr(builtins, node.id):
            self.risks += 1
        return self.added_builtins.get(node.id, Imported(node.id))

    def _list(self, node: ast.List | ast.Set | ast.Tuple, scope: Scope) -> Value:
        items = self._items(node.elts, scope)
        return tuple(items) if isinstance(node, ast.Tuple) else items

    _set = _tuple = _list

    def _items(self, nodes: Sequence[ast.expr], scope: Scope) -> list[Value]:
        items = []
        for node in nodes:
            if isinstance(node, ast.Starred):
                items += items_of(self.evaluate(node.value, scope))
                self.spend(len(items))
            else:
                items.append(self.evaluate(node, scope))
        return items

    def _dict(self, node: ast.Dict, scope: Scope) -> Value:
        table: dict[Value, Value] = {}
        for key, value in zip(node.keys, node.values, strict=True):
            self._add_entry(table, self.evaluate(key, scope) if key else ..., self.evaluate(value, scope))
        return table

    def _add_entry(self, table: dict[Value, Value], key: Value, value: Value) -> None:
        """The key `...` stands for `**`."""
        if key is ... and isinstance(value, dict):
            self.spend(len(value))
            table |= value
        elif is_key(key):
            table[key] = value
        else:
            table[UNKNOWN] = UNKNOWN
            self.lose_sight_of([value])

    def _joinedstr(self, node: ast.JoinedStr, scope: Scope) -> Value:
        start = self._constant(ast.copy_location(ast.Constant(""), node), scope)
        return operations.concatenated(start, self._items(node.values, scope))

    def _formattedvalue(self, node: ast.FormattedValue, scope: Scope) -> Value:
        value = self.evaluate(node.value, scope)
        return as_text(value if node.conversion in (-1, ord("s")) and not node.format_spec else UNKNOWN)

    def _attribute(self, node: ast.Attribute, scope: Scope) -> Value:
        return self.attribute(self.evaluate(node.value, scope), node.attr, scope)

    def attribute(self, owner: Value, name: str, scope: Scope) -> Value:
        match owner:
            case Imported():
                return self.outside_value(f"{owner.name[-200:]}.{name}")
            case Module():
                return self.module_attribute(owner, name)
            case Instance() if name in owner.variables or not owner.kind:
                return owner.variables.get(name, UNKNOWN)
            case Instance(kind=Class() as kind):
                return self._member(kind, name, owner.delegate or owner, scope)
            case Class():
                return self._member(owner, name, None, scope)
            case FilePath():
                return path_attribute(owner, name)
            case str():
                return partial(operations.call_text_method, owner, name)
            case list():
                return partial(operations.call_list_method, owner, name)
            case dict():
                return partial(operations.call_dict_method, owner, name)
            case tuple() if name in getattr(owner, "_fields", ()):
                return getattr(owner, name)
        return UNKNOWN

    def _member(self, kind: Class, name: str, instance: Instance | None, scope: Scope) -> Value:
        self.spend(len(kind.bases))
        holder = kind.holder(name)
        if holder is None:
            base = kind.outside_base()
            return Imported(f"{base.name}.{name}", instance) if isinstance(base, Imported) else UNKNOWN
        member = holder.variables[name]
        if not isinstance(member, Function) or "staticmethod" in member.decorators:
            return member
        if "classmethod" in member.decorators:
            return replace(member, bound=(kind,))
        if instance and any(decorator.endswith("property") for decorator in member.decorators):
            return self.call(member, Call([instance], {}, scope))
        return replace(member, bound=(instance,)) if instance else member

    def _subscript(self, node: ast.Subscript, scope: Scope) -> Value:
        container, key = self.evaluate(node.value, scope), self.evaluate(node.slice, scope)
        if isinstance(container, Imported | Instance):
            return self.call(self.attribute(container, "__getitem__", scope), Call([key], {}, scope, node.lineno))
        return operations.subscript(self, container, key)

    def _slice(self, node: ast.Slice, scope: Scope) -> Value:
        return slice(*(self.evaluate(part, scope) if part else None for part in (node.lower, node.upper, node.step)))

    def _binop(self, node: ast.BinOp, scope: Scope) -> Value:
        return operations.binary(self, node.op, self.evaluate(node.left, scope), self.evaluate(node.right, scope))

    def _unaryop(self, node: ast.UnaryOp, scope: Scope) -> Value:
        operand = self.evaluate(node.operand, scope)
        if isinstance(node.op, ast.Not):
            return known(negated(truth(operand)))
        return -operand if isinstance(node.op, ast.USub) and isinstance(operand, int) else UNKNOWN

    def _boolop(self, node: ast.BoolOp, scope: Scope, start: int = 0) -> Value:
        deciding = isinstance(node.op, ast.Or)
        for index, operand in enumerate(node.values[start:-1], start):
            value = self.evaluate(operand, scope)
            if truth(value) is deciding:
                return value
            if truth(value) is None:
                rest = self.either(partial(self._boolop, node, scope, index + 1), lambda: deciding)
                # After an unknown operand only the truth can be known, which is all that a bool is asked for.
                return rest if isinstance(rest, bool) else UNKNOWN
        return self.evaluate(node.values[-1], scope)

    def _compare(self, node: ast.Compare, scope: Scope) -> Value:
        values = self._items([node.left, *node.comparators], scope)
        self.spend(sum(len(each) for each in values if isinstance(each, list | tuple | dict)))
        if isinstance(values[1], Imported) and isinstance(node.ops[0], ast.In | ast.NotIn):
            call = Call(values[:1], {}, scope, node.lineno)
            found = truth(self.call(self.attribute(values[1], "__contains__", scope), call))
            return known(found if isinstance(node.ops[0], ast.In) else negated(found))
        return known(all_true(map(operations.compare, node.ops, values, values[1:])))

    def _ifexp(self, node: ast.IfExp, scope: Scope) -> Value:
        is_true = self.decide(node.test, scope)
        if is_true is None:
            return self.either(partial(self.evaluate, node.body, scope), partial(self.evaluate, node.orelse, scope))
        self.skipped.add(node.orelse if is_true else node.body)
        return self.evaluate(node.body if is_true else node.orelse, scope)

    def _namedexpr(self, node: ast.NamedExpr, scope: Scope) -> Value:
        self.assign(node.target, value := self.evaluate(node.value, scope), scope)
        return value

    def _lambda(self, node: ast.Lambda, scope: Scope) -> Value:
        return Function(node, scope)

    def _yield(self, node: ast.Yield | ast.YieldFrom, scope: Scope) -> Value:
        value = self.evaluate(node.value, scope) if node.value else None
        function = scope.variables.get(FUNCTION)
        if function and "contextmanager" in function.decorators:  # Its set-up stays in force; its clean-up is skipped.
            raise Jump("yield", value)
        if YIELDED not in scope.variables:
            self.store(scope.variables, YIELDED, [])
        self.extend(scope.variables[YIELDED], items_of(value) if isinstance(node, ast.YieldFrom) else [value])
        return UNKNOWN

    _yieldfrom = _yield

    def _listcomp(self, node: ast.ListComp | ast.SetComp | ast.GeneratorExp, scope: Scope) -> Value:
        return self._comprehend(node.elt, node.generators, Scope(scope.file, scope))

    _setcomp = _generatorexp = _listcomp

    def _dictcomp(self, node: ast.DictComp, scope: Scope) -> Value:
        table: dict[Value, Value] = {}
        for pair in self._comprehend(ast.Tuple([node.key, node.value]), node.generators, Scope(scope.file, scope)):
            self._add_entry(table, *pair if is_sure(pair) else (UNKNOWN, pair))
        return table

    def _comprehend(self, element: ast.expr, loops: list[ast.comprehension], scope: Scope) -> list[Value]:
        if not loops:
            return [self.evaluate(element, scope)]
        found: list[Value] = []
        for item in self.iterate(loops[0].iter, scope):
            self.assign(loops[0].target, certain_part(item), scope)
            is_kept = all_true([is_sure(item) or None, *(self.decide(test, scope) for test in loops[0].ifs)])
            if is_kept:
                found += self._comprehend(element, loops[1:], scope)
            elif is_kept is None:
                found += self.either(partial(self._comprehend, element, loops[1:], scope), list)
        return found

    def _call(self, node: ast.Call, scope: Scope) -> Value:
        callee, arguments = self.evaluate(node.func, scope), self._items(node.args, scope)
        keywords: dict[Value, Value] = {}
        for keyword in node.keywords:
            self._add_entry(keywords, keyword.arg or ..., self.evaluate(keyword.value, scope))
        return self.call(callee, Call(arguments, keywords, scope, node.lineno))
