"""Several stages' reports as one."""

from __future__ import annotations

from collections.abc import Sequence

from buildcheck.core.findings import Check, Report, Section


def combined(command: str, target: str, reports: Sequence[Report]) -> Report:
    return Report(
        command,
        target,
        tuple(dict.fromkeys(finding for report in reports for finding in report.findings)),
        tuple(dict.fromkeys(check for report in reports for check in report.checks)),
        tuple(section for report in reports for section in report.sections),
    )


def no_preflight(reason: str) -> Report:
    checks = (Check("preflight", "skipped", reason),)
    return Report("env", "", (), checks, (Section("Preflight", (f"skipped: {reason}",)),))
