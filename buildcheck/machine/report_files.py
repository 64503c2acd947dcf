"""Make sure that a report can be written where it was asked for, and that it destroys no input there."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from fnmatch import fnmatchcase

from buildcheck.core.errors import BuildcheckError

# A build or an import reads these where buildcheck cannot see it, and no report has such a name.
_INPUT_NAMES = (
    *("*.py", "*.pyx", "*.pxd", "*.c", "*.cc", "*.cpp", "*.cxx", "*.cu", "*.h", "*.hpp", "*.cuh", "*.rs", "*.def"),
    *("*.toml", "*.cfg", "*.cmake", "*.lock", "cmakelists.txt", "meson.build", "requirements*.txt"),
    *("*.pyd", "*.dll", "*.exe", "*.lib", "*.whl", "*.zip", "*.gz"),
)
_Identity = tuple[int, int, int, float]
# For each existing file that a report is to be written to, whether the command has read it.
_was_read: dict[_Identity, bool] = {}


def _identity(status: os.stat_result) -> _Identity:
    """Some network drives give every file the number 0, hence the size and time."""
    return status.st_dev, status.st_ino, status.st_size, status.st_mtime


def note_input(status: os.stat_result) -> None:
    if _was_read and _identity(status) in _was_read:
        _was_read[_identity(status)] = True


@contextmanager
def watching(outputs: Sequence[str], arguments: Iterable[str]) -> Iterator[None]:
    """Refuse an output that is known to be an input, and note which of the others the command goes on to read."""
    try:
        for path in outputs:
            _prepare(path)
        if _was_read:
            given: list[str | int] = [*arguments, 0]  # 0 is standard input.
            for file in given:
                with suppress(OSError, ValueError):
                    note_input(os.stat(file))
        for path in outputs:
            refuse_input(path)
        yield
    finally:
        _was_read.clear()


def refuse_input(path: str) -> None:
    if os.path.isfile(path) and _was_read.get(_identity(os.stat(path))):
        raise BuildcheckError(f"{path} is an input too, so the report is not written there. Choose another file")


def _prepare(path: str) -> None:
    if os.path.isfile(path):
        name = os.path.basename(os.path.realpath(path)).lower()
        _was_read[_identity(os.stat(path))] = any(fnmatchcase(name, pattern) for pattern in _INPUT_NAMES)
    elif os.path.exists(path):
        raise BuildcheckError(f"{path} cannot be written: it is not a regular file")
    try:
        os.makedirs(os.path.dirname(os.path.abspath(path)), exist_ok=True)
    except OSError as error:
        raise BuildcheckError(f"{path} cannot be written: {error.strerror}") from error
