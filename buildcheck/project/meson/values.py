"""The values of a Meson build, of which a part may be unknown, and the operations on them.

Strings, numbers, booleans, arrays and dictionaries are Python's own.
"""

from __future__ import annotations

import operator
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import takewhile
from typing import Any

from buildcheck.core import paths
from buildcheck.core.versions import numbers
from buildcheck.project.description import is_same
from buildcheck.project.model import Bound, Need

_LONGEST = 20_000
_COMPARISON = re.compile(r"\s*([<>!=]?=?)\s*(.*)", re.DOTALL)


@dataclass(frozen=True)
class Unknown:
    # For a boolean: what it is on a machine that does not meet a requirement.
    if_unmet: tuple[tuple[Need | Bound, bool], ...] = ()


@dataclass(frozen=True)
class Lookup:
    """A dependency, library or program."""

    is_found: bool | Unknown


@dataclass(frozen=True)
class Handle:
    """One of Meson's objects: a machine, compiler, version, feature, module, file, include or meson."""

    kind: str
    # A compiler's language, a feature's state, a module's name, a path.
    value: str = ""


UNKNOWN = Unknown()
_OPERATIONS: dict[str, Callable[[Any, Any], object]] = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "+": operator.add,
    "-": operator.sub,
}
_STRING_METHODS: dict[str, Callable[..., object]] = {
    "contains": str.__contains__,
    "startswith": str.startswith,
    "endswith": str.endswith,
    "strip": str.strip,
    "split": str.split,
    "to_lower": str.lower,
    "to_upper": str.upper,
    "underscorify": lambda text: re.sub(r"\W", "_", text),
    "version_compare": lambda text, *wanted: all(satisfies(text, each) for each in wanted),
}


def _nested(value: object) -> Iterator[object]:
    """It, and all that is in it. Arrays may hold one another many times over, so only so much is looked at."""
    pending = [iter([value])]
    for _ in range(_LONGEST):
        while pending and (item := next(pending[-1], None)) is None:
            pending.pop()
        if not pending:
            return
        yield item
        if isinstance(item, list):
            pending.append(iter(item))
    yield UNKNOWN


def size(value: object) -> int:
    return len(value) if isinstance(value, dict) else sum(1 for _ in _nested(value))


def flattened(value: object) -> list[object]:
    return [item for item in _nested(value) if not isinstance(item, list)]


def strings(value: object) -> list[str]:
    return [item for item in flattened(value) if isinstance(item, str)]


def is_plain(value: object) -> bool:
    return isinstance(value, str | int)


def truth(value: object) -> bool | None:
    return value if isinstance(value, bool) else None


def if_unmet(value: object) -> tuple[tuple[Need | Bound, bool], ...]:
    return value.if_unmet if isinstance(value, Unknown) else ()


def negation(value: object) -> object:
    if isinstance(value, bool):
        return not value
    return Unknown(tuple((wanted, not then) for wanted, then in if_unmet(value)))


def logical(left: object, right: object, *, decisive: bool) -> object:
    """`decisive` is the operand that settles it: True for `or`, False for `and`."""
    if decisive in (truth(left), truth(right)):
        return decisive
    if isinstance(left, bool) or isinstance(right, bool):
        return right if isinstance(left, bool) else left
    outcomes = (*if_unmet(left), *if_unmet(right))
    kept = [each for each in outcomes if each[1] == decisive or _both_have(left, right, each)]
    return Unknown(tuple(kept[:8]))


def _both_have(left: object, right: object, outcome: tuple[Need | Bound, bool]) -> bool:
    return all(
        any(is_same(outcome[0], wanted) and then == outcome[1] for wanted, then in if_unmet(side))
        for side in (left, right)
    )


