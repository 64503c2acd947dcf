"""Keep the findings that are causes, by what each rule says that it follows from."""

from __future__ import annotations

from collections.abc import Iterable

from buildcheck.core.findings import Finding
from buildcheck.core.rule import causes_of


def root_causes(findings: Iterable[Finding]) -> list[Finding]:
    """Of findings about one thing, those that no error among them explains."""
    findings = list(findings)
    errors = {finding.rule for finding in findings if finding.severity == "error"}
    return [finding for finding in findings if not causes_of(finding.rule) & errors]
