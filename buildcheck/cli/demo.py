"""`buildcheck demo`."""

from __future__ import annotations

import argparse

from buildcheck.cli.reporting import add_report_arguments, deliver
from buildcheck.commands.demo.broken_environment import demo_packages_report
from buildcheck.commands.demo.broken_machine import demo_env_report
from buildcheck.commands.demo.broken_package import demo_inspect_report
from buildcheck.commands.demo.broken_program import demo_trace_report
from buildcheck.core.findings import Report


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_report_arguments(parser)


def run(arguments: argparse.Namespace) -> int:
    deliver(arguments, "checking", _demo_report)
    return 0  # Finding the planted faults is this command's success.


def _demo_report() -> Report:
    reports = (demo_env_report(), demo_inspect_report(), demo_packages_report(), demo_trace_report())
    return Report(
        "demo",
        "the demo's made-up machine and packages",
        findings=tuple(finding for report in reports for finding in report.findings),
        checks=tuple(dict.fromkeys(check for report in reports for check in report.checks)),
        sections=reports[0].sections,
    )
