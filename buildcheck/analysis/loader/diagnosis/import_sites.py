"""Where a file imports a module, and whether it is ready for that to fail."""

from __future__ import annotations

import ast

from buildcheck.formats.python.source import last_name


def import_statements(tree: ast.AST, stem: str) -> list[ast.AST]:
    imports = (node for node in _statements(tree) if isinstance(node, ast.Import | ast.ImportFrom))
    return [node for node in imports if _imports(node, stem)]


def inside_try(tree: ast.AST) -> set[ast.AST]:
    attempts = (node for node in _statements(tree) if isinstance(node, ast.Try) and node.handlers)
    return {inner for attempt in attempts for statement in attempt.body for inner in ast.walk(statement)}


def tries_listed_module(tree: ast.AST, stem: str) -> bool:
    """Whether the file has the module's name as a string, and imports by computed names only inside a `try`."""
    nodes = list(ast.walk(tree))
    calls = {node for node in nodes if isinstance(node, ast.Call) and last_name(node.func) == "import_module"}
    computed = {call for call in calls if call.args and not isinstance(call.args[0], ast.Constant)}
    is_listed = any(isinstance(node, ast.Constant) and node.value == stem for node in nodes)
    return is_listed and bool(computed) and computed <= inside_try(tree)


def _statements(tree: ast.AST) -> list[ast.AST]:
    """At every depth. Expressions, which are most of a tree, hold none."""
    found = [tree]
    for node in found:
        found += (child for child in ast.iter_child_nodes(node) if not isinstance(child, ast.expr))
    return found


def _imports(node: ast.Import | ast.ImportFrom, stem: str) -> bool:
    names = [getattr(node, "module", None) or "", *(alias.name for alias in node.names)]
    return any(name.rpartition(".")[2] == stem for name in names)
