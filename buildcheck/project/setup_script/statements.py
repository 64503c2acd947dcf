"""Follow a setup script's statements. Both sides of a condition that cannot be decided are followed, as undecided."""

from __future__ import annotations

import ast
import sys
from collections.abc import Callable, Sequence

from buildcheck.analysis.loader.startup.sources import MAX_SOURCE_BYTES, parse
from buildcheck.core import paths
from buildcheck.project.setup_script.expressions import Expressions
from buildcheck.project.setup_script.operations import binary
from buildcheck.project.setup_script.state import Stopped
from buildcheck.project.setup_script.syntax import called_name, gives_up
from buildcheck.project.setup_script.values import (
    UNKNOWN,
    Class,
    Function,
    Imported,
    Instance,
    Scope,
    certain_part,
    is_sure,
    items_of,
    truth,
)

_MOST_MODULES = 16
# How a block was left: "return", "break", "continue", or None at its end.
_Exit = str | None


class Interpreter(Expressions):
    def run_module(self, path: str, tree: ast.Module, name: str) -> Scope:
        scope = self.state.modules[path] = Scope(path, variables={"__name__": name, "__file__": path})
        self.state.trees.append(tree)
        self.block(tree.body, scope)
        return scope

    def block(self, nodes: Sequence[ast.stmt], scope: Scope) -> _Exit:
        for index, node in enumerate(nodes):
            self.state.spend()
            method: Callable[..., _Exit] = getattr(self, f"_do_{type(node).__name__.lower()}", self._do_other)
            if way_out := method(node, scope):
                self.state.skipped.update(nodes[index + 1 :])
                return way_out
        return None

    def _undecided(self, scope: Scope, *blocks: Sequence[ast.stmt]) -> _Exit:
        """Follow blocks of which one runs. If one may leave early, what follows is undecided too."""
        ways_out = set()
        for nodes in blocks:
            builds = len(self.state.setup_calls)
            with self.state.undecided():
                try:
                    ways_out.add(self.block(nodes, scope))
                except Stopped:  # A branch that only gives up is of no interest.
                    ways_out.update(["return"] * (len(self.state.setup_calls) > builds))
        scope.exits.update(filter(None, ways_out))
        if scope.exits:
            self.state.branch_off()
        return ways_out.pop() if len(ways_out) == 1 else None

    def call_function(self, function: Function, arguments: list[object], named: dict[str, object]) -> object:
        state, node = self.state, function.node
        if node in state.running:
            state.lose_sight_of([*arguments, *named.values()])
            return UNKNOWN
        scope = Scope(function.scope.file, function.scope)
        for name, value in self._parameters(function, arguments, named).items():
            state.assign(scope, name, value)
        state.called.add(node)
        state.running.add(node)
        branch = state.branch
        try:
            if isinstance(node, ast.Lambda):
                return self.value(node.body, scope)
            if self.block(node.body, scope) is None:
                scope.returned.append(None)
        except Stopped:
            if not scope.returned:  # Otherwise it may have returned before it got this far.
                raise
        finally:
            state.running.remove(node)
            state.branch = branch
        result = scope.returned[0] if scope.returned else UNKNOWN
        for other in scope.returned[1:]:
            result = state.either(result, other)
        return result if scope.yielded is None else scope.yielded

    def _parameters(self, function: Function, arguments: list[object], named: dict[str, object]) -> dict[str, object]:
        spec = function.node.args
        positional = [each.arg for each in (*spec.posonlyargs, *spec.args)]
        values: dict[str, object] = dict.fromkeys([*positional, *(each.arg for each in spec.kwonlyargs)], UNKNOWN)
        self.state.spend(len(values))
        defaults = [*zip(positional[::-1], spec.defaults[::-1], strict=False)]
        defaults += [(each.arg, node) for each, node in zip(spec.kwonlyargs, spec.kw_defaults, strict=True) if node]
        if "**" not in named:
            values |= {name: self.value(node, function.scope) for name, node in defaults}
        values |= zip(positional, map(certain_part, arguments), strict=False)
        rest = {UNKNOWN if name == "**" else name: value for name, value in named.items() if name not in values}
        values |= {name: value for name, value in named.items() if name in values}
        if spec.vararg:
            values[spec.vararg.arg] = tuple(arguments[len(positional) :])
        return values | ({spec.kwarg.arg: rest} if spec.kwarg else {})

    def bind(self, target: ast.expr, value: object, scope: Scope) -> None:
        if isinstance(target, ast.Name):
            self.state.assign(scope, target.id, value)
        elif isinstance(target, ast.Tuple | ast.List):
            items = items_of(value)
            fits = len(items) == len(target.elts) and not any(item is not certain_part(item) for item in items)
            for index, each in enumerate(target.elts):
                self.bind(each, items[index] if fits else UNKNOWN, scope)
        elif isinstance(target, ast.Attribute | ast.Subscript):
            owner = self.value(target.value, scope)
            key = target.attr if isinstance(target, ast.Attribute) else self.value(target.slice, scope)
            if isinstance(owner, Scope) and isinstance(key, str):
                self.state.assign(owner, key, value)
            elif isinstance(owner, Instance | dict) and isinstance(key, str):
                self.state.store(owner if isinstance(owner, dict) else owner.attributes, key, value)
            else:
                self.state.patches_compiler |= isinstance(owner, Imported) and "compiler" in owner.name.lower()
                self.state.lose_sight_of([owner, value])
        elif isinstance(target, ast.Starred):
            self.bind(target.value, UNKNOWN, scope)

    def _do_expr(self, node: ast.Expr, scope: Scope) -> None:
        self.value(node.value, scope)

    def _do_assign(self, node: ast.Assign | ast.AnnAssign, scope: Scope) -> None:
        if node.value:
            value = self.value(node.value, scope)
            for target in node.targets if isinstance(node, ast.Assign) else [node.target]:
                self.bind(target, value, scope)

    _do_annassign = _do_assign

    def _do_augassign(self, node: ast.AugAssign, scope: Scope) -> None:
        before, operand = self.value(node.target, scope), self.value(node.value, scope)
        if isinstance(before, list) and isinstance(node.op, ast.Add):
            self.state.extend(before, items_of(operand))
        else:
            self.bind(node.target, binary(self.state, node.op, before, operand), scope)

    def _do_delete(self, node: ast.Delete, scope: Scope) -> None:
        for target in node.targets:
            self.bind(target, UNKNOWN, scope)

    def _do_if(self, node: ast.If, scope: Scope) -> _Exit:
        is_true = truth(self.value(node.test, scope))
        if is_true is not None:
            self.state.skipped.update(node.orelse if is_true else node.body)
            return self.block(node.body if is_true else node.orelse, scope)
        if gives_up(node.body) or gives_up(node.orelse):  # Only a build that goes ahead is of interest.
            return self.block(node.orelse if gives_up(node.body) else node.body, scope)
        return self._undecided(scope, node.body, node.orelse)

    def _do_for(self, node: ast.For | ast.While, scope: Scope) -> _Exit:
        branch, exits = self.state.branch, set(scope.exits)
        way_out = None
        for item in items_of(self.value(node.iter, scope)) if isinstance(node, ast.For) else [UNKNOWN]:
            if isinstance(node, ast.For):
                # Each pass has its own item, however undecided the loop is.
                scope.variables.pop(getattr(node.target, "id", ""), None)
                self.bind(node.target, certain_part(item), scope)
            way_out = self.block(node.body, scope) if is_sure(item) else self._undecided(scope, node.body, [])
            if way_out in ("break", "return"):
                break
            if scope.exits - exits == {"continue"}:
                self.state.branch, scope.exits = branch, set(exits)
        if way_out == "return":
            return way_out
        if "break" in scope.exits - exits:
            way_out = self._undecided(scope, node.orelse, [])
        else:
            way_out = None if way_out == "break" else self.block(node.orelse, scope)
        if "return" not in scope.exits - exits:
            self.state.branch, scope.exits = branch, exits
        return way_out

    _do_while = _do_for

    def _do_try(self, node: ast.Try, scope: Scope) -> _Exit:
        handlers = [handler.body for handler in node.handlers if not gives_up(handler.body)]
        body = [*node.body, *node.orelse]
        way_out = self._undecided(scope, body, *handlers) if handlers else self.block(body, scope)
        return self.block(node.finalbody, scope) or way_out

    def _do_with(self, node: ast.With, scope: Scope) -> _Exit:
        for item in node.items:
            if item.optional_vars:
                self.bind(item.optional_vars, UNKNOWN, scope)
        if any("suppress" in called_name(item.context_expr) for item in node.items):
            return self._undecided(scope, node.body, [])
        return self.block(node.body, scope)

    def _do_return(self, node: ast.Return, scope: Scope) -> _Exit:
        scope.returned.append(self.value(node.value, scope) if node.value else None)
        return "return"

    def _do_break(self, node: ast.Break | ast.Continue, scope: Scope) -> _Exit:
        return type(node).__name__.lower()

    _do_continue = _do_break

    def _do_raise(self, node: ast.Raise, scope: Scope) -> None:
        raise Stopped

    def _do_global(self, node: ast.Global | ast.Nonlocal, scope: Scope) -> None:
        scope.shared.update(node.names)

    _do_nonlocal = _do_global

    def _do_functiondef(self, node: ast.FunctionDef, scope: Scope) -> None:
        changes_call = any(getattr(each, "id", "") in ("staticmethod", "property") for each in node.decorator_list)
        self.state.assign(scope, node.name, UNKNOWN if changes_call else Function(node, scope))

    def _do_classdef(self, node: ast.ClassDef, scope: Scope) -> None:
        body = Scope(scope.file, scope)
        self.block(node.body, body)
        for name, member in body.variables.items():  # A method does not see the class's variables.
            body.variables[name] = Function(member.node, scope) if isinstance(member, Function) else member
        self.state.assign(scope, node.name, Class(body, tuple(self.value(base, scope) for base in node.bases)))

    def _do_import(self, node: ast.Import, scope: Scope) -> None:
        for alias in node.names:
            name = alias.name if alias.asname else alias.name.partition(".")[0]
            self.state.assign(scope, alias.asname or name, self._module(name))

    def _do_importfrom(self, node: ast.ImportFrom, scope: Scope) -> None:
        module = self._module(node.module or "") if not node.level else UNKNOWN
        for alias in node.names:
            if alias.name != "*":
                self.state.assign(scope, alias.asname or alias.name, self.attribute(module, alias.name))
            elif isinstance(module, Scope):
                self.state.spend(len(module.variables))
                scope.variables |= {name: each for name, each in module.variables.items() if name[0] != "_"}

    def _module(self, name: str) -> object:
        """A helper beside the script is followed too, but not the package that is being built."""
        self.state.spend(20)
        candidates = (paths.join(folder, *name.split(".")) + ".py" for folder in self.state.import_folders)
        path = next(filter(self.state.machine.is_file, candidates), "")
        if path in self.state.modules:
            return self.state.modules[path]
        is_outside = not path or name == "versioneer" or name in sys.stdlib_module_names
        if is_outside or len(self.state.modules) > _MOST_MODULES:
            return Imported(name)
        text = self.state.machine.read_text(path, MAX_SOURCE_BYTES) or ""
        self.state.spend(len(text) // 20)
        return self.run_module(path, tree, name) if (tree := parse(text)) else Imported(name)

    def _do_other(self, node: ast.stmt, scope: Scope) -> _Exit:
        """Such as `match`: any of its blocks may run."""
        parts = [node, *getattr(node, "cases", ()), *getattr(node, "handlers", ())]
        blocks = [part.body for part in parts if hasattr(part, "body") and not isinstance(part, ast.AsyncFunctionDef)]
        return self._undecided(scope, *blocks, []) if blocks else None
