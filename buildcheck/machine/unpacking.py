"""Unpack a source archive into a scratch folder, within the limits that hold for every archive."""

from __future__ import annotations

import posixpath
import re
import tarfile
import zlib
from collections.abc import Iterator
from typing import IO

from buildcheck.core import paths
from buildcheck.core.errors import BuildcheckError
from buildcheck.machine.archives import MAX_MEMBERS, MAX_RATIO, MountingMachine
from buildcheck.machine.base import MAX_TEXT_BYTES, Machine

# The largest source releases unpack to about 1 GB. This much is written to disk, so it is less than a wheel may hold.
MAX_SOURCE_BYTES = 4 << 30
_RATIO_APPLIES_FROM = 64 << 20
# Windows cannot hold these, or takes them for a device or a stream.
_UNUSABLE_NAME = re.compile(r'(?i)[<>:"|?*\0-\x1f]|(^|/)(con|prn|aux|nul|com\d|lpt\d)(\.|/|$)|[. ](/|$)')


def unpack_source(machine: Machine, archive: str, folder: str) -> str:
    """Returns the project's folder. A file is cut off where no reader would go further."""
    try:
        for name, data in (_zip_files if paths.suffix(archive) == ".zip" else _tar_files)(machine, archive):
            if not _UNUSABLE_NAME.search(name):
                machine.write(paths.join(folder, name), data)
    except (OSError, tarfile.TarError, EOFError, zlib.error, ValueError, RecursionError) as error:
        reason = getattr(error, "strerror", None) or str(error).splitlines()[0].rstrip(":")
        raise BuildcheckError(f"{paths.name(archive)} cannot be unpacked: {reason}") from error
    top = machine.entries(folder)
    return paths.join(folder, top[0].name) if len(top) == 1 and top[0].is_folder else folder


def _zip_files(machine: Machine, archive: str) -> Iterator[tuple[str, bytes]]:
    mounting, written = MountingMachine(machine), 0
    root = mounting.mount(archive)
    for folder, entries in mounting.walk(root):
        for path in (paths.join(folder, entry.name) for entry in entries if not entry.is_folder):
            with mounting.open(path) as file:
                data = file.read(MAX_TEXT_BYTES)
            written += len(data)
            if written > MAX_SOURCE_BYTES:
                raise ValueError(f"it holds over {MAX_SOURCE_BYTES:,} bytes")
            yield (paths.relative(path, root) or "").replace("\\", "/"), data


def _tar_files(machine: Machine, archive: str) -> Iterator[tuple[str, bytes]]:
    """A link to a file becomes a copy, as it does when pip unpacks it on Windows."""
    with machine.open(archive) as file:
        limit = min(MAX_SOURCE_BYTES, max(_RATIO_APPLIES_FROM, file.seek(0, 2) * MAX_RATIO))
        file.seek(0)
        with tarfile.open(fileobj=file, tarinfo=_BoundedHeader) as opened:
            files: dict[str, tarfile.TarInfo] = {}
            links: dict[str, list[str]] = {}
            for count, member in enumerate(opened):
                name = _inside_name(member.name)
                limit -= member.size
                _hold_to_limits(count, limit)
                if member.isfile():
                    files[name] = member
                    yield name, _start_of(opened.extractfile(member))
                elif member.issym() or member.islnk():
                    start = posixpath.dirname(name) if member.issym() else ""
                    links.setdefault(posixpath.normpath(posixpath.join(start, member.linkname)), []).append(name)
            for name, member in files.items():  # In the archive's order, since going back starts it over.
                data = _start_of(opened.extractfile(member)) if name in links else b""
                for link in links.get(name, ()):
                    limit -= member.size
                    _hold_to_limits(0, limit)
                    yield link, data


class _BoundedHeader(tarfile.TarInfo):
    """tarfile reads a long name or an extended header into memory, whatever size it claims."""

    def _proc_member(self, archive: tarfile.TarFile) -> tarfile.TarInfo:
        if not self.isfile() and self.size > 1 << 20:
            raise ValueError("it has a header of over 1 MB")
        return super()._proc_member(archive)  # type: ignore[misc, no-any-return]


def _inside_name(name: str) -> str:
    name = posixpath.normpath(name.replace("\\", "/"))
    if name.split("/")[0] in ("", "..") or name[1:2] == ":":
        raise ValueError(f"the member {name[:200]} points outside the archive")
    return name


def _hold_to_limits(count: int, bytes_left: int) -> None:
    if count > MAX_MEMBERS:
        raise ValueError(f"it holds over {MAX_MEMBERS:,} files")
    if bytes_left < 0:
        raise ValueError(f"it would grow over {MAX_RATIO} times, or past {MAX_SOURCE_BYTES >> 30} GB, like a zip bomb")


def _start_of(member: IO[bytes] | None) -> bytes:
    return member.read(MAX_TEXT_BYTES) if member else b""
