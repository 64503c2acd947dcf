"""The table of commands. Each module has `add_arguments(parser)` and `run(arguments) -> int`."""

from __future__ import annotations

import argparse
from importlib import import_module
from typing import NoReturn

from buildcheck import __version__
from buildcheck.core.errors import BuildcheckError
from buildcheck.core.wording import nearest_hint

DEFAULT_COMMAND = "env"
# Name: module under buildcheck.cli, and help.
COMMANDS = {
    "env": ("env", "will this build or install work in this shell? (the default)"),
    "activate": ("activate", "print the script that sets up a working toolchain"),
    "inspect": ("inspect", "will these .pyd, .dll, .exe, folders, wheels or zips load?"),
    "import": ("import_", "why does this import fail? Imports it in a child process"),
    "packages": ("packages", "what is broken in this environment? Runs none of its packages' code"),
    "trace": ("trace", "why does this program fail? Runs it under the tracer"),
    "log": ("log", "why did this build fail?"),
    "scan": ("scan", "what in these sources will not build with MSVC?"),
    "run": ("run", "check the machine, run a build, diagnose it and inspect what it made"),
    "snapshot": ("snapshot", "record this machine's toolchain in a file"),
    "diff": ("diff", "compare two snapshots, or two builds"),
    "explain": ("explain", "show a rule's page, or list the rules"),
    "demo": ("demo", "run the real checks on a bundled broken machine and package"),
}
_WITHOUT_SETTINGS = ("explain", "demo", "snapshot")
# These describe the project in this folder, not a package that is named.
_ABOUT_THE_BUILD = ("cuda", "cudnn", "backend", "cuda_versions", "toolset_versions")
_FLAG_OF_LIST = {"dll_dirs": "dll_dir", "supplied_dlls": "supplied_dll"}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise BuildcheckError(f"{message}. See `{self.prog} --help`")


def command_parser(name: str) -> argparse.ArgumentParser:
    module_name, description = COMMANDS[name]
    module = import_module(f"buildcheck.cli.{module_name}")
    # No abbreviations: a flag added later would change what a script's shortened one means.
    parser = _Parser(prog=f"buildcheck {name}", description=description, allow_abbrev=False)
    module.add_arguments(parser)
    parser.set_defaults(run=module.run)
    return parser


def _overview() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="buildcheck",
        description="A doctor for Python native extensions on Windows.",
        epilog="Exit status: 0 no error, 1 errors found, 2 buildcheck could not do the job.",
    )
    parser.add_argument("--version", action="version", version=f"buildcheck {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND")
    for name, (_, description) in COMMANDS.items():
        commands.add_parser(name, help=description)
    return parser


def run_command(argv: list[str], as_module: bool) -> int:
    first = argv[0] if argv else DEFAULT_COMMAND
    if first in ("-h", "--help", "--version"):
        _overview().parse_args([first])
    name, rest = (DEFAULT_COMMAND, argv) if first.startswith("-") else (first, argv[1:])
    if name not in COMMANDS:
        raise BuildcheckError(f"there is no command '{name}'.{nearest_hint(name, COMMANDS)} See `buildcheck --help`")
    arguments = parse_command(name, rest, as_module)
    status: int = arguments.run(arguments)
    return status


def parse_command(name: str, argv: list[str], as_module: bool) -> argparse.Namespace:
    """A command's arguments, with the project's settings wherever no flag was given."""
    parser = command_parser(name)
    # Flags may stand between paths, except where the rest of the line is another program's.
    parse = parser.parse_args if name in ("run", "trace") or "--" in argv else parser.parse_intermixed_args
    arguments = parse(argv, argparse.Namespace(as_module=as_module))
    if name not in _WITHOUT_SETTINGS:
        _apply_settings(arguments)
    return arguments


def _apply_settings(arguments: argparse.Namespace) -> None:
    from buildcheck.machine.live import LiveMachine
    from buildcheck.project.settings import find_settings

    names_another = getattr(arguments, "files", None) or getattr(arguments, "targets", []) not in ([], ["."])
    for key, value in vars(find_settings(LiveMachine())).items():
        if names_another and key in _ABOUT_THE_BUILD:
            continue
        name = _FLAG_OF_LIST.get(key, key)
        given = getattr(arguments, name, None)
        if isinstance(value, tuple):  # A list's flags come first, and the project's entries still count.
            setattr(arguments, name, [*(given or ()), *value])
        elif given is None and not (key == "cudnn" and getattr(arguments, "cuda", None) is False):
            setattr(arguments, name, value)
