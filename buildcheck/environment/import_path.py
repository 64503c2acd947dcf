"""A Python's sys.path, worked out from its files and this shell's variables. No .pth file's code is run.

Source: CPython's "The initialization of the sys.path module search path", and Lib/site.py.
"""

from __future__ import annotations

from typing import NamedTuple

from buildcheck.core import paths
from buildcheck.environment.interpreter import Interpreter
from buildcheck.machine.base import Machine


class ImportPath(NamedTuple):
    # Those that exist, in order, without the standard library's.
    folders: tuple[str, ...]
    # The ._pth file that replaces the usual search, as in an embedded Python.
    path_file: str = ""
    # Without `site`, site-packages is not added and no .pth file is read.
    runs_site: bool = True


def import_path(machine: Machine, python: Interpreter) -> ImportPath:
    path_file = _path_file(machine, python)
    runs_site = True
    if path_file:
        lines = _lines(machine, path_file)
        runs_site = "import site" in lines
        folders = [paths.join(paths.parent(path_file), line) for line in lines if not line.startswith("import ")]
    elif machine.is_windows:
        folders = [machine.absolute(each) for each in paths.split_list(machine.environment.get("PYTHONPATH", ""))]
    else:
        folders = []  # This shell's PYTHONPATH is meant for another Python.
    if runs_site:
        for site in python.site_folders:
            folders += [site, *_added_by_pth_files(machine, site)]
    distinct: dict[str, str] = {}
    for folder in folders:
        if machine.is_folder(folder) and not _is_pythons_own(machine, folder):
            distinct.setdefault(paths.key(folder), folder)
    return ImportPath(tuple(distinct.values()), path_file, runs_site)


def _path_file(machine: Machine, python: Interpreter) -> str:
    """One that is named after Python's DLL outranks one that is named after its program."""
    candidates = [python.executable]
    if python.base_prefix:
        candidates.insert(0, paths.join(python.base_prefix, python.dll_name))
    return next(filter(machine.is_file, (each.rpartition(".")[0] + "._pth" for each in candidates)), "")


def _added_by_pth_files(machine: Machine, site: str) -> list[str]:
    return [
        paths.join(site, line)
        for file in machine.glob(site, "[!.]*.pth")
        for line in _lines(machine, file)
        if not line.startswith(("import ", "import\t"))
    ]


def _lines(machine: Machine, file: str) -> list[str]:
    lines = (line.strip() for line in (machine.read_text(file, 1 << 20) or "").splitlines())
    return [line for line in lines if line and not line.startswith("#")]


def _is_pythons_own(machine: Machine, folder: str) -> bool:
    return any(machine.is_file(paths.join(folder, name)) for name in ("os.py", "_socket.pyd", "python3.dll"))
