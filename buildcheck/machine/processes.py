"""Run programs so that none can hang buildcheck, open a dialog or outlive it."""

from __future__ import annotations

import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import IO

from buildcheck.machine.base import Outcome

# Of more output than this, the end is kept. A program that writes a flood is stopped.
MAX_OUTPUT_BYTES = 16 << 20
_FLOOD_BYTES = 1 << 30
_Stream = int | IO[bytes] | None


@contextmanager
def process_tree(
    argv: Sequence[str] | str,
    environment: Mapping[str, str] | None,
    cwd: str | None,
    streams: tuple[_Stream, _Stream, _Stream],
    *,
    spare_survivors: bool = False,
    share_terminal: bool = False,
) -> Iterator[subprocess.Popen[bytes]]:
    """Start a program; on the way out, end it and everything that it started.

    `spare_survivors` leaves running what a program that ended by itself left behind, such as a compiler server.
    `share_terminal` keeps it in this process group, outside of which it could not ask for a password. Off Windows,
    its children are then the caller's to end.
    """
    stdin, stdout, stderr = streams
    variables = None if environment is None else dict(environment)
    finished = False
    if sys.platform == "win32":
        from buildcheck.machine.job import CREATE_SUSPENDED, Job

        job = Job()
        try:
            process = subprocess.Popen(
                argv, stdin=stdin, stdout=stdout, stderr=stderr, env=variables, cwd=cwd, creationflags=CREATE_SUSPENDED
            )
        except BaseException:
            job.close(kill=True)
            raise
        try:
            job.adopt(process.pid)
            yield process
            finished = process.poll() is not None
        finally:
            job.close(kill=not (finished and spare_survivors))
            _reap(process)
    else:
        process = subprocess.Popen(
            argv,
            stdin=stdin,
            stdout=stdout,
            stderr=stderr,
            env=variables,
            cwd=cwd,
            start_new_session=not share_terminal,
        )
        try:
            yield process
            finished = process.poll() is not None
        finally:
            if not (share_terminal or (finished and spare_survivors)):
                with suppress(OSError):
                    os.killpg(process.pid, signal.SIGKILL)
            _reap(process)


def _reap(process: subprocess.Popen[bytes]) -> None:
    with suppress(OSError, subprocess.TimeoutExpired):
        process.kill()
        process.wait(5)


def run_captured(
    argv: Sequence[str] | str, timeout: float, environment: Mapping[str, str] | None, cwd: str | None
) -> Outcome:
    if sys.platform == "win32" and cwd is None:
        # Stops cmd from taking a tool from the user's folder. Elsewhere it would do harm: VsDevCmd.bat changes to
        # the installer's folder to run a bare vswhere.exe.
        environment = {**(os.environ if environment is None else environment)}
        environment.setdefault("NODEFAULTCURRENTDIRECTORYINEXEPATH", "1")
    try:
        # Files, not pipes: a grandchild that inherits a pipe would hold it open.
        with tempfile.TemporaryFile() as stdout, tempfile.TemporaryFile() as stderr:
            with process_tree(argv, environment, cwd, (subprocess.DEVNULL, stdout, stderr)) as process:
                failure = _wait(process, timeout, (stdout, stderr))
            status = None if failure else process.returncode
            return Outcome(status, _tail(stdout), _tail(stderr), failure, timed_out=bool(failure))
    except (OSError, ValueError) as error:
        return Outcome(None, failure=f"could not start ({getattr(error, 'strerror', None) or error})")


def _wait(process: subprocess.Popen[bytes], timeout: float, outputs: Sequence[IO[bytes]]) -> str:
    deadline = time.monotonic() + timeout
    while (remaining := deadline - time.monotonic()) > 0:
        with suppress(subprocess.TimeoutExpired):
            process.wait(min(remaining, 0.2))  # In short waits, since Ctrl-C does not interrupt one on Windows.
            return ""
        if any(os.fstat(output.fileno()).st_size > _FLOOD_BYTES for output in outputs):
            return "wrote over 1 GB of output and was stopped"
    return f"did not finish within {timeout:g} seconds"


def _tail(file: IO[bytes]) -> bytes:
    file.seek(max(0, file.seek(0, os.SEEK_END) - MAX_OUTPUT_BYTES))
    return file.read(MAX_OUTPUT_BYTES)
