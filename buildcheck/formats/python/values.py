"""What expressions evaluate to. Strings, numbers, lists, tuples and dicts stand for themselves; a set is a list."""

from __future__ import annotations

import ast
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from buildcheck.core.findings import Location

Value = Any
# What only running the code could tell. In a list, or as a key, it stands for any number of further items.
UNKNOWN: Value = object()
# An unknown part of a string, so that the known parts of a path or a message survive.
GAP = "\0"
MAX_LENGTH = 40_000
TYPES = {"str": str, "list": list, "tuple": tuple, "dict": dict, "int": int, "bool": bool, "bytes": bytes}
_NOWHERE = Location("")


class Text(str):
    """A string, and where it is written."""

    location: Location

    def __new__(cls, value: str, location: Location) -> Text:
        text = super().__new__(cls, value)
        text.location = location
        return text


class FilePath(str):
    """A `pathlib.Path`."""


class Version(NamedTuple):
    major: int
    minor: int = 0
    micro: int = 0


class Variables(dict[Value, Value]):
    """Unlike a dict's key, a name that only one branch sets is taken to be used only where it was set."""


@dataclass(frozen=True, eq=False)
class Maybe:
    """An item that a list may or may not hold."""

    value: Value


@dataclass(frozen=True)
class Imported:
    """Something from outside the evaluated code, by its dotted name: `len`, `os.path.join`."""

    name: str
    # For a method that an instance inherits.
    owner: Instance | None = None

    @property
    def last(self) -> str:
        return self.name.rpartition(".")[2]


@dataclass(eq=False)
class Scope:
    """The variables of a module, class or call."""

    # Empty for a namespace package.
    file: str
    outer: Scope | None = None
    variables: Variables = field(default_factory=Variables)
    # Where the names that are declared global or nonlocal live.
    shared: dict[str, Scope] = field(default_factory=dict)

    def holder(self, name: str) -> Scope | None:
        scope: Scope | None = self
        while scope and name not in scope.variables:
            scope = scope.outer
        return scope

    def get(self, name: str, default: Value = UNKNOWN) -> Value:
        holder = self.holder(name)
        return holder.variables[name] if holder else default


@dataclass(eq=False)
class Module(Scope):
    name: str = ""
    # For a package, where its submodules are.
    folder: str = ""


@dataclass(frozen=True, eq=False)
class Function:
    node: ast.FunctionDef | ast.Lambda
    scope: Scope
    decorators: tuple[str, ...] = ()
    bound: tuple[Value, ...] = ()


@dataclass(eq=False)
class Class:
    # Those of its ancestors too, nearest first.
    bases: list[Value]
    variables: Variables = field(default_factory=Variables)

    def holder(self, name: str) -> Class | None:
        return next((each for each in (self, *self.bases) if isinstance(each, Class) and name in each.variables), None)

    def outside_base(self) -> Value:
        """The nearest ancestor that is not in the evaluated code, or None."""
        return next((base for base in self.bases if not isinstance(base, Class) and base != Imported("object")), None)


@dataclass(eq=False)
class Instance:
    variables: Variables = field(default_factory=Variables)
    kind: Class | None = None
    location: Location = _NOWHERE
    # For what super() returns, the instance that it stands for.
    delegate: Instance | None = None


@dataclass(frozen=True, eq=False)
class Failure:
    """An exception, by the name of its class."""

    kind: str
    message: str = GAP
    location: Location | None = None


def new_object(**attributes: Value) -> Instance:
    return Instance(Variables(attributes))


class Call(NamedTuple):
    arguments: list[Value]
    # The key UNKNOWN means that there may be more.
    keywords: dict[Value, Value]
    scope: Scope
    line: int = 0

    @property
    def first(self) -> Value:
        return self.arguments[0] if self.arguments else UNKNOWN

    @property
    def location(self) -> Location:
        return Location(self.scope.file, self.line or None)

    def get(self, position: int, keyword: str = "", default: Value = None) -> Value:
        return self.arguments[position] if position < len(self.arguments) else self.keywords.get(keyword, default)

    def passing(self, *arguments: Value) -> Call:
        return Call(list(arguments), {}, self.scope, self.line)


def certain_part(item: Value) -> Value:
    return item.value if isinstance(item, Maybe) else item


def maybe(item: Value) -> Value:
    return item if item is UNKNOWN or isinstance(item, Maybe) else Maybe(item)


def is_sure(item: Value) -> bool:
    return item is not UNKNOWN and not isinstance(item, Maybe)


def is_text(value: Value) -> bool:
    """Whether it is a string that is known in full."""
    return isinstance(value, str) and GAP not in value


def is_plain(value: Value, depth: int = 0) -> bool:
    """Whether Python's own operators give the right answer for it."""
    if isinstance(value, list | tuple):
        return depth < 2 and len(value) < 100 and all(is_plain(item, depth + 1) for item in value)
    return value is None or isinstance(value, int | float) or is_text(value)


def truth(value: Value) -> bool | None:
    """None where it cannot be told."""
    if isinstance(value, Function | Class | Instance | Module | FilePath):
        return True
    if isinstance(value, list | tuple | dict):
        return any(map(is_sure, value)) or (None if value else False)
    if isinstance(value, str):
        return bool(value.strip(GAP)) or (None if value else False)
    return bool(value) if is_plain(value) else None


def known(verdict: bool | None) -> Value:
    return UNKNOWN if verdict is None else verdict


def items_of(value: Value) -> list[Value]:
    """What a loop over it would meet."""
    return list(value) if isinstance(value, list | tuple | dict) else [UNKNOWN]


def as_text(value: Value) -> str:
    """What str() makes of it."""
    if isinstance(value, FilePath) or value is None or isinstance(value, int):
        return str(value)
    return value if isinstance(value, str) else GAP


def as_path(value: Value) -> str:
    """On a POSIX host the files have POSIX paths, onto which code written for Windows joins backslashes."""
    text = str(value) if isinstance(value, str) else GAP
    return text.replace("\\", "/") if text.startswith("/") else text
