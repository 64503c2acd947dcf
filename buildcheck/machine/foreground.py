"""Run the user's own command: its output is passed on as it comes, and an interrupt stops all that it started."""

from __future__ import annotations

import os
import queue
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import IO, TYPE_CHECKING

from buildcheck.machine.processes import process_tree

if TYPE_CHECKING:
    import psutil

Sink = Callable[[bytes], None]

_TICK_SECONDS = 0.1
_CLEAN_UP_SECONDS = 2.0
# A compiler server that outlives the build holds its pipes open, so after the build they are read only this far.
_LINGER_SECONDS = 1.0
_LINGER_BYTES = 16 << 20


def is_executable(path: str) -> bool:
    return os.path.isfile(path) and (sys.platform == "win32" or os.access(path, os.X_OK))


class _Terminated(KeyboardInterrupt):
    """A signal that, unlike Ctrl-C, reached buildcheck alone."""


def run_in_foreground(
    argv: Sequence[str] | str, environment: Mapping[str, str] | None, stdout: Sink | None, stderr: Sink | None
) -> int:
    """The exit status, as a shell would give it.

    Without `stdout`, the program writes straight to buildcheck's. Without `stderr`, both streams go the same way, in
    their true order.
    """
    variables = dict(os.environ if environment is None else environment)
    if stdout:
        variables.setdefault("PYTHONUNBUFFERED", "1")  # Or Python holds its output back when it writes to a pipe.
    streams = (None, subprocess.PIPE if stdout else None, subprocess.PIPE if stderr else subprocess.STDOUT)
    has_terminal = _has_terminal()
    tree = process_tree(argv, variables, None, streams, spare_survivors=True, share_terminal=has_terminal)
    with signals_as_interrupts(), tree as process:
        try:
            _relay(process, [(process.stdout, stdout), (process.stderr, stderr)])
        except KeyboardInterrupt as interrupt:
            _interrupt(process, shares_terminal=has_terminal, is_ctrl_c=not isinstance(interrupt, _Terminated))
            raise
    status = process.returncode
    if sys.platform == "win32":
        return status - (1 << 32) if status >= 1 << 31 else status  # sys.exit takes a signed number.
    return status if status >= 0 else 128 - status


def _has_terminal() -> bool:
    """Whether there is a POSIX controlling terminal. On Windows, a child always shares the console."""
    try:
        os.close(os.open("/dev/tty", os.O_RDONLY))
    except OSError:
        return False
    return sys.platform != "win32"


def _relay(process: subprocess.Popen[bytes], routes: list[tuple[IO[bytes] | None, Sink | None]]) -> None:
    chunks: queue.Queue[tuple[Sink, bytes]] = queue.Queue(64)
    open_pipes = 0
    for pipe, sink in routes:
        if pipe and sink:
            threading.Thread(target=_read, args=(pipe, sink, chunks), daemon=True).start()
            open_pipes += 1
    seconds_left, bytes_left = _LINGER_SECONDS, _LINGER_BYTES
    while open_pipes and seconds_left > 0 and bytes_left > 0:
        has_ended, started = process.poll() is not None, time.monotonic()
        try:
            sink, data = chunks.get(timeout=_TICK_SECONDS)
        except queue.Empty:
            if has_ended:
                seconds_left -= _TICK_SECONDS
            continue
        if has_ended:
            seconds_left, bytes_left = seconds_left - (time.monotonic() - started), bytes_left - len(data)
        if not data:
            open_pipes -= 1
        sink(data)
    while process.poll() is None:  # In short waits, since Ctrl-C does not interrupt one on Windows.
        time.sleep(_TICK_SECONDS / 10)


def _read(pipe: IO[bytes], sink: Sink, chunks: queue.Queue[tuple[Sink, bytes]]) -> None:
    with suppress(OSError), pipe:
        while data := os.read(pipe.fileno(), 1 << 16):
            chunks.put((sink, data))
    chunks.put((sink, b""))


def _interrupt(process: subprocess.Popen[bytes], *, shares_terminal: bool, is_ctrl_c: bool) -> None:
    """Give the build a moment to clean up, as it would have at a terminal. Then end what is left of it."""
    if sys.platform == "win32":  # It shares the console, so it has had the Ctrl-C; its job ends the rest.
        with suppress(subprocess.TimeoutExpired):
            process.wait(_CLEAN_UP_SECONDS)
    else:
        descendants = _descendants(process.pid)
        try:
            with suppress(OSError, subprocess.TimeoutExpired):
                if not shares_terminal:
                    os.killpg(process.pid, signal.SIGINT)
                elif not is_ctrl_c:
                    process.send_signal(signal.SIGINT)
                process.wait(_CLEAN_UP_SECONDS)
        finally:
            for descendant in descendants:
                with suppress(Exception):  # It has ended already.
                    descendant.kill()


def _descendants(pid: int) -> list[psutil.Process]:
    """Ninja, for one, starts each compiler in a process group of its own."""
    try:
        import psutil

        return psutil.Process(pid).children(recursive=True)
    except Exception:  # psutil may be absent or broken here.
        return []


@contextmanager
def signals_as_interrupts() -> Iterator[None]:
    """Or the build would outlive a cancelled CI job or a closed terminal."""

    def terminate(number: int, frame: object) -> None:
        raise _Terminated

    taken = []
    if threading.current_thread() is threading.main_thread():
        numbers = (getattr(signal, name, None) for name in ("SIGTERM", "SIGHUP", "SIGQUIT", "SIGBREAK"))
        taken = [number for number in numbers if number and signal.getsignal(number) == signal.SIG_DFL]
    for number in taken:
        signal.signal(number, terminate)
    try:
        yield
    finally:
        for number in taken:
            signal.signal(number, signal.SIG_DFL)
