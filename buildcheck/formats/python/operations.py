"""Python's operators, and the methods of its strings, lists and dicts, on values that may be partly unknown."""

from __future__ import annotations

import ast
import operator
import re
from collections.abc import Callable, Iterable
from functools import reduce

from buildcheck.formats.python.files import new_path
from buildcheck.formats.python.state import State
from buildcheck.formats.python.values import (
    GAP,
    MAX_LENGTH,
    TYPES,
    UNKNOWN,
    Call,
    Failure,
    FilePath,
    Imported,
    Text,
    Value,
    as_text,
    certain_part,
    is_plain,
    is_sure,
    is_text,
    items_of,
    maybe,
    truth,
)

# A field that could be padded to any length, or that reads an attribute.
_UNSAFE_FIELD = re.compile(r"%[^a-zA-Z%]{0,20}(?:\d{3}|\*)|\{[^{}]{0,80}(?:\d{3}|[.\[{])|[%{][^a-zA-Z}]{20}|\{[^}]{80}")
_TEXT_METHODS = """
    capitalize casefold count endswith find isdigit lower lstrip partition removeprefix removesuffix replace rfind
    rpartition rsplit rstrip split splitlines startswith strip title upper
"""
# These leave an unknown part of the string where it was.
_PIECEWISE_METHODS = ("lower", "upper", "replace", "split", "strip", "lstrip", "rstrip")
_OPERATORS: dict[type, Callable[[Value, Value], Value]] = {
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.Is: lambda left, right: left == right and isinstance(left, bool) == isinstance(right, bool),
    ast.IsNot: lambda left, right: left != right or isinstance(left, bool) != isinstance(right, bool),
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.FloorDiv: operator.floordiv,
    ast.BitOr: operator.or_,
    ast.BitAnd: operator.and_,
    ast.Pow: lambda base, power: base**power if power <= 64 else UNKNOWN,
    ast.LShift: lambda number, bits: number << bits if bits <= 64 else UNKNOWN,
}


def computed(function: Callable[..., Value], *arguments: Value) -> Value:
    """What Python itself makes of the arguments. Text keeps the line of the first, as in "-O3 -Wextra".split()."""
    try:
        result = function(*arguments)
    except (TypeError, ValueError, LookupError, AttributeError, ArithmeticError):
        return UNKNOWN
    if isinstance(result, str | list | tuple) and len(result) > MAX_LENGTH:
        return UNKNOWN
    if arguments and isinstance(origin := arguments[0], Text):
        if isinstance(result, list):
            return [Text(each, origin.location) for each in result]
        return Text(result, origin.location) if isinstance(result, str) else result
    return UNKNOWN if isinstance(result, int) and result.bit_length() > 128 else result


def all_true(verdicts: Iterable[bool | None]) -> bool | None:
    found = set(verdicts)
    return False if False in found else None if None in found else True


def negated(verdict: bool | None) -> bool | None:
    return None if verdict is None else not verdict


def compare(symbol: ast.cmpop, left: Value, right: Value) -> bool | None:
    if isinstance(symbol, ast.In | ast.NotIn):
        found = _contains(right, left)
        return found if isinstance(symbol, ast.In) else negated(found)
    if all(isinstance(side, Imported) and side.name in TYPES for side in (left, right)):
        left, right = left.name, right.name
    if is_plain(left) and is_plain(right):
        return truth(computed(_OPERATORS[type(symbol)], left, right))
    if right is None and isinstance(symbol, ast.Is | ast.IsNot | ast.Eq | ast.NotEq) and truth(left) is not None:
        return isinstance(symbol, ast.IsNot | ast.NotEq)
    return None


def _contains(container: Value, wanted: Value) -> bool | None:
    if isinstance(container, str) and is_text(wanted):
        return wanted in container or (None if GAP in container else False)
    if not is_plain(wanted):
        return None
    items = items_of(container)
    if any(is_plain(item) and item == wanted for item in items):
        # A key that only one branch has set has no sure value.
        return None if isinstance(container, dict) and truth(container[wanted]) is None else True
    return False if all(is_plain(each) and each != wanted for each in map(certain_part, items)) else None


