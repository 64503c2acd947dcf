"""A finding's body as plain lines, for the formats that wrap it in syntax of their own."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from buildcheck.core.console import printable
from buildcheck.core.findings import Finding, Fix, Report
from buildcheck.output.style import Style


def labelled_fixes(fixes: Iterable[Fix], first_label: str = "fix") -> Iterator[tuple[str, Fix]]:
    """Each alternative, after whatever has to be done before it."""
    for index, alternative in enumerate(fixes):
        label = "or" if index else first_label
        for fix in (*alternative.earlier, alternative):
            yield label, fix
            label = "then"


def body_lines(finding: Finding, style: Style) -> list[str]:
    lines = [finding.message, *finding.evidence, *(f"note: {note}" for note in finding.notes)]
    for label, fix in labelled_fixes(finding.fixes):
        lines += [f"{label}: {fix.instruction}", *("    " + line for line in fix.commands(style.shell))]
    return [printable(line) for line in lines]


def open_checks(report: Report) -> list[str]:
    """What could not be checked, though the verdict depends on it."""
    skipped = (check for check in report.checks if check.essential and check.status == "skipped")
    return [printable(f"not checked: {check.name}: {check.detail}") for check in skipped]
