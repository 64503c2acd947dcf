"""`buildcheck import`."""

from __future__ import annotations

import argparse

from buildcheck.cli.env import target_python
from buildcheck.cli.reporting import add_python_argument, add_report_arguments, deliver
from buildcheck.commands.import_ import DEFAULT_TIMEOUT, diagnose_imports
from buildcheck.core.findings import Report
from buildcheck.machine.live import windows_machine


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("modules", nargs="+", metavar="MODULE", help="imported in this order, in one process")
    parser.add_argument("--then", default="", metavar="CODE", help="a statement to run and trace after the imports")
    parser.add_argument(
        "--timeout", type=float, default=DEFAULT_TIMEOUT, metavar="SECONDS", help="default: %(default)g"
    )
    add_python_argument(parser)
    add_report_arguments(parser)


def run(arguments: argparse.Namespace) -> int:
    def work() -> Report:
        machine = windows_machine("import", "`buildcheck inspect` reads the files, anywhere")
        python = target_python(machine, arguments)
        return diagnose_imports(
            machine,
            python,
            arguments.modules,
            then=arguments.then,
            timeout=arguments.timeout,
        )

    return deliver(arguments, "importing", work)
