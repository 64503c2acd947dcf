"""What a setup script's expressions stand for. Strings, numbers, lists, tuples and dicts stand for themselves."""

from __future__ import annotations

import ast
from dataclasses import dataclass, field

from buildcheck.core.findings import Location

UNKNOWN = object()
# What `numpy.get_include()` and its like return: a folder that holds none of the project's headers.
PACKAGE_FOLDER = object()
EXTENSION_CLASSES = ("Extension", "Pybind11Extension", "CppExtension", "CUDAExtension")
_DEEPEST = 3


class Text(str):
    """A string, and where it is written."""

    location: Location

    def __new__(cls, value: str, location: Location) -> Text:
        text = super().__new__(cls, value)
        text.location = location
        return text


class FilePath(str):
    """A `pathlib.Path`."""


@dataclass(frozen=True, eq=False)
class Maybe:
    """An item that a list may or may not hold. UNKNOWN as an item stands for any number of unknown ones."""

    value: object


@dataclass(frozen=True)
class Imported:
    """Something from outside the project, by its dotted name."""

    name: str

    @property
    def last(self) -> str:
        return self.name.rpartition(".")[2]


@dataclass(eq=False)
class Scope:
    """The variables of a module, class or call."""

    file: str
    outer: Scope | None = None
    variables: dict[str, object] = field(default_factory=dict)
    # The undecided branch in which each variable was first set.
    born_in: dict[str, int] = field(default_factory=dict)
    shared: set[str] = field(default_factory=set)
    returned: list[object] = field(default_factory=list)
    yielded: list[object] | None = None
    # The ways out (return, break, continue) that an undecided branch may have taken.
    exits: set[str] = field(default_factory=set)

    def holder(self, name: str) -> Scope | None:
        scope: Scope | None = self
        while scope and name not in scope.variables:
            scope = scope.outer
        return scope


@dataclass(frozen=True, eq=False)
class Function:
    node: ast.FunctionDef | ast.Lambda
    scope: Scope
    bound: tuple[object, ...] = ()


@dataclass(frozen=True, eq=False)
class Class:
    body: Scope
    bases: tuple[object, ...]

    def ancestry(self) -> list[object]:
        found: list[object] = [self]
        for each in found:
            found += [base for base in each.bases if base not in found] if isinstance(each, Class) else []
        return found

    def member(self, name: str) -> object:
        bodies = (each.body.variables for each in self.ancestry() if isinstance(each, Class))
        return next((body[name] for body in bodies if name in body), UNKNOWN)


@dataclass(eq=False)
class Instance:
    attributes: dict[str, object]
    kind: Class | None = None


@dataclass(eq=False)
class Extension(Instance):
    location: Location = field(default_factory=lambda: Location(""))


def certain_part(item: object) -> object:
    return item.value if isinstance(item, Maybe) else item


def maybe(item: object) -> object:
    return item if item is UNKNOWN or isinstance(item, Maybe) else Maybe(item)


def is_sure(item: object) -> bool:
    return item is not UNKNOWN and not isinstance(item, Maybe)


def is_plain(value: object, depth: int = 0) -> bool:
    """Whether Python's own operators give the right answer for it."""
    if isinstance(value, list | tuple):
        return depth < _DEEPEST and len(value) < 100 and all(is_plain(item, depth + 1) for item in value)
    return value is None or isinstance(value, str | int | float)


def truth(value: object) -> bool | None:
    if isinstance(value, list | tuple | dict):
        is_filled = any(map(is_sure, value))
        return None if value and not is_filled else is_filled
    if isinstance(value, Function | Class | Instance):
        return True
    return bool(value) if is_plain(value) else None


def items_of(value: object) -> list[object]:
    """What a loop over it would meet."""
    return list(value) if isinstance(value, list | tuple | dict) else [UNKNOWN]


def merged(one: object, other: object, depth: int = 0) -> object:
    """A value that is one of two."""
    if one is other or (not isinstance(one, list) and is_plain(one) and is_plain(other) and one == other):
        return one
    if isinstance(one, Imported) and isinstance(other, Imported):
        are_alike = one.last == other.last or {one.last, other.last} <= set(EXTENSION_CLASSES)
        return one if are_alike else UNKNOWN
    if isinstance(one, dict) and isinstance(other, dict) and depth < 2:
        return {key: merged(one.get(key), other.get(key), depth + 1) for key in (*one, *other)}
    if (one is None or isinstance(one, list)) and (other is None or isinstance(other, list)):
        first, second = one or [], other or []
        in_first, in_second = set(map(_identity, first)), set(map(_identity, second))
        kept = [item if _identity(item) in in_second else maybe(item) for item in first]
        return kept + [maybe(item) for item in second if _identity(item) not in in_first]
    return UNKNOWN


def _identity(item: object) -> object:
    return item if isinstance(item, str) else id(item)
