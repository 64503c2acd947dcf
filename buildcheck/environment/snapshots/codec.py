"""Turn frozen facts into JSON values and back, guided by their type hints.

Reading ignores a field that it does not know, and takes an absent one for None where that is its default. So a later
release can add facts and still open this one's files, and this release can open the later one's.
"""

from __future__ import annotations

import dataclasses
import types
from collections.abc import Callable, Mapping
from functools import cache
from typing import Any, get_args, get_origin, get_type_hints

from buildcheck.environment.interpreter import Interpreter
from buildcheck.project.model import UNRECORDED

# Far above any real fact, and low enough for arithmetic and formatting.
_LARGEST_NUMBER = 1 << 53
_KINDS = {str: "text", int: "a whole number", bool: "true or false"}


class Malformed(ValueError):
    """The message names the field."""


def encode(value: object, text: Callable[[str], str]) -> object:
    """Every string value passes through `text`. The keys of a mapping are names of our own, and do not."""
    if dataclasses.is_dataclass(value):
        return {field.name: encode(getattr(value, field.name), text) for field in _recorded_fields(type(value))}
    if isinstance(value, Mapping):
        return {key: encode(item, text) for key, item in value.items()}
    if isinstance(value, tuple):
        return [encode(item, text) for item in value]
    return text(value) if isinstance(value, str) else value


def decode(kind: Any, value: object, where: str) -> Any:
    origin, parts = get_origin(kind), get_args(kind)
    if origin is types.UnionType:
        return None if value is None else decode(parts[0], value, where)
    if origin is tuple:
        if not isinstance(value, list):
            raise Malformed(f"{where} should be a list")
        return tuple(decode(parts[0], item, f"{where}[{index}]") for index, item in enumerate(value))
    if kind in _KINDS:
        if type(value) is not kind or (isinstance(value, int) and abs(value) > _LARGEST_NUMBER):
            raise Malformed(f"{where} should be {_KINDS[kind]}")
        return value
    if not isinstance(value, dict):
        raise Malformed(f"{where} should be an object")
    if origin is Mapping:
        return {key: decode(parts[1], item, f"{where}.{key}") for key, item in value.items()}
    for field in _recorded_fields(kind):
        # Any other default would pass for a fact: an empty list of toolkits says that there are none.
        may_be_absent = field.default is None or (kind is Interpreter and field.default is not dataclasses.MISSING)
        if field.name not in value and not may_be_absent:
            raise Malformed(f"{where}.{field.name} is absent")
    hints = _hints(kind)
    return kind(**{name: decode(hints[name], item, f"{where}.{name}") for name, item in value.items() if name in hints})


@cache
def _hints(kind: type) -> dict[str, Any]:
    hints = get_type_hints(kind)
    return {field.name: hints[field.name] for field in _recorded_fields(kind)}


def _recorded_fields(kind: Any) -> list[dataclasses.Field[Any]]:
    return [field for field in dataclasses.fields(kind) if field.metadata != UNRECORDED]
