"""Regular expressions that a project's own files hold. Python cannot interrupt one, so a slow one is never tried."""

from __future__ import annotations

import re
import warnings

_REPEATED_GROUP = re.compile(r"\)[*+{]")
_MOST_WORK = 10**7


def affordable_pattern(pattern: str, subject: str) -> re.Pattern[str] | None:
    """None if it is invalid, or could take too long on `subject`."""
    if len(pattern) > 500 or _REPEATED_GROUP.search(pattern):
        return None
    repeats = sum(map(pattern.count, "*+{"))
    choices = pattern.count("?") + min(pattern.count("|"), pattern.count("(") * 2)
    if (len(subject) + 1) ** (repeats + 1) << choices > _MOST_WORK:
        return None
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # About sets that a later Python may read differently.
        try:
            return re.compile(pattern, re.DOTALL)
        except (re.error, OverflowError):
            return None
