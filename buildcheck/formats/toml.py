"""TOML, read so that a value of the wrong type counts as an absent one."""

from __future__ import annotations

import sys
from collections.abc import Mapping
from functools import lru_cache


class TomlError(ValueError):
    """The message names the line."""


class Table:
    """Each accessor takes the keys that lead to a value."""

    def __init__(self, values: object = None, source: str = "") -> None:
        self.values: Mapping[str, object] = values if isinstance(values, dict) else {}
        # The text of the whole file.
        self.source = source

    def __bool__(self) -> bool:
        return bool(self.values)

    def get(self, *keys: str) -> object:
        value: object = self.values
        for key in keys:
            value = value.get(key) if isinstance(value, dict) else None
        return value

    def table(self, *keys: str) -> Table:
        return Table(self.get(*keys), self.source)

    def tables(self, *keys: str) -> list[Table]:
        value = self.get(*keys)
        return [Table(each, self.source) for each in value if isinstance(each, dict)] if isinstance(value, list) else []

    def text(self, *keys: str) -> str:
        return value if isinstance(value := self.get(*keys), str) else ""

    def texts(self, *keys: str) -> list[str]:
        value = self.get(*keys)
        return [each for each in value if isinstance(each, str)] if isinstance(value, list) else []

    def line_of(self, word: str) -> int:
        """The first line of the file that holds it, or 0."""
        at = self.source.find(word)
        return self.source.count("\n", 0, at) + 1 if at >= 0 else 0


@lru_cache(maxsize=4)
def parse_toml(text: str) -> Table:
    """The settings and the project are in one file, which is so parsed once."""
    if sys.version_info >= (3, 11):
        import tomllib
    else:
        import tomli as tomllib
    try:
        return Table(tomllib.loads(text), text)
    except (ValueError, RecursionError) as error:
        raise TomlError(str(error)) from error
