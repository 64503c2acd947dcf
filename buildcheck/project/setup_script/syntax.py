"""What a setup script's code shows by its shape alone."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Sequence

from buildcheck.project.setup_script.library import EXITS


def called_name(node: ast.AST) -> str:
    function = node.func if isinstance(node, ast.Call) else None
    return str(getattr(function, "attr", None) or getattr(function, "id", ""))


def gives_up(nodes: Sequence[ast.stmt]) -> bool:
    """Whether the block ends in `raise` or an exit, with no build of its own before that."""
    if not nodes or not all(isinstance(node, ast.Raise | ast.Expr | ast.Assign) for node in nodes):
        return False
    calls = [called_name(getattr(node, "value", node)) for node in nodes]
    return (isinstance(nodes[-1], ast.Raise) or calls[-1] in EXITS) and not any("setup" in name for name in calls)


def strings_in(roots: Iterable[ast.AST]) -> set[str]:
    found, seen, pending = set(), set(), list(roots)
    while pending:
        if (node := pending.pop()) not in seen:
            seen.add(node)
            pending += ast.iter_child_nodes(node)
            if isinstance(node, ast.Constant) and isinstance(node.value, str):
                found.add(node.value)
    return found
