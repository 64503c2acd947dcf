"""The values that start-up code is evaluated over."""

from __future__ import annotations

import ast
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

# Plain strings, numbers, lists and dicts, or one of the classes here.
Value = Any


class _Unknown:
    """What only running the code could tell."""


UNKNOWN = _Unknown()
# Stands for an unknown part of a string, so that the known parts of a path or of PATH survive.
GAP = "\0"


@dataclass(frozen=True)
class Name:
    """Something outside the inspected code, by its dotted name, such as os.path.join."""

    dotted: str


@dataclass(frozen=True)
class PathObject:
    text: str


@dataclass(frozen=True)
class AddedFolder:
    """What os.add_dll_directory returns."""

    folder: str


@dataclass(frozen=True)
class Method:
    owner: Value
    name: str


@dataclass(eq=False)
class Module:
    name: str
    # Empty for a namespace package.
    file: str
    # For a package, where its submodules are.
    folder: str = ""
    variables: dict[str, Value] = field(default_factory=dict)


@dataclass(eq=False)
class Scope:
    module: Module
    variables: dict[str, Value]
    outer: Scope | None = None


class Function(NamedTuple):
    node: ast.FunctionDef | ast.Lambda
    scope: Scope


class Call(NamedTuple):
    arguments: list[Value]
    keywords: dict[str, Value]
    # Calls another value, as filter and map must.
    invoke: Callable[[Value, list[Value]], Value]

    def get(self, position: int, keyword: str, default: Value = None) -> Value:
        return self.arguments[position] if position < len(self.arguments) else self.keywords.get(keyword, default)


def as_text(value: Value) -> str:
    if isinstance(value, PathObject):
        return value.text
    return value if isinstance(value, str) else str(value) if type(value) is int else GAP


def as_path(value: Value) -> str:
    """On a POSIX host the files have POSIX paths, onto which code written for Windows joins backslashes."""
    text = as_text(value)
    return text.replace("\\", "/") if text.startswith("/") else text


def is_known(value: Value) -> bool:
    if isinstance(value, list):
        return len(value) < 100 and not any(isinstance(item, list) or not is_known(item) for item in value)
    if isinstance(value, str | PathObject):
        return GAP not in as_text(value)
    return value is None or isinstance(value, int)


def truth(value: Value) -> bool | None:
    """None where it cannot be told."""
    if isinstance(value, str):
        return bool(value) if value != GAP else None
    if isinstance(value, list):
        return bool(value) if UNKNOWN not in value else None
    if value is None or isinstance(value, int | dict):
        return bool(value)
    return None if isinstance(value, _Unknown | Name | Method) else True


def as_items(value: Value) -> list[Value]:
    return list(value) if isinstance(value, list | dict) else [UNKNOWN]
