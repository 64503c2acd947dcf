"""`buildcheck scan`."""

from __future__ import annotations

import argparse

from buildcheck.cli.reporting import add_report_arguments, deliver
from buildcheck.machine.live import LiveMachine


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "paths",
        nargs="*",
        metavar="PATH",
        help="a folder, source file, setup.py, pyproject.toml or compile_commands.json; default: the current folder",
    )
    parser.add_argument(
        "--changed-since", metavar="REF", help="report only on files changed since this git branch, tag or commit"
    )
    add_report_arguments(parser)


def run(arguments: argparse.Namespace) -> int:
    from buildcheck.commands.scan import scan_paths

    return deliver(arguments, "scanning", lambda: scan_paths(LiveMachine(), arguments.paths, arguments.changed_since))
