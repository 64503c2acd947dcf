"""The package does not support this Python yet.

With no wheel for a new Python, pip builds from source, and the source uses parts of the C API or the standard library
that this Python has removed. A compiler does not help.

What to do: Upgrade the package, or use a Python for which it publishes wheels.
"""

from __future__ import annotations

from buildcheck.analysis.fixes import python
from buildcheck.analysis.logs.context import LogContext
from buildcheck.analysis.logs.matching import Cause
from buildcheck.core.findings import Fix
from buildcheck.core.rule import Rule
from buildcheck.environment.installers import install_command

RULE = Rule(follows_any_failure=True)


def python_too_new(what: str, since: str, log: LogContext, *, in_c: bool = False) -> Cause:
    """`since` is the release that made the change."""
    package = log["package"]
    this = f"Python {log.python_release}" if log.python_release else "this Python"
    steps = (install_command(log.python, [package], options=("--upgrade",)),) if package else ()
    fixes = [Fix(f"move to a release of {package or 'the package'} that supports {this}", steps)]
    older = f"3.{int(since[2:]) - 1}" if since.startswith("3.") else ""
    if older:
        fixes.append(Fix(f"use Python {older}", python.install_full_python(older).steps if log["windows"] else ()))
        fixes += [Fix("if the C file came from Cython, generate it again with a current Cython")] * in_c
    return Cause(
        "python-too-new", package or "package", f"{package or 'the package'} is older than {this}: {what}", fixes
    )
