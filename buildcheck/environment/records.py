"""A distribution's RECORD, the installer's list of its files, held against what is there."""

from __future__ import annotations

import csv
import re
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from buildcheck.core import paths
from buildcheck.machine.base import Machine


class RecordedFile(NamedTuple):
    # Relative to the site, with forward slashes.
    path: str
    digest: str
    # None for a file that is made after the install, such as bytecode.
    size: int | None


class ChangedFile(NamedTuple):
    path: str
    recorded_size: int
    # None for a file that is absent.
    size: int | None


def read_record(machine: Machine, dist_info: str, suffixes: tuple[str, ...] = ()) -> list[RecordedFile]:
    """All files, or those with these lower-case suffixes. Empty if there is no RECORD, or it cannot be read."""
    text = (machine.read_bytes(paths.join(dist_info, "RECORD")) or b"").decode("utf-8-sig", "replace")
    lines = text.replace("\\", "/").splitlines()
    if suffixes:  # Searching the lines first is several times faster than parsing them all.
        wanted = re.compile("(?i)(?:" + "|".join(map(re.escape, suffixes)) + ')"?,')
        lines = list(filter(wanted.search, lines))
    try:
        return [RecordedFile(row[0], row[1], _size(row[2])) for row in csv.reader(lines) if len(row) == 3]
    except csv.Error:
        return []


def _size(text: str) -> int | None:
    return int(text) if text.strip().isdecimal() and len(text) < 20 else None


def changed_files(
    machine: Machine, site: str, files: Iterable[RecordedFile], *, skips_folder: Callable[[str], bool] | None = None
) -> Iterator[ChangedFile]:
    """Those that are absent, or of another size. Each folder is listed once, and no file is opened."""
    sizes: dict[str, dict[str, int] | None] = {}
    for file in files:
        folder, _, name = file.path.rpartition("/")
        if folder not in sizes:
            sizes[folder] = None if skips_folder and skips_folder(folder) else _sizes_in(machine, site, folder)
        listing = sizes[folder]
        if file.size is not None and listing is not None and listing.get(name.lower()) != file.size:
            yield ChangedFile(file.path, file.size, listing.get(name.lower()))


def _sizes_in(machine: Machine, site: str, folder: str) -> dict[str, int] | None:
    """None where there is no telling."""
    path = paths.join(site, folder)
    is_outside = folder.startswith("..")
    # A site that was filled with --target, or copied alone, has no environment around it.
    if paths.is_absolute(folder) or (is_outside and not machine.is_folder(path)):
        return None
    sizes = machine.file_sizes(path)
    if not sizes and not machine.entries(path) and machine.why_unreadable(path):
        return None
    return sizes
