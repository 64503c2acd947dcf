"""The output formats by name. Each is loaded only when it is asked for."""

from importlib import import_module

from buildcheck.core.findings import Report
from buildcheck.output.style import Style

FORMATS = {name: name for name in ("text", "json", "github", "azure", "junit", "markdown")} | {"json": "json_report"}


def render_report(report: Report, format_name: str, style: Style) -> str:
    text: str = import_module(f"buildcheck.output.{FORMATS[format_name]}").render(report, style)
    return text
