"""Follow the statements of start-up code, down both branches where a condition cannot be told."""

from __future__ import annotations

import ast
from abc import abstractmethod
from functools import lru_cache
from typing import NamedTuple

from buildcheck.analysis.loader.startup.expressions import Expressions, TooMuchWork
from buildcheck.analysis.loader.startup.mentions import names_a_loader
from buildcheck.analysis.loader.startup.values import (
    UNKNOWN,
    Function,
    Method,
    Name,
    Scope,
    Value,
    as_items,
    is_known,
    truth,
)

_MAX_CALL_DEPTH = 6


class _Exit(NamedTuple):
    """How a block ended early: return, yield, raise, break or continue."""

    kind: type[ast.AST]
    value: Value = None


class Statements(Expressions):
    _call_depth = 0
    # What each running function may have returned already, from a branch that could not be told.
    _early_results: tuple[list[Value], ...] = ()

    @abstractmethod
    def execute_import(self, node: ast.Import | ast.ImportFrom, scope: Scope) -> None: ...

    @abstractmethod
    def set_environment(self, name: Value, value: Value) -> None: ...

    def execute(self, block: list[ast.stmt], scope: Scope) -> _Exit | None:
        for statement in block:
            self.step()
            if ending := self._execute(statement, scope):
                return ending
        return None

    def _execute(self, node: ast.stmt, scope: Scope) -> _Exit | None:
        match node:
            case ast.Expr(ast.Yield() | ast.YieldFrom()):
                return _Exit(ast.Yield, UNKNOWN)  # A context manager's set-up stays in force; its clean-up is skipped.
            case ast.Expr(value):
                self.evaluate(value, scope)
            case ast.Assign(targets, value):
                keeps_name = not self.doubt and all(isinstance(target, ast.Name) for target in targets)
                result = self.look_at(value, scope) if keeps_name else self.evaluate(value, scope)
                for target in targets:
                    self.assign(target, result, scope)
            case ast.AnnAssign(target, _, ast.expr() as value):
                self.assign(target, self.evaluate(value, scope), scope)
            case ast.AugAssign(target, operation, value):
                both = ast.BinOp(target, operation, value)
                self.assign(target, self.evaluate(both, scope), scope)
            case ast.Import() | ast.ImportFrom():
                self.execute_import(node, scope)
            case ast.FunctionDef(name):
                scope.variables[name] = Function(node, scope)
            case ast.ClassDef(name, _, _, body):
                self.execute(body, Scope(scope.module, {}, scope))
                scope.variables[name] = UNKNOWN
            case ast.AsyncFunctionDef(name):
                scope.variables[name] = UNKNOWN
            case ast.Global(names) | ast.Nonlocal(names):
                for variables in (scope.module.variables, (scope.outer or scope).variables):
                    variables.update(dict.fromkeys(names, UNKNOWN))
            case ast.If(test, body, otherwise):
                verdict = truth(self.look_at(test, scope))
                if verdict is None:
                    return self._either(body, otherwise, scope)
                return self.execute(body if verdict else otherwise, scope)
            case ast.For():
                return self._loop(node, scope)
            case ast.While(test, body, otherwise):
                self.look_at(test, scope)
                self._either(body, otherwise, scope)
            case ast.Assert(test):
                self.look_at(test, scope)
            case ast.Try():
                return self._try(node, scope)
            case ast.With():
                return self._with(node, scope)
            case ast.Match(subject, cases):
                self.evaluate(subject, scope)
                for case in cases:
                    self._either(case.body, [], scope)
            case ast.Return(value):
                return _Exit(ast.Return, value and self.evaluate(value, scope))
            case ast.Raise() | ast.Break() | ast.Continue():
                return _Exit(type(node), UNKNOWN)
            case _ if names_a_loader(node):
                self.lose_track(scope)
        return None

    def assign(self, target: ast.expr, value: Value, scope: Scope) -> None:
        match target:
            case ast.Name(name):
                scope.variables[name] = value
            case ast.Tuple(targets) | ast.List(targets):
                fits = isinstance(value, list) and len(value) == len(targets)
                for index, inner in enumerate(targets):
                    self.assign(inner, value[index] if fits else UNKNOWN, scope)
            case ast.Starred(inner):
                self.assign(inner, UNKNOWN, scope)
            case ast.Subscript(whole, index):
                owner = self.evaluate(whole, scope)
                if owner == Name("os.environ"):
                    self.set_environment(self.evaluate(index, scope), value)
                elif isinstance(owner, list):
                    owner.append(UNKNOWN)

    def _either(self, first: list[ast.stmt], second: list[ast.stmt], scope: Scope) -> _Exit | None:
        """Follow both branches. A variable that they leave different becomes unknown."""
        self.step(len(scope.variables) // 20)
        before, survivors, endings = dict(scope.variables), [], []
        for branch in (first, second):
            with self.doubting():
                ending = self.execute(branch, scope)
            if ending is None:
                survivors.append(dict(scope.variables))
            else:
                endings.append(ending)
            scope.variables.clear()
            scope.variables.update(before)
        for name in {name for variables in survivors for name in variables}:
            scope.variables[name] = _agreed([variables[name] for variables in survivors if name in variables])
        if self._early_results:
            self._early_results[-1].extend(ending.value for ending in endings if ending.kind is ast.Return)
        if not survivors:
            return endings[0]
        if any(ending.kind is not ast.Raise for ending in endings):
            self.doubt += 1  # What follows may have been skipped. The enclosing call or loop resets this.
        return None

    def _loop(self, node: ast.For, scope: Scope) -> _Exit | None:
        before = self.doubt
        ending = None
        items = as_items(self.evaluate(node.iter, scope))
        self.doubt += UNKNOWN in items  # Then the known ones are not sure either.
        for item in items:
            self.assign(node.target, item, scope)
            ending = self.execute(node.body, scope) if item is not UNKNOWN else self._either(node.body, [], scope)
            if ending and ending.kind is not ast.Continue:
                break
        if not _holds(node, ast.Return):
            self.doubt = before
        if ending and ending.kind is not ast.Continue:
            return None if ending.kind is ast.Break else ending
        return self.execute(node.orelse, scope)

    def _try(self, node: ast.Try, scope: Scope) -> _Exit | None:
        if node.handlers:
            with self.doubting():
                ending = self.execute(node.body, scope)
        else:
            ending = self.execute(node.body, scope)
        if ending and ending.kind is ast.Yield:
            return ending
        for handler in node.handlers:  # For what a handler loads; the variables stay as the body left them.
            with self.doubting():
                self.execute(handler.body, Scope(scope.module, dict(scope.variables), scope.outer))
        if ending and ending.kind is ast.Raise and node.handlers:
            ending = None
        ending = ending or self.execute(node.orelse, scope)
        return self.execute(node.finalbody, scope) or ending

    def _with(self, node: ast.With, scope: Scope) -> _Exit | None:
        managers = [self.evaluate(item.context_expr, scope) for item in node.items]
        for item, manager in zip(node.items, managers, strict=True):
            if item.optional_vars:
                self.assign(item.optional_vars, manager, scope)
        if any(manager is UNKNOWN for manager in managers):  # It may swallow a failure.
            with self.doubting():
                return self.execute(node.body, scope)
        ending = self.execute(node.body, scope)
        for manager in managers if not ending or ending.kind is not ast.Yield else ():
            self.call(Method(manager, "close"), [], {}, scope)
        return ending

    def call_function(self, function: Function, arguments: list[Value], keywords: dict[str, Value]) -> Value:
        if self._call_depth >= _MAX_CALL_DEPTH:
            raise TooMuchWork
        signature, outer = function.node.args, function.scope
        names = [argument.arg for argument in (*signature.posonlyargs, *signature.args)]
        defaults = [*zip(reversed(names), reversed(signature.defaults), strict=False)]
        defaults += [
            (name.arg, value) for name, value in zip(signature.kwonlyargs, signature.kw_defaults, strict=True) if value
        ]
        variables: dict[str, Value] = {extra.arg: UNKNOWN for extra in (signature.vararg, signature.kwarg) if extra}
        variables |= dict.fromkeys(names, UNKNOWN) | {name: self.evaluate(value, outer) for name, value in defaults}
        variables |= dict(zip(names, arguments, strict=False)) | keywords
        saved = self.doubt, self._call_depth, self._early_results
        results: list[Value] = []
        self._call_depth, self._early_results = self._call_depth + 1, (*self._early_results, results)
        body = function.node.body
        try:
            block: list[ast.stmt] = body if isinstance(body, list) else [ast.Return(body)]
            ending = self.execute(block, Scope(outer.module, variables, outer))
        finally:
            self.doubt, self._call_depth, self._early_results = saved
        is_generator = ending is None and _holds(function.node, (ast.Yield, ast.YieldFrom))
        return UNKNOWN if is_generator else _agreed([*results, ending and ending.value])


@lru_cache(1024)
def _holds(node: ast.AST, kinds: type | tuple[type, ...]) -> bool:
    return any(isinstance(inner, kinds) for inner in ast.walk(node))


def _agreed(values: list[Value]) -> Value:
    first = values[0]
    same = all(value is first or ((is_known(value) or isinstance(value, Name)) and value == first) for value in values)
    return first if same else UNKNOWN
