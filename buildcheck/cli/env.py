"""`buildcheck env`."""

from __future__ import annotations

import argparse
import sys
from dataclasses import replace

from buildcheck.cli.reporting import add_python_argument, add_report_arguments, deliver
from buildcheck.commands.env import check_environment, check_facts
from buildcheck.core.errors import BuildcheckError
from buildcheck.core.findings import Report
from buildcheck.environment.discovery import find_python
from buildcheck.environment.interpreter import Interpreter
from buildcheck.environment.snapshots.document import load_snapshot
from buildcheck.machine.base import Machine
from buildcheck.machine.live import LiveMachine, windows_machine
from buildcheck.project.requirements import BACKENDS, BuildRequirements


def add_env_arguments(parser: argparse.ArgumentParser) -> None:
    """What the build needs. Each is None when it is not given, so that a project's settings can fill it in."""
    group = parser.add_argument_group("the build")
    switch = argparse.BooleanOptionalAction
    group.add_argument("--cuda", action=switch, help="it compiles CUDA code; default: if the project here does")
    group.add_argument("--cudnn", action="store_true", default=None, help="it needs cuDNN, and so CUDA")
    group.add_argument("--debug", action="store_true", default=None, help="it is a debug build")
    group.add_argument("--backend", choices=BACKENDS, help="what builds it; default: what the project here uses")
    group.add_argument("--cuda-versions", metavar="RANGE", help="the CUDA versions it supports, such as '>=12.1,<13'")
    group.add_argument("--toolset-versions", metavar="RANGE", help="the MSVC toolsets it supports, such as '<14.40'")


def requirements_from(arguments: argparse.Namespace) -> BuildRequirements:
    return BuildRequirements(
        cuda=arguments.cuda,
        cudnn=bool(arguments.cudnn),
        debug=bool(arguments.debug),
        trial=bool(getattr(arguments, "trial", False)),
        backend=arguments.backend,
        cuda_versions=arguments.cuda_versions,
        toolset_versions=arguments.toolset_versions,
    )


def target_python(machine: Machine, arguments: argparse.Namespace) -> Interpreter:
    return find_python(machine, arguments.python, sys.executable if arguments.as_module else None)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_env_arguments(parser)
    add_python_argument(parser)
    parser.add_argument("--trial", action="store_true", help="also compile, link and import a tiny extension")
    parser.add_argument("--from", dest="snapshot", metavar="SNAPSHOT", help="check a recorded machine, on any system")
    add_report_arguments(parser)


def run(arguments: argparse.Namespace) -> int:
    requirements = requirements_from(arguments)

    def work() -> Report:
        if arguments.snapshot is not None:
            return _replay(arguments, requirements)
        machine = windows_machine("env", "Try `buildcheck demo`, or `buildcheck env --from SNAPSHOT`")
        return check_environment(machine, target_python(machine, arguments), requirements)

    return deliver(arguments, "checking the toolchain", work)


def _replay(arguments: argparse.Namespace, requirements: BuildRequirements) -> Report:
    if requirements.trial or arguments.python:
        flag = "--trial" if requirements.trial else "--python"
        raise BuildcheckError(f"{flag} needs the machine itself, so it cannot be used with --from")
    report = check_facts(load_snapshot(LiveMachine(), arguments.snapshot), requirements)
    return replace(report, target=f"{report.target}, as recorded in {arguments.snapshot}")
