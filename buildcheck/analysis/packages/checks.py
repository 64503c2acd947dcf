"""Put the rules' questions to the installed distributions, and keep each one's root causes."""

from __future__ import annotations

from collections.abc import Collection, Iterable

from buildcheck.analysis.packages.hooks import PACKAGE_CHECKS
from buildcheck.analysis.packages.installed import InstalledPackages
from buildcheck.analysis.root_causes import root_causes
from buildcheck.core.findings import Check, Finding, outcome_of
from buildcheck.core.progress import working_on
from buildcheck.environment.interpreter import Interpreter
from buildcheck.machine.base import Machine


def check_distributions(machine: Machine, python: Interpreter, names: Collection[str]) -> list[Finding]:
    """What is wrong with the distributions of these canonical names, such as those that a failed import ran."""
    installed = InstalledPackages(machine, python, names)
    return causes_by_distribution(installed, run_package_checks(installed)[0])


def run_package_checks(installed: InstalledPackages) -> tuple[list[Finding], list[Check]]:
    findings: list[Finding] = []
    checks: list[Check] = []
    for name, judge in PACKAGE_CHECKS.entries():
        working_on(f"checking {name}")
        found = list(judge(installed))
        findings += found
        checks.append(outcome_of(name, found))
    return findings, checks


def causes_by_distribution(installed: InstalledPackages, findings: Iterable[Finding]) -> list[Finding]:
    """A finding goes when, in each distribution that it is about, another one explains it."""
    findings = list(findings)
    groups: dict[str, list[Finding]] = {}
    for finding in findings:
        for name in _distributions_of(installed, finding):
            groups.setdefault(name, []).append(finding)
    kept = {id(finding) for group in groups.values() for finding in root_causes(group)}
    return [finding for finding in findings if id(finding) in kept]


def _distributions_of(installed: InstalledPackages, finding: Finding) -> set[str]:
    """Where none is known, the finding stands alone under its subject."""
    owners = [installed.owner_of(location.file) for location in finding.locations]
    if owners and all(owners):
        return {owner.key for owner in owners if owner}
    named = (installed.named(name) for name in finding.subject.split(", "))
    return {each.key for each in named if each} or {finding.subject}
