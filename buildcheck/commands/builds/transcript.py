"""Show a build's output as it comes, and keep a copy for the diagnosis."""

from __future__ import annotations

from contextlib import suppress
from typing import BinaryIO, TextIO

from buildcheck.core.console import write_bytes

_LONGEST_HELD = 1 << 20


class Channel:
    """One of the build's streams. The copy takes whole lines, so that two streams cannot cut each other's."""

    def __init__(self, shown_on: TextIO | None, copy: BinaryIO) -> None:
        self._shown_on, self._copy = shown_on, copy
        self._held = bytearray()
        self.has_written = False

    def write(self, data: bytes) -> None:
        write_bytes(data, self._shown_on)
        self.has_written |= bool(data)
        lines, line_break, rest = data.rpartition(b"\n")
        if line_break or len(self._held) > _LONGEST_HELD:
            self._keep(lines + line_break)
        self._held += rest

    def finish(self) -> None:
        """End an unfinished last line, so that the report starts on one of its own."""
        if self._held:
            self.write(b"\n")

    def _keep(self, end: bytes) -> None:
        with suppress(OSError):  # A full disk must not stop the build; the diagnosis gets what fitted.
            self._copy.write(self._held + end)
        self._held.clear()
