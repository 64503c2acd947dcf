"""A line on a terminal's standard error, for work that has lasted over a second."""

from __future__ import annotations

import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from buildcheck.core.console import printable, write_text

_DELAY_SECONDS = 1.0
_WIDTH = 78
_activity = ""


def working_on(activity: str) -> None:
    """Say what is being done now. Costs one assignment, so call it freely."""
    global _activity
    _activity = activity


@contextmanager
def shown(activity: str) -> Iterator[None]:
    if sys.stderr is None or not sys.stderr.isatty():
        yield
        return
    working_on(activity)
    done = threading.Event()
    painter = threading.Thread(target=_paint_until, args=(done,), daemon=True)
    painter.start()
    try:
        yield
    finally:
        done.set()
        painter.join()


def _paint_until(done: threading.Event) -> None:
    started = time.monotonic()
    if done.wait(_DELAY_SECONDS):
        return
    while not done.is_set():
        line = printable(f"[{time.monotonic() - started:.0f}s] {_activity}")
        write_text("\r" + line[:_WIDTH].ljust(_WIDTH), sys.stderr)
        done.wait(0.2)
    write_text("\r" + " " * _WIDTH + "\r", sys.stderr)
