"""Until loader.py has moved."""

from buildcheck.analysis.logs.matching import Match
from buildcheck.core.findings import Location


def last_frame(match: Match) -> Location | None:
    return match.last_frame
