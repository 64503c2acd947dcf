"""The line that closes a report."""

from buildcheck.core.findings import SEVERITIES, Report
from buildcheck.core.wording import counted, listed, shortened
from buildcheck.output.style import Style


def verdict(report: Report, style: Style) -> str:
    findings = style.shown(report.findings)
    totals = {severity: sum(finding.severity == severity for finding in findings) for severity in SEVERITIES}
    parts = [counted(total, severity) for severity, total in totals.items() if total]
    if not totals["error"]:
        parts.insert(0, "No errors" if report.complete else "No verdict")
    left_out = []
    if report.ignored:
        left_out.append(f"{report.ignored} ignored")
    if hidden := len(report.findings) - len(findings):
        left_out.append(f"{hidden} more with --verbose")
    aside = f" ({', '.join(left_out)})" if left_out else ""
    return f"{listed(parts)}{aside} for {report.target}.{_not_checked(report)}"


def _not_checked(report: Report) -> str:
    skipped = [check for check in report.checks if check.status == "skipped" and check.essential]
    if len(skipped) == 1 and skipped[0].detail:
        return f" Not checked: {skipped[0].name} ({shortened(skipped[0].detail, 80)})."
    return f" Not checked: {listed(dict.fromkeys(check.name for check in skipped))}." if skipped else ""
