"""Follow statements and the calls of the code's own functions."""

from __future__ import annotations

import ast
import builtins
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from buildcheck.core.findings import Location
from buildcheck.formats.python.expressions import FUNCTION, YIELDED, Expressions
from buildcheck.formats.python.operations import binary, is_key
from buildcheck.formats.python.source import gives_up, holds, last_name
from buildcheck.formats.python.state import Branch, Jump, Landing
from buildcheck.formats.python.values import (
    GAP,
    UNKNOWN,
    Call,
    Class,
    Failure,
    Function,
    Imported,
    Instance,
    Maybe,
    Module,
    Scope,
    Value,
    Variables,
    as_text,
    certain_part,
    items_of,
)

_METHOD_NAMES = {kind: f"_do_{kind.__name__.lower()}" for kind in ast.stmt.__subclasses__()}
_MAX_CALL_DEPTH = 12
_CALL_COST = 12
_MAX_PASSES = 20
# In a call's variables: its first argument, for super(), and the exception that is being handled.
SELF, _HANDLED = "<self>", "<handled>"


class Statements(Expressions):
    # The functions that have been followed, and those that are being followed.
    called: set[ast.AST]
    _running: tuple[ast.AST, ...] = ()

    def execute(self, block: Sequence[ast.stmt], scope: Scope) -> None:
        for index, node in enumerate(block):
            try:
                self.run_statement(node, scope)
            except Jump:
                self.skipped.update(block[index + 1 :])
                raise

    def run_statement(self, node: ast.stmt, scope: Scope) -> None:
        self.spend()
        if method := getattr(self, _METHOD_NAMES[type(node)], None):
            method(node, scope)

    def call_function(self, function: Function, call: Call) -> Value:
        node, running = function.node, self._running
        if node in running or len(running) >= _MAX_CALL_DEPTH:
            self.lose_sight_of([function, *call.arguments, call.keywords])
            return UNKNOWN
        scope = Scope(function.scope.file, function.scope, self._parameters(function, call))
        self.called.add(node)
        self._running = (*running, node)
        try:
            if isinstance(node, ast.Lambda):
                return self.evaluate(node.body, scope)
            scope.variables[FUNCTION] = function
            result = self.until(("return", "yield"), partial(self.execute, node.body, scope))
            return scope.variables.get(YIELDED, result)
        finally:
            self._running = running

    def _parameters(self, function: Function, call: Call) -> Variables:
        spec, arguments = function.node.args, [*function.bound, *call.arguments]
        positional = [each.arg for each in (*spec.posonlyargs, *spec.args)]
        values = Variables(dict.fromkeys([*positional, *(each.arg for each in spec.kwonlyargs)], UNKNOWN))
        self.spend(_CALL_COST + len(values) + len(arguments) + len(call.keywords))
        others = {name: value for name, value in call.keywords.items() if name not in values}
        defaults = [*zip(positional[::-1], spec.defaults[::-1], strict=False)]
        defaults += [(each.arg, node) for each, node in zip(spec.kwonlyargs, spec.kw_defaults, strict=True) if node]
        if UNKNOWN not in call.keywords:
            values.update({name: self.evaluate(node, function.scope) for name, node in defaults})
        values.update(zip([SELF, *positional], map(certain_part, [*arguments[:1], *arguments]), strict=False))
        values.update({name: value for name, value in call.keywords.items() if name not in others})
        if spec.vararg:
            values[spec.vararg.arg] = tuple(arguments[len(positional) :])
        if spec.kwarg:
            values[spec.kwarg.arg] = others
        return values

    def bind(self, name: str, value: Value, scope: Scope) -> None:
        self.store(scope.shared.get(name, scope).variables, name, value)

    def assign(self, target: ast.expr, value: Value, scope: Scope) -> None:
        match target:
            case ast.Name(name):
                self.bind(name, value, scope)
            case ast.Tuple(targets) | ast.List(targets):
                items = items_of(value)
                fits = len(items) == len(targets) and not any(isinstance(item, Maybe) for item in items)
                for index, each in enumerate(targets):
                    self.assign(each, items[index] if fits else UNKNOWN, scope)
            case ast.Starred(inner):
                self.assign(inner, UNKNOWN, scope)
            case ast.Attribute(owner, name):
                self.set_attribute(self.evaluate(owner, scope), name, value)
            case ast.Subscript(owner, index):
                container, key = self.evaluate(owner, scope), self.evaluate(index, scope)
                if isinstance(container, dict) and is_key(key):
                    self.store(container, key, value)
                elif isinstance(container, Imported):
                    self.call(self.attribute(container, "__setitem__", scope), Call([key, value], {}, scope))
                else:
                    self.distrust(container)
                    self.lose_sight_of([container, value])

    def set_attribute(self, owner: Value, name: str, value: Value) -> None:
        if isinstance(owner, Instance) and owner.kind and name not in owner.variables:
            # On a path that does not get here, the attribute keeps its class's value.
            if holder := owner.kind.holder(name):
                owner.variables[name] = holder.variables[name]
            elif owner.kind.outside_base():
                owner.variables[name] = UNKNOWN
        if isinstance(owner, Module | Class | Instance):
            self.store(owner.variables, name, value)
        elif owner in (Imported("builtins"), Imported("__builtins__")):
            self.store(self.added_builtins, name, value)
        else:
            self.lose_sight_of([value])

    def _do_expr(self, node: ast.Expr, scope: Scope) -> None:
        self.evaluate(node.value, scope)

    def _do_assign(self, node: ast.Assign | ast.AnnAssign, scope: Scope) -> None:
        if node.value:
            value = self.evaluate(node.value, scope)
            for target in node.targets if isinstance(node, ast.Assign) else [node.target]:
                self.assign(target, value, scope)

    _do_annassign = _do_assign

    def _do_augassign(self, node: ast.AugAssign, scope: Scope) -> None:
        before, operand = self.evaluate(node.target, scope), self.evaluate(node.value, scope)
        if isinstance(before, list) and isinstance(node.op, ast.Add):
            self.extend(before, items_of(operand))
        else:
            self.assign(node.target, binary(self, node.op, before, operand), scope)

    def _do_delete(self, node: ast.Delete, scope: Scope) -> None:
        for target in node.targets:
            self.assign(target, UNKNOWN, scope)

    def _do_if(self, node: ast.If, scope: Scope) -> None:
        is_true = self.decide(node.test, scope)
        if is_true is None:
            self._one_of([(block, partial(self.execute, block, scope)) for block in (node.body, node.orelse)])
        else:
            self.skipped.update(node.orelse if is_true else node.body)
            self.execute(node.body if is_true else node.orelse, scope)

    def _one_of(self, branches: list[tuple[Sequence[ast.stmt], Branch]]) -> None:
        """A branch that only gives up leaves the others as certain as they were."""
        going_on = [branch for block, branch in branches if not gives_up(block)] or [each for _, each in branches]
        for _, branch in branches:
            if branch not in going_on:
                self.explore(branch)
        if len(going_on) == 1:
            going_on[0]()
        else:
            self.either(*going_on)

    def _do_match(self, node: ast.Match, scope: Scope) -> None:
        self.evaluate(node.subject, scope)
        self.either(*(partial(self.execute, case.body, scope) for case in node.cases), lambda: None)

    def _do_for(self, node: ast.For | ast.While, scope: Scope) -> None:
        def one_pass() -> None:
            self.until(("continue",), partial(self.execute, node.body, scope))

        def any_passes() -> None:
            self._forget_assigned(node.body, scope)
            self.perhaps(one_pass)

        def for_each(target: ast.expr, items: list[Value]) -> None:
            for item in items:
                self.assign(target, certain_part(item), scope)
                if item is UNKNOWN:
                    any_passes()
                elif isinstance(item, Maybe):
                    self.perhaps(one_pass)
                else:
                    one_pass()

        def repeat(test: ast.expr) -> None:
            for _ in range(_MAX_PASSES):
                if (is_true := self.decide(test, scope)) is False:
                    return
                if is_true is None or self.landings[-1].outcomes:
                    break
                one_pass()
            any_passes()

        def loop() -> None:
            if isinstance(node, ast.For):
                for_each(node.target, self.iterate(node.iter, scope))
            else:
                repeat(node.test)
            self.execute(node.orelse, scope)

        self.until(("break",), loop)

    _do_while = _do_for

    def _forget_assigned(self, block: list[ast.stmt], scope: Scope) -> None:
        """One pass stands for any number, so a flag or a count that the block sets may be an earlier pass's."""
        for part in (part for statement in block for part in ast.walk(statement)):
            self.spend()
            if isinstance(part, ast.Name | ast.Attribute) and isinstance(part.ctx, ast.Store):
                owner = scope.get(last_name(part.value)) if isinstance(part, ast.Attribute) else None
                table = (
                    owner.variables
                    if isinstance(owner, Instance)
                    else scope.shared.get(last_name(part), scope).variables
                )
                if isinstance(table.get(last_name(part), UNKNOWN), str | int | None):
                    self.store(table, last_name(part), UNKNOWN)

    def _do_try(self, node: ast.Try, scope: Scope) -> None:
        try:
            self._attempt(node, scope)
        except Jump as jump:
            if jump.kind != "yield":
                self.execute(node.finalbody, scope)
            raise
        self.execute(node.finalbody, scope)

    _do_trystar = _do_try

    def _attempt(self, node: ast.Try, scope: Scope) -> None:
        caught = [(each, self.evaluate(each.type, scope) if each.type else UNKNOWN) for each in node.handlers]

        def handler_for(jump: Jump) -> ast.ExceptHandler | None:
            return next((each for each, kinds in caught if jump.kind == "raise" and _catches(kinds, jump.value)), None)

        risks, forgives = self.risks, not all(gives_up(each.body) for each in node.handlers)
        landing = Landing(lambda jump: bool(handler_for(jump)), self.mark(), risks_before=risks if forgives else None)
        _, ending = self.run_inside(landing, partial(self.execute, node.body, scope))
        if ending and (handler := handler_for(ending)):  # No path gets through the body.
            may_fail_earlier = self.policy == "must" and self.risks != risks
            failed = [
                *(self.history(landing.mark) if may_fail_earlier else [self.outcome(landing.mark)]),
                *landing.outcomes,
            ]
            self.undo(landing.mark)
            self.join(failed)
            return self._handle(handler, UNKNOWN if landing.outcomes else ending.value, scope)

        def go_on() -> None:
            if ending:
                raise ending
            self.execute(node.orelse, scope)

        # Looking up an attribute that is not there takes no risk that is counted.
        is_probe = any(last_name(each.type) == "AttributeError" for each in node.handlers)
        if self.risks == risks and not landing.outcomes and not is_probe:
            return go_on()
        if self.policy == "may":
            for handler in node.handlers:
                self.explore(partial(self._handle, handler, UNKNOWN, scope), may_jump=False)
            return go_on()

        def succeed() -> None:
            self.join(failed[:1])
            go_on()

        def recover(handler: ast.ExceptHandler) -> None:
            self.join(failed)
            self._handle(handler, UNKNOWN, scope)

        failed = [*self.history(landing.mark), *landing.outcomes]
        self.undo(landing.mark)
        return self._one_of([(node.orelse, succeed), *((each.body, partial(recover, each)) for each in node.handlers)])

    def _handle(self, handler: ast.ExceptHandler, failure: Value, scope: Scope) -> None:
        scope.variables[_HANDLED] = failure
        if handler.name:
            self.bind(handler.name, failure, scope)
        self.execute(handler.body, scope)

    def _do_with(self, node: ast.With, scope: Scope) -> None:
        managers = [self.evaluate(item.context_expr, scope) for item in node.items]
        for item, manager in zip(node.items, managers, strict=True):
            if item.optional_vars:
                self.assign(item.optional_vars, manager, scope)
        if any(_swallows_failures(item.context_expr, scope) for item in node.items):
            return self._attempt(ast.Try(node.body, [ast.ExceptHandler(None, None, [])], [], []), scope)
        self.execute(node.body, scope)
        for manager in managers:
            if isinstance(manager, Instance) and "close" in manager.variables:
                self.call(manager.variables["close"], Call([], {}, scope))
        return None

    def _do_return(self, node: ast.Return, scope: Scope) -> None:
        raise Jump("return", self.evaluate(node.value, scope) if node.value else None)

    def _do_break(self, node: ast.Break | ast.Continue, scope: Scope) -> None:
        raise Jump(type(node).__name__.lower())

    _do_continue = _do_break

    def _do_raise(self, node: ast.Raise, scope: Scope) -> None:
        if isinstance(node.exc, ast.Call):
            arguments = self._items(node.exc.args, scope)
            raised = Failure(last_name(node.exc.func), as_text(arguments[0]) if arguments else "")
        else:
            raised = self.evaluate(node.exc, scope) if node.exc else scope.get(_HANDLED)
        failure = raised if isinstance(raised, Failure) else Failure(last_name(node.exc), GAP)
        self.fail(replace(failure, location=failure.location or Location(scope.file, node.lineno)))

    def _do_assert(self, node: ast.Assert, scope: Scope) -> None:
        if self.decide(node.test, scope) is False:
            message = as_text(self.evaluate(node.msg, scope)) if node.msg else f"assert {ast.unparse(node.test)}"
            self.fail(Failure("AssertionError", message, Location(scope.file, node.lineno)))

    def _do_global(self, node: ast.Global | ast.Nonlocal, scope: Scope) -> None:
        for name in node.names:
            holder = scope.outer and scope.outer.holder("__name__" if isinstance(node, ast.Global) else name)
            scope.shared[name] = holder or scope

    _do_nonlocal = _do_global

    def _do_functiondef(self, node: ast.FunctionDef, scope: Scope) -> None:
        decorators = tuple(map(last_name, node.decorator_list))
        if "setter" not in decorators:
            self.bind(node.name, Function(node, scope, decorators), scope)

    def _do_classdef(self, node: ast.ClassDef, scope: Scope) -> None:
        lines = ([base, *base.bases] if isinstance(base, Class) else [base] for base in self._items(node.bases, scope))
        kind = Class([ancestor for line in lines for ancestor in line][:50])
        self.execute(node.body, Scope(scope.file, scope, kind.variables))
        cell = Scope(scope.file, scope, Variables(__class__=kind))  # A method does not see the class's variables.
        for name, member in kind.variables.items():
            if isinstance(member, Function) and member.scope.variables is kind.variables:
                self.store(kind.variables, name, replace(member, scope=cell))
        self.bind(node.name, kind, scope)


def _catches(kinds: Value, failure: Failure) -> bool:
    """The ancestry of an exception that is not built in is not known, so any handler may catch it."""
    raised = getattr(builtins, failure.kind, None)
    if not isinstance(raised, type):
        return True
    for kind in map(certain_part, kinds if isinstance(kinds, tuple) else [kinds]):
        name = kind.last.replace("WindowsError", "OSError") if isinstance(kind, Imported) else ""
        caught = getattr(builtins, name, None)
        if kind is UNKNOWN or (isinstance(caught, type) and issubclass(raised, caught)):
            return True
    return False


def _swallows_failures(manager: ast.expr, scope: Scope) -> bool:
    name = last_name(manager.func) if isinstance(manager, ast.Call) else ""
    own = scope.get(name)
    if isinstance(own, Class):
        own = own.variables.get("__exit__")
        return isinstance(own, Function) and holds(own.node, ast.Return)
    return holds(own.node, ast.ExceptHandler) if isinstance(own, Function) else "suppress" in name
