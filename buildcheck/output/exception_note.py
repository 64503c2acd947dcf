"""Add a diagnosis to an import error, from inside the package that met it."""

from __future__ import annotations

import os
import sys
import traceback
from typing import TypeVar

from buildcheck.core import paths

Error = TypeVar("Error", bound=BaseException)
# The tracer sets it, so that the package's handler does not start another diagnosis inside this one.
_TRACING = "BUILDCHECK_TRACING"


def add_diagnosis(error: Error) -> Error:
    """Repeat the failed import in a child process, and append the cause and fix to the error's message.

    Returns the same error, unchanged off Windows or if nothing is found. It never raises.
    """
    # In a frozen application, sys.executable is the application.
    if os.name != "nt" or _TRACING in os.environ or getattr(sys, "frozen", False) or "_buildcheck" in vars(error):
        return error
    vars(error)["_buildcheck"] = True
    try:
        text = _diagnosis(error)
    except Exception:  # The user's own error matters more than ours.
        return error
    if text and isinstance(error, OSError) and error.strerror:
        error.strerror += f"\n\n{text}"
    elif text:
        error.args = (f"{error}\n\n{text}",)
        if isinstance(error, ImportError):
            error.msg = error.args[0]
    return error


def _diagnosis(error: BaseException) -> str:
    from buildcheck.commands.import_ import diagnose_imports
    from buildcheck.core.findings import Report
    from buildcheck.environment.discovery import describe_python
    from buildcheck.machine.live import LiveMachine
    from buildcheck.machine.parent_shell import detect_shell
    from buildcheck.output.formats import render_report
    from buildcheck.output.style import Style

    machine, search_path = LiveMachine(), [os.path.abspath(entry) for entry in sys.path]
    python = describe_python(machine, sys.executable)
    report = diagnose_imports(machine, python, [_failed_module(error, search_path)], search_path=search_path)
    # The same fault is only a warning there if the package's handler goes on without the module.
    causes = report.errors or report.findings[:1]
    return (
        render_report(Report("import", report.target, causes), "text", Style(shell=detect_shell())).rstrip()
        if causes
        else ""
    )


def _failed_module(error: BaseException, search_path: list[str]) -> str:
    """The .pyd that the error names; else the module whose import raised it; else the name that was not found."""
    path = getattr(error, "path", None) or ""
    relatives = filter(None, (paths.relative(path, entry) for entry in search_path if paths.suffix(path) == ".pyd"))
    if relative := min(relatives, key=len, default=""):
        *packages, file = relative.split("\\")
        return ".".join([*packages, file.partition(".")[0]]).removesuffix(".__init__")
    frames = (frame for frame, _ in traceback.walk_tb(error.__traceback__) if frame.f_code.co_name == "<module>")
    names = (str(frame.f_globals.get("__name__")) for frame in frames)
    return next((name for name in names if name != "__main__"), getattr(error, "name", None) or "")
