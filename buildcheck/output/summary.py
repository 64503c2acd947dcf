"""The sentence that closes a report."""

from buildcheck.core.findings import SEVERITIES, Report
from buildcheck.core.wording import counted, listed


def verdict(report: Report) -> str:
    totals = {severity: sum(finding.severity == severity for finding in report.findings) for severity in SEVERITIES}
    parts = [counted(total, severity) for severity, total in totals.items() if total]
    if not totals["error"]:
        parts.insert(0, "No errors" if report.complete else "No verdict")
    ignored = f" ({report.ignored} ignored)" if report.ignored else ""
    skipped = sum(check.status == "skipped" and check.essential for check in report.checks)
    open_checks = f" {counted(skipped, 'check')} could not run." if skipped else ""
    return f"{listed(parts)}{ignored} for {report.target}.{open_checks}"
