"""A running process holds a file that the build must replace.

Windows does not let a loaded .pyd or DLL be overwritten or deleted, so the build ends with LNK1104, LNK1168 or "Access
is denied". The holder is usually a Python prompt, a notebook's kernel or an editor's language server.

What to do: Close the process. A loaded file can still be renamed, which also frees its name.
"""

from __future__ import annotations

from buildcheck.analysis.fixes import system
from buildcheck.analysis.logs.matching import Cause
from buildcheck.core import paths
from buildcheck.core.rule import Rule

RULE = Rule(on_machine="confirmed")


def file_locked(path: str) -> Cause:
    name = paths.name(path)
    message = f"{name or 'a file'} cannot be replaced; most likely a running process has it open"
    return Cause("file-locked", name or "file", message, system.release_file(path if paths.is_absolute(path) else ""))
