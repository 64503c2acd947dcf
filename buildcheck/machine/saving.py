"""Write the few files that a user asks for, without ever losing one."""

from __future__ import annotations

import os
import stat
from contextlib import suppress

from buildcheck.core.errors import BuildcheckError


def refuse_to_overwrite(path: str) -> None:
    if os.path.lexists(path):
        raise BuildcheckError(f"{path} exists already. Choose another name, or pass --force to replace it")


def save_atomically(path: str, data: bytes, *, overwrite: bool) -> None:
    """The file appears complete or not at all. A symlink stays, and its target is written."""
    target = os.path.realpath(path)
    exists = os.path.lexists(target)
    if exists and not os.path.isfile(target):
        raise BuildcheckError(f"{path} cannot be written: it is not a regular file")
    if exists and not os.access(target, os.W_OK):
        raise BuildcheckError(f"{path} cannot be written: it is read-only")
    partial = f"{target}.{os.getpid()}.partial"
    try:
        with open(partial, "xb") as file:
            if exists:
                os.chmod(partial, stat.S_IMODE(os.stat(target).st_mode))
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        if overwrite:
            os.replace(partial, target)
        else:
            _publish_new(partial, target)
    except OSError as error:
        raise BuildcheckError(f"{path} cannot be written: {error.strerror}") from error
    finally:
        with suppress(OSError):
            os.remove(partial)


def _publish_new(partial: str, path: str) -> None:
    """Windows' rename, and a hard link elsewhere, refuse a name that was taken in the meantime."""
    try:
        (os.rename if os.name == "nt" else os.link)(partial, path)
    except OSError:
        refuse_to_overwrite(path)
        os.rename(partial, path)  # A file system without hard links.


def append_lines(path: str, lines: list[str]) -> None:
    """In UTF-8, starting on a line of their own."""
    try:
        with open(path, "a+b") as file:
            file.seek(max(0, file.tell() - 1))
            separator = b"" if file.read(1) in (b"", b"\n") else b"\n"
            file.write(separator + "".join(line + "\n" for line in lines).encode("utf-8", "replace"))
    except OSError as error:
        raise BuildcheckError(f"{path} cannot be written: {error.strerror}") from error
