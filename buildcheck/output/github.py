"""Annotations for GitHub Actions."""

from __future__ import annotations

from dataclasses import replace

from buildcheck.core.console import printable
from buildcheck.core.findings import Finding, Report
from buildcheck.core.wording import shortened
from buildcheck.output.plain import body_lines, closing_lines, open_checks
from buildcheck.output.style import Style

_COMMANDS = {"error": "error", "warning": "warning", "note": "notice"}
_IN_MESSAGE = str.maketrans({"%": "%25", "\n": "%0A"})
_IN_PROPERTY = _IN_MESSAGE | str.maketrans({":": "%3A", ",": "%2C"})
# The runner cuts a message after this many UTF-16 units: ExecutionContext.cs in actions/runner.
_LONGEST_MESSAGE = 4096
_SEE_LOG = "The rest is too long for an annotation. It follows in the step's log."


def render(report: Report, style: Style) -> str:
    lines = [_annotation(finding, style) for finding in style.shown(report.findings)]
    lines += [f"::warning title=buildcheck::{line.translate(_IN_MESSAGE)}" for line in open_checks(report)]
    return "\n".join([*lines, *closing_lines(report, style)]) + "\n"


def _annotation(finding: Finding, style: Style) -> str:
    properties = {"title": f"buildcheck {finding.rule}"}
    for location in finding.locations[:1]:
        properties["file"] = printable(style.relative(location.file))
        properties |= {"line": str(location.line)} if location.line else {}
    heading = ",".join(f"{name}={value.translate(_IN_PROPERTY)}" for name, value in properties.items())
    lines = body_lines(finding, style)
    fitting = _fitting(finding, style)
    annotation = f"::{_COMMANDS[finding.severity]} {heading}::" + "\n".join(fitting).translate(_IN_MESSAGE)
    return annotation if fitting == lines else "\n".join([annotation, *lines])


def _fitting(finding: Finding, style: Style) -> list[str]:
    """A fix is left out or kept complete, since half of one, pasted, could destroy PATH."""
    lines = body_lines(finding, style)
    if _fits(lines):
        return lines
    for count in reversed(range(len(finding.fixes) + 1)):
        for evidence in (finding.evidence, ()):
            lines = [*body_lines(replace(finding, fixes=finding.fixes[:count], evidence=evidence), style), _SEE_LOG]
            if _fits(lines):
                return lines
    return [shortened(lines[0], 1000), _SEE_LOG]


def _fits(lines: list[str]) -> bool:
    return len("\n".join(lines).encode("utf-16-le")) // 2 <= _LONGEST_MESSAGE
