"""Annotations for GitHub Actions."""

from __future__ import annotations

from buildcheck.core.findings import Finding, Report
from buildcheck.output.plain import body_lines, inert, open_checks
from buildcheck.output.style import Style
from buildcheck.output.summary import verdict

_COMMANDS = {"error": "error", "warning": "warning", "note": "notice"}
_IN_MESSAGE = str.maketrans({"%": "%25", "\n": "%0A"})
_IN_PROPERTY = _IN_MESSAGE | str.maketrans({":": "%3A", ",": "%2C"})


def render(report: Report, style: Style) -> str:
    lines = [_annotation(finding, style) for finding in report.findings]
    lines += [f"::warning title=buildcheck::{line.translate(_IN_MESSAGE)}" for line in open_checks(report)]
    return "\n".join([*lines, inert(verdict(report))]) + "\n"


def _annotation(finding: Finding, style: Style) -> str:
    properties = {"title": f"buildcheck {finding.rule}"}
    for location in finding.locations[:1]:
        properties["file"] = inert(style.relative(location.file))
        properties |= {"line": str(location.line)} if location.line else {}
    heading = ",".join(f"{name}={value.translate(_IN_PROPERTY)}" for name, value in properties.items())
    return f"::{_COMMANDS[finding.severity]} {heading}::" + "\n".join(body_lines(finding, style)).translate(_IN_MESSAGE)
