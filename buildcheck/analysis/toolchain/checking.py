"""Put a planned build to every rule, and keep one finding for each cause."""

from __future__ import annotations

from dataclasses import replace

from buildcheck.analysis.root_causes import root_causes
from buildcheck.analysis.toolchain.fix_planner import FixPlanner
from buildcheck.analysis.toolchain.hook import BUILD_CHECKS, BuildCheck, NotChecked
from buildcheck.analysis.toolchain.plan import Build
from buildcheck.analysis.toolchain.topics import TOPICS, Topic
from buildcheck.core.findings import Check, Finding, outcome_of
from buildcheck.core.rule import causes_of


def run_checks(build: Build) -> tuple[list[Finding], list[Check]]:
    """The findings, root causes first, and what became of each check."""
    planner = FixPlanner(build)
    findings: list[Finding] = []
    checks: list[Check] = []
    for topic, entries in _applicable(build).items():
        is_stopped = any(check.name == topic.after and check.status == "failed" for check in checks)
        if gap := NotChecked(f"{topic.after} would stop first") if is_stopped else topic.why_not(build):
            checks.append(Check(topic.name, "skipped", *gap))
            continue
        found, gaps = _run(entries, build, planner)
        if topic in TOPICS:
            found = _one_for_each_fix(found)
        if topic.is_cuda and build.cuda and build.cuda.is_optional:
            found = list(map(_as_optional, found))
        outcomes = [outcome_of(topic.name, found)] if found or not gaps else []
        if found and any(entry.is_final for entry in entries) and outcomes[0].status == "failed":
            return found, outcomes
        findings += found
        checks += [*outcomes, *(Check(topic.name, "skipped", *gap) for gap in gaps)]
    return findings, checks


def _applicable(build: Build) -> dict[Topic, list[BuildCheck]]:
    """The topics that rules name for themselves come before the toolchain's."""
    by_name: dict[str, list[BuildCheck]] = {}
    for entry in BUILD_CHECKS.entries():
        if entry.when is None or entry.when(build):
            by_name.setdefault(entry.topic, []).append(entry)
    known = {topic.name for topic in TOPICS}
    topics = [*(Topic(name) for name in by_name if name not in known), *TOPICS]
    return {topic: by_name[topic.name] for topic in topics if topic.name in by_name and topic.applies(build)}


def _run(entries: list[BuildCheck], build: Build, planner: FixPlanner) -> tuple[list[Finding], list[NotChecked]]:
    results: list[Finding | NotChecked] = []
    for entry in entries:
        result = entry.function(build, planner)
        results += [result] if isinstance(result, Finding | NotChecked) else result or ()
    found = root_causes(each for each in results if isinstance(each, Finding))
    return found, [each for each in results if isinstance(each, NotChecked)]


def _one_for_each_fix(findings: list[Finding]) -> list[Finding]:
    """Faults of a toolchain that one error's fix removes are one cause. The error that follows from least names it."""
    kept: list[Finding] = []
    for finding in sorted(findings, key=lambda each: (each.severity != "error", len(causes_of(each.rule)))):
        steps = set(finding.fixes[0].steps)
        if not (steps and any(each.severity == "error" and steps <= set(each.fixes[0].steps) for each in kept)):
            kept.append(finding)
    return kept


def _as_optional(finding: Finding) -> Finding:
    if finding.severity != "error":
        return finding
    note = "This project seems to build without CUDA too. --cuda makes this an error, and --no-cuda skips the check."
    return replace(finding, severity="warning", notes=(*finding.notes, note))
