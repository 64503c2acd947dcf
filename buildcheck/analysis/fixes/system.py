"""Fixes for the machine's limits."""

from __future__ import annotations

from collections.abc import Sequence

from buildcheck.core import paths
from buildcheck.core.findings import Fix
from buildcheck.core.steps import RenameFile, Run, SetVariable

FILE_SYSTEM_KEY = "HKLM\\SYSTEM\\CurrentControlSet\\Control\\FileSystem"


def enable_long_paths() -> Fix:
    command = Run(("reg", "add", FILE_SYSTEM_KEY, "/v", "LongPathsEnabled", "/t", "REG_DWORD", "/d", "1", "/f"))
    return Fix("switch long paths on (as administrator), then open a new shell; not every tool heeds it", (command,))


def use_short_folder(folder: str = "") -> Fix:
    if not folder:
        return Fix("build from a short folder such as C:\\src, with TEMP and TMP set to one such as C:\\tmp")
    return Fix("give the folder a free drive letter, and build from there", (Run(("subst", "W:", folder)),))


def shorten_path(folders: Sequence[str] = ()) -> Fix:
    if not folders:
        return Fix("open a new shell, call vcvarsall.bat once only, and take unused folders off PATH")
    return Fix("shorten PATH in this shell", (SetVariable("PATH", ";".join(folders)),))


def limit_jobs(jobs: int = 2, variables: Sequence[str] = ("MAX_JOBS", "CMAKE_BUILD_PARALLEL_LEVEL")) -> Fix:
    summary = "compile one file at a time" if jobs == 1 else f"compile {jobs} files at a time"
    return Fix(summary, tuple(SetVariable(name, str(jobs)) for name in variables))


def free_disk_space(drive: str = "") -> Fix:
    return Fix(f"free some space{f' on {drive}' if drive else ''}, or move the build and TEMP to another drive")


def release_file(path: str = "", process_ids: Sequence[int] = ()) -> list[Fix]:
    """Renaming comes before ending a process, which may hold unsaved work."""
    fixes = [Fix("close the Python prompt, notebook or editor that has it loaded")]
    if path:
        step = RenameFile(path, paths.name(path) + ".old")
        fixes.append(Fix("move it aside, which Windows allows while it is loaded", (step,)))
    if process_ids:
        ids = [word for number in process_ids for word in ("/PID", str(number))]
        fixes.append(Fix("end the process, losing its unsaved work", (Run(("taskkill", "/F", *ids)),)))
    return fixes
