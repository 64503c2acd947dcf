"""One error of a compiler, a linker or CMake, and the names in it, found without reading its language."""

from __future__ import annotations

import re
from dataclasses import dataclass

from buildcheck.analysis.logs.matching import Match
from buildcheck.core.findings import Location

_QUOTE = re.compile("['\"`‘’“”„«»「」]")
_QUOTED = re.compile(r"""(?<![A-Za-z])['"`‘“„«] ?([^'"`‘’“”«»]{1,600}?) ?['"’”“»]""")
_NAME_AT_END = re.compile(r"(?:[A-Za-z]:)?[A-Za-z0-9_.+~$@\\/-]*$")
_ROOTED = re.compile(r"[A-Za-z]:[\\/]|\.\.?[\\/]|[\w.-]+[\\/]")


@dataclass(frozen=True)
class Diagnostic:
    # MSVC's number, such as C1083; empty for other tools.
    code: str
    text: str
    source: Location | None
    match: Match

    def says(self, pattern: str) -> re.Match[str] | None:
        return re.search(pattern, self.text)

    @property
    def quoted(self) -> list[str]:
        return _QUOTED.findall(self.text)

    def file_with(self, suffixes: str) -> str:
        """The first file named with one of these suffixes, which are written as `lib|obj`."""
        suffix = re.search(rf"\.(?i:{suffixes})(?![A-Za-z0-9_.\\/-])", self.text)
        if not suffix:
            return ""
        before = self.text[max(0, suffix.start() - 600) : suffix.start()]
        # A path can hold spaces and any alphabet, but then it is quoted.
        inside = _QUOTE.split(before)[-1].strip()
        name = inside if inside != before.strip() and _ROOTED.match(inside) else name_ending(before)
        return name.replace("\\\\", "\\") + suffix[0]


@dataclass(frozen=True)
class CMakeError:
    # The block below the heading, on one line.
    text: str
    source: Location | None
    match: Match

    def says(self, pattern: str) -> re.Match[str] | None:
        """A space is optional, since one is lost where a console cut the line between two words."""
        return re.search(pattern.replace(" ", " ?"), self.text)


def name_ending(text: str) -> str:
    """The ASCII file name or path with which `text` ends."""
    word = text.rpartition(" ")[2][-600:]
    found = _NAME_AT_END.match(word) or _NAME_AT_END.search(re.split(r"[^\x20-\x7e]|['\"`?]", word)[-1][-300:])
    return found[0] if found else ""
