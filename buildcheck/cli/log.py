"""`buildcheck log`."""

from __future__ import annotations

import argparse
from dataclasses import replace

from buildcheck.cli.reporting import add_python_argument, add_report_arguments, deliver
from buildcheck.commands.log import diagnose_logs
from buildcheck.core.findings import Check, Report
from buildcheck.core.progress import working_on
from buildcheck.machine.live import LiveMachine


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "paths",
        nargs="+",
        metavar="FILE",
        help="a log, a gzip of one, a zip or folder of them, or - for standard input",
    )
    parser.add_argument(
        "--check-machine", action="store_true", help="confirm the cause on this Windows machine, and fit the fix to it"
    )
    add_python_argument(parser)
    add_report_arguments(parser)


def run(arguments: argparse.Namespace) -> int:
    if arguments.check_machine:
        return deliver(arguments, "reading", lambda: _checked_on_this_machine(arguments))
    return deliver(arguments, "reading", lambda: _from_logs_alone(arguments))


def _from_logs_alone(arguments: argparse.Namespace) -> Report:
    machine = LiveMachine()
    if not arguments.python:
        return diagnose_logs(machine, arguments.paths)
    from buildcheck.environment.discovery import find_python

    return diagnose_logs(machine, arguments.paths, find_python(machine, arguments.python))


def _checked_on_this_machine(arguments: argparse.Namespace) -> Report:
    from buildcheck.analysis.logs.confirmation import can_be_confirmed, confirm_on_machine, requirements_shown_by
    from buildcheck.cli.env import target_python
    from buildcheck.commands.env import check_environment
    from buildcheck.machine.live import windows_machine

    machine = windows_machine("log --check-machine", "Leave the flag out to judge by the log alone")
    python = target_python(machine, arguments)
    report = diagnose_logs(machine, arguments.paths, python)
    if not any(map(can_be_confirmed, report.findings)):
        check = Check("this machine", "skipped", "the log shows no cause that lies in the toolchain")
        return replace(report, checks=(*report.checks, check))
    working_on("checking the toolchain")
    here = check_environment(machine, python, requirements_shown_by(report.findings))
    findings = tuple(confirm_on_machine(report.findings, here))
    checks = tuple(replace(check, name=f"this machine: {check.name}", essential=False) for check in here.checks)
    return replace(report, findings=findings, checks=(*report.checks, *checks))
