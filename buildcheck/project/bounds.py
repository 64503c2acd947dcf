"""Turn a build file's test of a compiler's version into a range."""

from __future__ import annotations

import re

from buildcheck.core.errors import BuildcheckError
from buildcheck.core.versions import numbers, parse_range

# Older than any bound, to try a test with.
ANCIENT = "1"


def lower_bound(subject: str, relation: str, version: str) -> str | None:
    """The range that a comparison such as `< 19.20` sets apart from older versions."""
    if relation not in ("<", "<=", ">", ">=") or not re.fullmatch(r"[0-9]{1,9}(?:\.[0-9]{1,9}){0,3}", version):
        return None
    least = toolset_version(version) if subject == "msvc" else version
    if least is None:
        return None
    # Versions have more parts than the test gives, so 19.20.27508 is above 19.20 too. _MSC_VER has no more.
    is_exclusive = relation in ("<=", ">") and subject == "msvc" and len(version) == 4 and version.isdigit()
    return f"{'>' if is_exclusive else '>='}{least}"


def toolset_version(compiler: str) -> str | None:
    """14.20 for cl.exe's 19.20, or for its _MSC_VER of 1920. None for a compiler older than any that builds Python."""
    first, second, *_ = numbers(compiler)
    if first >= 1000:
        first, second = divmod(first, 100)
    return f"14.{second}" if first == 19 else None


def is_range(text: str) -> bool:
    try:
        return bool(parse_range(text))
    except BuildcheckError:
        return False
