"""Make sure that a report can be written where it was asked for."""

from __future__ import annotations

import os
from collections.abc import Iterable

from buildcheck.core.errors import BuildcheckError


def prepare_output(path: str, inputs: Iterable[str]) -> None:
    """Create its folder, and refuse a file that the command is also to read."""
    if os.path.exists(path) and not os.path.isfile(path):
        raise BuildcheckError(f"{path} cannot be written: it is not a regular file")
    if os.path.isfile(path) and any(os.path.isfile(other) and os.path.samefile(path, other) for other in inputs):
        raise BuildcheckError(f"{path} is an input too, and the report would replace it")
    try:
        os.makedirs(os.path.dirname(os.path.abspath(path)), exist_ok=True)
    except OSError as error:
        raise BuildcheckError(f"{path} cannot be written: {error.strerror}") from error
