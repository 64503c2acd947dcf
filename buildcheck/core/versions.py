"""Versions as text, such as "14.39.33519" or "12.4", and the ranges that a project allows."""

from __future__ import annotations

import re
from functools import cache
from typing import TYPE_CHECKING

from buildcheck.core.errors import BuildcheckError

if TYPE_CHECKING:
    from packaging.specifiers import SpecifierSet

_NUMBERS = re.compile(r"[0-9]{1,9}(?:\.[0-9]{1,9}){0,5}")


@cache
def numbers(version: str) -> tuple[int, ...]:
    """For ordering. It has two numbers at least, and is (0, 0) for text that holds none."""
    found = _NUMBERS.search(version)
    parts = tuple(map(int, found[0].split("."))) if found else ()
    return parts + (0,) * (2 - len(parts))


def major(version: str) -> int:
    return numbers(version)[0]


def release(version: str) -> str:
    """The first two numbers: 14.39 of 14.39.33519."""
    return "{}.{}".format(*numbers(version))


@cache
def parse_range(allowed: str) -> SpecifierSet:
    from packaging.specifiers import InvalidSpecifier, SpecifierSet

    try:
        return SpecifierSet(allowed)
    except InvalidSpecifier:
        raise BuildcheckError(f"'{allowed}' is not a version range. Write one such as '>=12.1,<13'") from None


def within(version: str, allowed: str | None) -> bool:
    """Each bound is held to the precision that it is written in, so that `<=14.39` takes in 14.39.33519."""
    if not allowed:
        return True
    parts = numbers(version)
    return all(
        bound.contains(".".join(map(str, parts[: max(2, bound.version.count(".") + 1)])))
        for bound in parse_range(allowed)
    )