def merged(values: list[object | None]) -> object | None:
    """Arrays keep the items that they all start with."""
    first = values[0]
    if all(_is_equal(first, value) for value in values):
        return first
    arrays = [value for value in values if isinstance(value, list)]
    if len(arrays) == len(values):
        shared = takewhile(lambda items: all(_is_equal(items[0], item) for item in items), zip(*arrays, strict=False))
        return [*(items[0] for items in shared if items[0] is not UNKNOWN), UNKNOWN]
    # A dependency that is looked for again, where the first try failed.
    answers = [value.is_found for value in values if isinstance(value, Lookup)]
    if len(answers) == len(values):
        return Lookup(
            Unknown(
                tuple(
                    each
                    for each in if_unmet(answers[0])
                    if all(_both_have(answers[0], other, each) for other in answers)
                )
            )
        )
    return UNKNOWN


def _is_equal(one: object, other: object) -> bool:
    return one is other or (not isinstance(one, list | dict) and one == other)


def operation(symbol: str, left: object, right: object) -> object:
    if symbol in ("in", "not in"):
        found = contains(right, left)
        return found if symbol == "in" else negation(found)
    if symbol == "+" and isinstance(left, list):
        return _limited(left + (right if isinstance(right, list) else [right]))
    if symbol == "+" and isinstance(left, dict) and isinstance(right, dict):
        return left | right
    if symbol == "/" and isinstance(left, str) and isinstance(right, str):
        return _limited(join_paths(left, right))
    if symbol in _OPERATIONS and is_plain(left) and type(left) is type(right):
        return UNKNOWN if symbol == "-" and isinstance(left, str) else _limited(_OPERATIONS[symbol](left, right))
    return UNKNOWN


def _limited(value: object) -> object:
    length = value.bit_length() if isinstance(value, int) else len(value) if isinstance(value, str | list) else 0
    return UNKNOWN if length > (64 if isinstance(value, int) else _LONGEST) else value


def join_paths(left: str, right: str) -> str:
    return right if paths.is_absolute(right) else f"{left}/{right}"


def contains(container: object, item: object) -> object:
    if not is_plain(item):
        return UNKNOWN
    if isinstance(container, dict) or (isinstance(container, str) and isinstance(item, str)):
        return item in container
    items = flattened(container)
    return item in items or (False if all(map(is_plain, items)) else UNKNOWN)


def item_at(container: object, index: object, default: object = UNKNOWN) -> object:
    if isinstance(container, dict) and isinstance(index, str):
        return container.get(index, default)
    if isinstance(container, list) and isinstance(index, int) and not any(each is UNKNOWN for each in container):
        return container[index] if -len(container) <= index < len(container) else default
    return UNKNOWN


def plain_method(value: object, name: str, arguments: list[object]) -> object:
    """Of a string, an array or a dictionary."""
    if name == "get" and arguments:
        return item_at(value, *arguments[:2])
    if name in ("contains", "has_key") and arguments and not isinstance(value, str):
        return contains(value, arguments[0])
    if name == "length" and isinstance(value, list):
        return UNKNOWN if any(each is UNKNOWN for each in value) else len(value)
    if not isinstance(value, str) or not all(map(is_plain, arguments)):
        return UNKNOWN
    if name == "format":
        return substituted(value, lambda key: item_at(arguments, int(key[:4])) if key.isdigit() else UNKNOWN)
    try:
        return _STRING_METHODS[name](value, *arguments)
    except (KeyError, TypeError, ValueError):
        return UNKNOWN


def substituted(text: str, look_up: Callable[[str], object]) -> object:
    """With each @key@ replaced."""

    def pieces() -> Iterator[object]:
        for index, piece in enumerate(re.split(r"@(\w+)@", text)):
            yield look_up(piece) if index % 2 else piece

    parts = list(pieces())
    return _limited("".join(map(str, parts))) if len(parts) < 100 and all(map(is_plain, parts)) else UNKNOWN


def comparison(wanted: str) -> tuple[str, str]:
    """The relation and the version in version_compare()'s argument."""
    found = _COMPARISON.fullmatch(wanted)
    assert found
    return found[1] if found[1] in _OPERATIONS else "==", found[2].strip()


def satisfies(version: str, wanted: str) -> bool:
    relation, other = comparison(wanted)
    return bool(_OPERATIONS[relation](numbers(version), numbers(other)))
