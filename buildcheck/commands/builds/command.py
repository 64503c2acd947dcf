"""Find the program that the user's command names, and keep its arguments as they were typed."""

from __future__ import annotations

import re
from collections.abc import Sequence

from buildcheck.core import paths
from buildcheck.core.errors import BuildcheckError
from buildcheck.core.shell.quoting import cmd_word
from buildcheck.machine.base import Machine
from buildcheck.machine.foreground import is_executable

_BATCH_SUFFIXES = (".bat", ".cmd")
_PROGRAM_SUFFIXES = (".com", ".exe", *_BATCH_SUFFIXES)
_PYTHON = re.compile(r"python[\d.]*t?w?(_d)?\.exe")
_PIP = re.compile(r"pip[\d.]*\.exe")


def find_program(machine: Machine, name: str) -> str:
    """Its full path. Unlike in Windows, a bare name never means a file in the current folder."""
    is_bare = paths.name(name) == name and name[1:2] != ":"
    if found := _first_program(machine, name, machine.path_folders() if is_bare else [machine.cwd]):
        return found
    if not is_bare:
        is_there = machine.is_file(machine.absolute(name))
        raise BuildcheckError(f"{name} is not a program that can be run" if is_there else f"{name} does not exist")
    message = f"there is no program '{name}' on PATH"
    if _first_program(machine, name, [machine.cwd]):
        here = ".\\" if machine.is_windows else "./"
        message += f". To run the one in this folder, write {here}{name}"
    raise BuildcheckError(message)


def _first_program(machine: Machine, name: str, folders: Sequence[str]) -> str | None:
    if not machine.is_windows:
        return next(filter(is_executable, (paths.join(folder, name) for folder in folders)), None)
    suffixes = [""] if paths.suffix(name) in _PROGRAM_SUFFIXES else _PROGRAM_SUFFIXES
    candidates = (paths.join(folder, name + suffix) for folder in folders for suffix in suffixes)
    return next(filter(machine.is_file, candidates), None)


def command_line(machine: Machine, program: str, arguments: Sequence[str]) -> Sequence[str] | str:
    """Windows hands a batch file to cmd, which would take `&` and `%` in an argument for its own."""
    if not machine.is_windows or paths.suffix(program) not in _BATCH_SUFFIXES:
        return [program, *arguments]
    for word in (program, *arguments):
        if any(character in word for character in "%\r\n"):  # No quoting keeps these safe in every batch file.
            raise BuildcheckError(
                f"{paths.name(program)} is a batch file, and cmd would change the % or line break in '{word}'. "
                "To let it, run the file with `cmd /c`"
            )
    cmd = paths.join(machine.system_root, "System32", "cmd.exe")
    return f'"{cmd}" /d /v:off /s /c "{" ".join(map(cmd_word, [program, *arguments]))}"'


def python_behind(machine: Machine, program: str) -> str | None:
    """The interpreter that will do the build, where the command is a Python or its pip."""
    name, folder = paths.name(program).lower(), paths.parent(program)
    if _PYTHON.fullmatch(name):
        return program
    beside = (paths.join(folder, "python.exe"), paths.join(folder, "..", "python.exe"))
    return next(filter(machine.is_file, beside), None) if _PIP.fullmatch(name) else None
