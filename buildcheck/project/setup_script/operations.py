"""Python's operators, and the methods of its strings, lists and dicts, on values that may be partly unknown."""

from __future__ import annotations

import ast
import operator
import re
from collections.abc import Callable
from typing import Any

from buildcheck.formats.c.conditions import negated
from buildcheck.project.setup_script.state import State
from buildcheck.project.setup_script.values import (
    UNKNOWN,
    FilePath,
    Imported,
    Text,
    certain_part,
    is_plain,
    is_sure,
    items_of,
    maybe,
)

_LONGEST_TEXT = 10_000
_WIDE_FIELD = re.compile(r"\d{3}|\*|:\{")
_TEXT_METHODS = """
    casefold count endswith find format join lower lstrip partition removeprefix removesuffix replace rpartition rsplit
    rstrip split splitlines startswith strip title upper
"""
_COMPARISONS: dict[type, Callable[[Any, Any], object]] = {
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.Is: operator.eq,
    ast.IsNot: operator.ne,
}


def known(truth: bool | None) -> object:
    return UNKNOWN if truth is None else truth


def computed(function: Callable[..., object], *arguments: object) -> object:
    """What Python itself makes of plain values."""
    if not all(map(is_plain, arguments)):
        return UNKNOWN
    try:
        result = function(*arguments)
    except (TypeError, ValueError, LookupError, AttributeError, ArithmeticError):
        return UNKNOWN
    if isinstance(result, str | list) and len(result) > _LONGEST_TEXT:
        return UNKNOWN
    if isinstance(origin := next(iter(arguments), None), Text):  # So that "-O3 -Wextra".split() keeps its line.
        if isinstance(result, list):
            return [Text(each, origin.location) if isinstance(each, str) else each for each in result]
        return Text(result, origin.location) if isinstance(result, str) else result
    return UNKNOWN if isinstance(result, int) and result.bit_length() > 64 else result


def compare(symbol: ast.cmpop, left: object, right: object) -> object:
    if isinstance(symbol, ast.In | ast.NotIn):
        found = _contains(right, left)
        return known(found if isinstance(symbol, ast.In) else negated(found))
    if isinstance(symbol, ast.Is | ast.IsNot) and right is None and not is_plain(left):
        return UNKNOWN if left is UNKNOWN or isinstance(left, Imported | list) else isinstance(symbol, ast.IsNot)
    return computed(_COMPARISONS[type(symbol)], left, right)


def _contains(container: object, wanted: object) -> bool | None:
    if isinstance(container, str) and isinstance(wanted, str):
        return wanted in container
    if not is_plain(wanted):
        return None
    items = items_of(container)
    if any(is_plain(item) and item == wanted for item in items):
        return True
    return False if all(is_plain(each) and each != wanted for each in map(certain_part, items)) else None


def binary(state: State, symbol: ast.operator, left: object, right: object) -> object:
    if isinstance(symbol, ast.Add) and any(isinstance(side, list | tuple) for side in (left, right)):
        items = items_of(left) + items_of(right)
        state.spend(len(items))
        return tuple(items) if isinstance(left, tuple) else items
    if isinstance(symbol, ast.Div) and FilePath in (type(left), type(right)):
        return as_path(computed(joined, left, right))
    if isinstance(symbol, ast.Mod) and isinstance(left, str) and not _WIDE_FIELD.search(left):
        return computed(operator.mod, left, right)
    if isinstance(symbol, ast.BitOr) and isinstance(left, dict) and isinstance(right, dict):
        state.spend(len(left) + len(right))
        return left | right
    if isinstance(symbol, ast.Mult) and isinstance(left, list):
        return (left[:] if right else []) if isinstance(right, bool) else [*map(maybe, left)]
    return computed(operator.add, left, right) if isinstance(symbol, ast.Add) else UNKNOWN


def joined(*parts: str) -> str:
    start = max((index for index, part in enumerate(parts) if part.startswith("/") or part[1:2] == ":"), default=0)
    return "/".join(filter(None, parts[start:]))


def as_path(value: object) -> object:
    return FilePath(value) if isinstance(value, str) else UNKNOWN


def subscript(container: object, key: object) -> object:
    if isinstance(container, dict):
        return container.get(key, UNKNOWN) if isinstance(key, str | int) else UNKNOWN
    if isinstance(container, list) and key == slice(None):
        return container[:]
    if isinstance(container, str) or (isinstance(container, list | tuple) and all(map(is_sure, container))):
        try:
            return container[key] if isinstance(key, int | slice) else UNKNOWN
        except (IndexError, TypeError, ValueError):
            return UNKNOWN
    return UNKNOWN


def call_method(state: State, owner: object, name: str, arguments: list[object], named: dict[str, object]) -> object:
    if isinstance(owner, str):
        is_wide = (name == "format" and _WIDE_FIELD.search(owner)) or len(owner) > _LONGEST_TEXT
        if name not in _TEXT_METHODS.split() or named or is_wide:
            return UNKNOWN
        state.spend(len(owner) * sum(len(each) for each in arguments if isinstance(each, str | list)) // 500)
        return computed(getattr(str, name), owner, *arguments)
    first = arguments[0] if arguments else None
    if isinstance(owner, list | dict):
        state.spend(len(owner) // 50)
        if name == "copy":
            return owner.copy()
    if isinstance(owner, list):
        return _list_method(state, owner, name, arguments)
    if isinstance(owner, dict):
        if name == "items":
            return [UNKNOWN if key is UNKNOWN else (key, value) for key, value in owner.items()]
        if name in ("keys", "values"):
            return list(owner if name == "keys" else owner.values())
        if name == "update" and isinstance(changes := first or {}, dict):
            for key, value in (changes | named).items():
                state.store(owner, key, value)
            return None
        if name in ("get", "setdefault") and isinstance(first, str):
            default = UNKNOWN if UNKNOWN in owner else arguments[1] if len(arguments) > 1 else None
            return owner.setdefault(first, default) if name == "setdefault" else owner.get(first, default)
    state.lose_sight_of([owner, *arguments, *named.values()])
    return UNKNOWN


def _list_method(state: State, owner: list[object], name: str, arguments: list[object]) -> object:
    last = arguments[-1] if arguments else UNKNOWN
    if name in ("remove", "discard", "clear"):
        state.doubt_twins(owner)
    if name in ("append", "insert", "add"):
        state.extend(owner, [last])
    elif name in ("extend", "update"):
        state.extend(owner, items_of(last))
    elif name in ("remove", "discard") and last is not UNKNOWN:
        state.spend(len(owner))
        is_gone = [(each := certain_part(item)) is last or (isinstance(each, str) and each == last) for item in owner]
        pairs = zip(owner, is_gone, strict=True)
        owner[:] = [maybe(item) if gone else item for item, gone in pairs if state.branch or not gone]
    elif name == "clear" and not state.branch:
        owner.clear()
    elif name not in ("sort", "reverse", "index", "count"):
        state.lose_sight_of([owner])
    return UNKNOWN
