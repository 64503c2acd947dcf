"""Follow a log from start to end, to learn which of its errors still stand."""

from __future__ import annotations

import re
from collections import Counter
from dataclasses import dataclass, field

from buildcheck.analysis.logs.installs import Installs
from buildcheck.analysis.logs.matching import Match
from buildcheck.analysis.logs.probes import is_probe
from buildcheck.environment.distributions import canonical_name

_MOST_OF_A_KIND = 40
_MOST = 600
_MOST_PACKAGES = 50
# In place of a package's name: for a failure that nothing undoes, and for a project that the log does not name.
_JOB, _UNNAMED = "<job>", "<unnamed>"


@dataclass
class _Attempt:
    """What was seen since the last success."""

    errors: list[Match] = field(default_factory=list)
    # The wrappers that said it had failed.
    failures: list[Match] = field(default_factory=list)
    # Whether another command has started since its errors.
    is_over: bool = False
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

    def __init__(self, installs: Installs) -> None:
        self._installs = installs
        self._current = _Attempt()
        # By the package that failed.
        self._settled: dict[str, _Attempt] = {}
        # Forgiven by the success of one step. A parallel build can finish a step after a fatal error.
        self._overtaken = _Attempt()
        self.forgiven: list[Match] = []

    def see(self, match: Match) -> None:
        role = match.log_pattern.role
        if role in ("cause", "diagnostic", "vague", "refusal"):
            self._current.add(match)
        if role in ("failed", "package-failed", "job-failed", "refusal"):
            if not (is_probe(match) or match.lead.startswith("warning: ")):
                self._fail(match)
        elif role in ("installed", "built", "succeeded"):
            self._succeed(match)
        elif role == "prompt":
            self._current.is_over = bool(self._current.errors)
        elif role == "step-done" or (role == "progress" and not self._current.failures):
            self._overtaken = self._current if self._current.errors else self._overtaken
            self._current = _Attempt()

    def _fail(self, match: Match) -> None:
        role = match.log_pattern.role
        if len(self._current.failures) < _MOST_PACKAGES:
            self._current.failures.append(match)
        if role in ("package-failed", "job-failed"):
            self._settle(_key(match.name) if role == "package-failed" else _JOB)

    def _succeed(self, match: Match) -> None:
        role, attempt = match.log_pattern.role, self._current
        names = {_key(word) for word in re.findall(r"[\w.-]+", match.line + " " + _added(match.after))}
        if role != "installed":
            names.add(_UNNAMED)
        if role != "succeeded" and (attempt.failures or attempt.is_over):
            self._settle(self._owner((attempt.failures or attempt.errors)[0]))
        for package in [name for name in self._settled if name in names]:
            self.forgiven = self._settled.pop(package).errors or self.forgiven
        self.forgiven = self._current.errors or self.forgiven
        self._current, self._overtaken = _Attempt(), _Attempt()

    def _owner(self, failure: Match) -> str:
        """The package whose success would show that this failure is over."""
        package = self._installs.building_at(failure.number)
        if failure.log_pattern.role == "refusal":
            package = self._installs.last_collected(failure.number)
            if named := re.search(r"requirement:? '?([\w.-]{1,80})", failure.line):
                return _key(named[1])
        return package.key if package and package.name else _UNNAMED

    def _settle(self, package: str) -> None:
        settled = self._settled.setdefault(package if len(self._settled) < _MOST_PACKAGES else _JOB, _Attempt())
        settled.failures += self._current.failures[: max(0, _MOST_PACKAGES - len(settled.failures))]
        has_room = sum(len(each.errors) for each in self._settled.values()) < 2 * _MOST
        for error in self._current.errors if has_room else ():
            settled.add(error)
        self._current = _Attempt()

    @property
    def failures(self) -> list[Match]:
        failures = [failure for each in (*self._settled.values(), self._current) for failure in each.failures]
        return sorted(failures, key=lambda match: match.number)

    @property
    def standing(self) -> list[Match]:
        errors = [error for each in (*self._settled.values(), self._current) for error in each.errors]
        return sorted(errors, key=lambda match: match.number)

    @property
    def overtaken(self) -> list[Match]:
        return self._overtaken.errors


def _key(package: str) -> str:
    """Without the version that pip writes after a name."""
    return canonical_name(re.split(r"-\d+\.", package.rstrip("."))[0])


def _added(after: str) -> str:
    """uv lists what it installed on the lines below."""
    return " ".join(line for line in after.split("\n") if line.startswith(("+ ", "~ ")))
