"""Put back the files of a backup, and remove those that an installer added.

This file is also the backup's __main__.py, so that `python undo.pyz` needs nothing else. It must keep to the standard
library of Python 3.8.
"""

from __future__ import annotations

import json
import os
import shutil
import stat
import sys
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress

MANIFEST = "manifest.json"
FILES = "files/"


def listing(root: str, folders: Iterable[str], skipped: Iterable[str]) -> Iterator[str]:
    """Every file and folder in `folders`, and those themselves. All paths start at `root`."""
    left_out = {os.path.normcase(path) for path in skipped}
    pending = [folder for folder in folders if os.path.isdir(os.path.join(root, folder))]
    while pending:
        folder = pending.pop()
        yield folder
        with os.scandir(os.path.join(root, folder)) as entries:
            for entry in entries:
                path = os.path.normpath(os.path.join(folder, entry.name))
                is_link = getattr(entry.stat(follow_symlinks=False), "st_reparse_tag", 0)  # A junction too.
                if is_link or not entry.is_dir(follow_symlinks=False):
                    yield path
                elif os.path.normcase(path) not in left_out:
                    pending.append(path)


def restore(backup: str, added: set[str] | None = None) -> None:
    """Without `added`, whatever appeared in the time that the installer had is taken for its work."""
    with zipfile.ZipFile(backup) as archive:
        manifest = json.loads(archive.read(MANIFEST))
        root = manifest["root"]
        new = set(listing(root, manifest["watched"], manifest["skipped"])).difference(manifest["before"])
        for path in sorted(new, reverse=True):  # What a folder holds comes before the folder.
            full = os.path.join(root, path)
            if os.path.isdir(full) and not os.path.islink(full):
                with suppress(OSError):  # It holds a file that someone else has put there.
                    os.rmdir(full)
            elif path.endswith(".pyc") or (
                os.lstat(full).st_ctime < manifest["until"] if added is None else path in added
            ):
                _remove(full)
        for member in archive.infolist():
            if member.filename.startswith(FILES):
                _put_back(archive, member, os.path.join(root, *member.filename.split("/")[1:]))


def _put_back(archive: zipfile.ZipFile, member: zipfile.ZipInfo, path: str) -> None:
    if os.path.isfile(path) and os.path.getsize(path) == member.file_size and _crc(path) == member.CRC:
        return
    if os.path.lexists(path):
        _remove(path)  # uv links files from its cache, so writing to one would change that too.
    os.makedirs(os.path.dirname(path), exist_ok=True)
    with archive.open(member) as source, open(path, "wb") as target:
        shutil.copyfileobj(source, target, 1 << 20)
    os.chmod(path, stat.S_IMODE(member.external_attr >> 16))


def _crc(path: str) -> int:
    crc = 0
    with open(path, "rb") as file:
        while data := file.read(1 << 20):
            crc = zlib.crc32(data, crc)
    return crc


def _remove(path: str) -> None:
    try:
        os.remove(path)
    except PermissionError:  # Windows removes no file that is read-only.
        os.chmod(path, stat.S_IWRITE)
        os.remove(path)


if __name__ == "__main__":
    try:
        restore(sys.argv[0])
    except OSError as error:
        sys.exit(f"The environment is not restored yet: {error}. Put that right, and run this again.")
    print("The environment is as it was.")
