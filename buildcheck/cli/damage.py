"""Tell a bug in buildcheck from a damaged Python or dependency, which is common where buildcheck is needed.

It imports nothing that could itself be the damaged module.
"""

from __future__ import annotations

import sys

_ELSEWHERE = "run buildcheck with another Python, and name this one with --python"


def explain_exception(error: Exception) -> str:
    cause = f"{type(error).__name__}: {error}"
    module = _damaged_module(error).partition(".")[0]
    if not module:
        return f"{cause}. This is a bug in buildcheck; BUILDCHECK_TRACEBACK=1 shows where"
    if module in sys.stdlib_module_names:
        return (
            f"{sys.executable} cannot import {module.lstrip('_')}, a part of Python that buildcheck needs ({cause}). "
            f"If it is conda's, activate its environment. Otherwise repair it, or {_ELSEWHERE}"
        )
    return (
        f"{module}, which buildcheck needs, is missing or damaged in {sys.executable} ({cause}). "
        "Reinstall it with `pip install --force-reinstall`, or use buildcheck.pyz, which needs nothing installed"
    )


def _damaged_module(error: Exception) -> str:
    """The outermost module of another's making that failed to import, or that lacks a name that it should have."""
    traceback = error.__traceback__
    while traceback:
        frame, traceback = traceback.tb_frame, traceback.tb_next
        if frame.f_code.co_name == "<module>" and _is_foreign(name := frame.f_globals.get("__name__", "")):
            return str(name)
    if isinstance(error, ModuleNotFoundError) or (isinstance(error, ImportError) and _is_foreign(error.name or "")):
        return error.name or ""
    if isinstance(error, AttributeError) and isinstance(error.obj, type(sys)) and _is_foreign(error.obj.__name__):
        return error.obj.__name__
    if isinstance(error, SyntaxError):  # A module that does not compile has no frame.
        folders = [folder for folder in sys.path if (error.filename or "").startswith(folder)]
        below = (error.filename or "")[len(max(folders, key=len, default="")) :]
        return below.replace("\\", "/").strip("/").partition("/")[0]
    return ""


def _is_foreign(module: str) -> bool:
    return module.partition(".")[0] not in ("", "buildcheck")
