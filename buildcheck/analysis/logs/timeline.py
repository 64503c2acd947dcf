"""Follow a log from start to end, to learn which of its errors still stand."""

from __future__ import annotations

import re
from collections import Counter
from dataclasses import dataclass, field

from buildcheck.analysis.logs.matching import Match
from buildcheck.analysis.logs.probes import is_probe

_MOST_OF_A_KIND = 40
_MOST = 600
_MOST_PACKAGES = 50


@dataclass
class _Attempt:
    """What was seen since the last success."""

    errors: list[Match] = field(default_factory=list)
    # The first wrapper that said it had failed.
    failure: Match | None = None
    kinds: Counter[object] = field(default_factory=Counter)

    def add(self, match: Match) -> None:
        """Past a limit, only the first of each wording is kept."""
        kind = (match.log_pattern, match.words[:12])
        has_room = len(self.errors) < _MOST and self.kinds[kind] < _MOST_OF_A_KIND
        if has_room or not self.kinds[match.log_pattern]:
            self.errors.append(match)
            self.kinds.update((kind, match.log_pattern))


class BuildTimeline:
    """A success forgives the errors before it, except those of another package, or of a job that was called failed."""

    def __init__(self) -> None:
        self._current = _Attempt()
        # By the package that failed; "" for failures that nothing undoes.
        self._settled: dict[str, _Attempt] = {}
        # Forgiven by the success of one step. A parallel build can finish a step after a fatal error.
        self._overtaken = _Attempt()
        self.forgiven: list[Match] = []

    def see(self, match: Match) -> None:
        role = match.log_pattern.role
        if role in ("cause", "diagnostic", "vague"):
            self._current.add(match)
        elif role in ("failed", "package-failed", "job-failed"):
            if not (is_probe(match) or match.lead.startswith("warning: ")):
                self._fail(match)
        elif role == "installed":
            names = {_key(word) for word in re.findall(r"[\w.-]+", match.line + " " + _added(match.after))}
            for package in [name for name in self._settled if name and name in names]:
                self.forgiven = self._settled.pop(package).errors or self.forgiven
            self.forgiven = self._current.errors or self.forgiven
            self._current, self._overtaken = _Attempt(), _Attempt()
        elif role == "step-done" or not self._current.failure:
            self._overtaken = self._current if self._current.errors else self._overtaken
            self._current = _Attempt()

    def _fail(self, match: Match) -> None:
        attempt, role = self._current, match.log_pattern.role
        attempt.failure = attempt.failure or match
        if role == "failed":
            return
        package = _key(match.name) if role == "package-failed" and len(self._settled) < _MOST_PACKAGES else ""
        settled = self._settled.setdefault(package, _Attempt(failure=attempt.failure))
        room = sum(len(each.errors) for each in self._settled.values()) < 2 * _MOST
        for error in attempt.errors if room else ():
            settled.add(error)
        self._current = _Attempt()

    @property
    def failure(self) -> Match | None:
        failures = [each.failure for each in (*self._settled.values(), self._current) if each.failure]
        return min(failures, key=lambda match: match.number, default=None)

    @property
    def standing(self) -> list[Match]:
        errors = [error for each in (*self._settled.values(), self._current) for error in each.errors]
        return sorted(errors, key=lambda match: match.number)

    @property
    def overtaken(self) -> list[Match]:
        return self._overtaken.errors


def _key(package: str) -> str:
    """Without the version that pip writes after a name."""
    return re.sub(r"[-_.]+", "-", re.split(r"-\d+\.", package.rstrip("."))[0]).lower()


def _added(after: str) -> str:
    """uv lists what it installed on the lines below."""
    return " ".join(line for line in after.split("\n") if line.startswith(("+ ", "~ ")))
