"""Path arithmetic that gives the same answer on every host.

A path that starts with `/` is a POSIX path; any other is a Windows path. Letter case never matters.
"""

import ntpath
import posixpath
from functools import lru_cache


@lru_cache(4096)
def join(base: str, *parts: str) -> str:
    """Joined and normalised. The parts may use either separator."""
    if base.startswith("/"):
        for part in parts:
            base = posixpath.join(base, part.replace("\\", "/"))
        return posixpath.normpath(base)
    return ntpath.normpath(ntpath.join(base, *parts))


@lru_cache(4096)
def parent(path: str) -> str:
    return posixpath.dirname(join(path)) if path.startswith("/") else ntpath.dirname(join(path))


def name(path: str) -> str:
    path = path.rstrip("\\/")
    return path[max(path.rfind("/"), path.rfind("\\")) + 1 :]


def suffix(path: str) -> str:
    """In lower case, with its dot."""
    return ntpath.splitext(path)[1].lower()


def is_absolute(path: str) -> bool:
    return path.startswith(("/", "\\\\")) or path[1:3] in (":\\", ":/")


def key(path: str) -> str:
    """Equal for two spellings of one path."""
    return join(path.removeprefix("\\\\?\\")).lower()


def relative(path: str, folder: str) -> str | None:
    """`path` below `folder`, "" for the folder itself, or None if it lies elsewhere."""
    path, folder = join(path), join(folder).rstrip("\\/")
    if path[: len(folder)].lower() == folder.lower() and path[len(folder) : len(folder) + 1] in ("", "\\", "/"):
        return path[len(folder) + 1 :]
    return None


def split_list(value: str) -> list[str]:
    """The folders of a Windows list such as PATH or INCLUDE."""
    return [entry for entry in (part.strip().strip('"') for part in value.split(";")) if entry]
