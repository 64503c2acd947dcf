"""`buildcheck packages`."""

from __future__ import annotations

import argparse
import sys

from buildcheck.cli.inspect import add_loading_arguments
from buildcheck.cli.reporting import add_python_argument, add_report_arguments, deliver
from buildcheck.commands.packages import check_packages, environment_to_check
from buildcheck.core.findings import Report
from buildcheck.machine.live import LiveMachine


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_python_argument(parser)
    add_loading_arguments(parser)
    add_report_arguments(parser)


def run(arguments: argparse.Namespace) -> int:
    def work() -> Report:
        machine = LiveMachine()
        python = environment_to_check(machine, arguments.python, sys.executable if arguments.as_module else None)
        return check_packages(
            machine, python, dll_folders=arguments.dll_dir or (), supplied=arguments.supplied_dll or ()
        )

    return deliver(arguments, "checking the packages", work)
