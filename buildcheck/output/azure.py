"""Logging commands for Azure Pipelines."""

from __future__ import annotations

from buildcheck.core.console import printable
from buildcheck.core.findings import Finding, Report
from buildcheck.output.plain import body_lines, closing_lines, open_checks
from buildcheck.output.style import Style

_IN_MESSAGE = str.maketrans({"%": "%AZP25", "\n": "%0A"})
_IN_PROPERTY = _IN_MESSAGE | str.maketrans({";": "%3B", "]": "%5D"})


def render(report: Report, style: Style) -> str:
    lines = [_issue(finding, style) for finding in style.shown(report.findings)]
    lines += [f"##vso[task.logissue type=warning;]{line.translate(_IN_MESSAGE)}" for line in open_checks(report)]
    return "\n".join([*lines, *closing_lines(report, style)]) + "\n"


def _issue(finding: Finding, style: Style) -> str:
    body = "\n".join(body_lines(finding, style))
    if finding.severity == "note":  # Azure has errors and warnings only.
        return f"note[{finding.rule}]: {body}"
    properties: dict[str, str] = {"type": finding.severity, "code": finding.rule}
    for location in finding.locations[:1]:
        properties["sourcepath"] = printable(style.relative(location.file))
        properties |= {"linenumber": str(location.line)} if location.line else {}
    heading = "".join(f"{name}={value.translate(_IN_PROPERTY)};" for name, value in properties.items())
    return f"##vso[task.logissue {heading}]{body.translate(_IN_MESSAGE)}"