def binary(state: State, symbol: ast.operator, left: Value, right: Value) -> Value:
    state.spend(sum(len(side) for side in (left, right) if isinstance(side, str | list | tuple | dict)) // 20)
    match symbol, left, right:
        case (ast.Add(), list() | tuple(), _) | (ast.Add() | ast.BitOr(), _, list() | tuple()):
            joined = computed(operator.add, items_of(left), items_of(right))
            return tuple(joined) if isinstance(left, tuple) and joined is not UNKNOWN else joined
        case (ast.Add(), str(), _) | (ast.Add(), _, str()):
            return computed(operator.add, *(side if isinstance(side, str) else GAP for side in (left, right)))
        case (ast.Div(), FilePath(), _) | (ast.Div(), _, str()):
            return computed(new_path, left, right)
        case ast.Mod(), str(), _:
            return _percent_format(left, right)
        case ast.BitOr(), dict(), dict():
            return left | right
        case ast.Mult(), list(), _:
            return (left[:] if right else []) if isinstance(right, bool) else [*map(maybe, left)]
        case _, int(), int() if type(symbol) in _OPERATORS:
            return computed(_OPERATORS[type(symbol)], left, right)
    return UNKNOWN


def _percent_format(template: str, values: Value) -> Value:
    fields = tuple(map(_printable, values if isinstance(values, tuple) else [values]))
    if not _is_safe(template, "%", fields):
        return UNKNOWN
    return computed(
        lambda text: (text.replace("%d", "%s").replace("%r", "%s") if GAP in fields else text) % fields, template
    )


def _printable(value: Value) -> Value:
    return value if isinstance(value, int) else as_text(value)


def _is_safe(template: str, opener: str, fields: Iterable[Value]) -> bool:
    longest = max((len(each) for each in fields if isinstance(each, str)), default=0)
    return template.count(opener) * longest < MAX_LENGTH and not _UNSAFE_FIELD.search(template)


def concatenated(separator: str, parts: list[Value]) -> Value:
    texts = [as_text(part) for part in parts]
    is_short = sum(map(len, texts)) + len(separator) * len(texts) <= MAX_LENGTH
    return computed(str.join, separator, texts) if is_short else UNKNOWN


def subscript(state: State, container: Value, key: Value) -> Value:
    if isinstance(container, dict):
        if is_key(key):
            return container.get(key, UNKNOWN)
        return reduce(state.merge, container.values()) if container else UNKNOWN
    if not isinstance(container, str | list | tuple) or not isinstance(key, int | slice):
        return UNKNOWN
    state.spend(len(container) // 50)
    if isinstance(container, str):
        return computed(operator.getitem, container, key) if is_text(container) else UNKNOWN
    # The items up to the one that is wanted decide where it is.
    deciding = container[: key + 1] if isinstance(key, int) and key >= 0 else container
    return computed(operator.getitem, container, key) if key == slice(None) or all(map(is_sure, deciding)) else UNKNOWN


def is_key(value: Value) -> bool:
    return is_plain(value) and not isinstance(value, list) and (not isinstance(value, tuple) or all(map(is_key, value)))


def call_text_method(text: str, name: str, state: State, call: Call) -> Value:
    state.spend(len(text) // 100)
    if name == "join":
        return concatenated(text, items_of(call.first))
    if name == "format":
        fields, named = [*map(_printable, call.arguments)], {k: _printable(v) for k, v in call.keywords.items()}
        is_safe = _is_safe(text, "{", [*fields, *named.values()])
        return computed(lambda template: template.format(*fields, **named), text) if is_safe else UNKNOWN
    if name in ("encode", "decode"):
        return text
    if name not in _TEXT_METHODS.split() or call.keywords or not all(map(is_plain, call.arguments)):
        return UNKNOWN
    if name == "replace" and text.count(as_text(call.first)) * len(as_text(call.get(1))) > MAX_LENGTH:
        return UNKNOWN
    return (
        computed(getattr(str, name), text, *call.arguments) if is_text(text) or name in _PIECEWISE_METHODS else UNKNOWN
    )


def call_list_method(items: list[Value], name: str, state: State, call: Call) -> Value:
    first = call.first
    if name in ("append", "add", "extend", "update"):
        state.extend(items, [first] if name in ("append", "add") else items_of(first))
    elif name == "insert":
        at = first if isinstance(first, int) else 0
        state.rewrite(items, [*items[:at], call.get(1), *items[at:]])
    elif name in ("remove", "index") and _contains(items, first) is False:
        state.fail(Failure("ValueError", GAP, call.location), only_if_caught=True)
    elif name in ("remove", "discard") and not isinstance(first, Imported) and truth(first) is not None:
        state.shorten(items, (item for item in items if not _is_same(certain_part(item), first)))
    elif name == "clear":
        state.shorten(items, [])
    elif name == "copy":
        return subscript(state, items, slice(None))
    elif name not in ("sort", "reverse", "index", "count"):
        state.distrust(items)
    return UNKNOWN


def _is_same(one: Value, other: Value) -> bool:
    return one is other or (is_plain(one) and one == other)


def call_dict_method(table: dict[Value, Value], name: str, state: State, call: Call) -> Value:
    state.spend(len(table) // 10)
    key = call.first
    if name == "items":
        return [UNKNOWN if key is UNKNOWN else (key, value) for key, value in table.items()]
    if name in ("keys", "values", "copy"):
        return dict(table) if name == "copy" else list(table if name == "keys" else table.values())
    if name == "update" and isinstance(changes := call.get(0, default={}), dict):
        for key, value in (changes | call.keywords).items():
            state.store(table, key, value)
        return None
    if name in ("get", "setdefault", "pop") and is_key(key):
        value = table.get(key, UNKNOWN if UNKNOWN in table else call.get(1))
        if name == "setdefault" or (name == "pop" and key in table):
            state.store(table, key, value if name == "setdefault" else UNKNOWN)
        return value
    state.distrust(table)
    state.lose_sight_of([table, *call.arguments])
    return UNKNOWN
