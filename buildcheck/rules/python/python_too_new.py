"""The package does not support this Python yet.

With no wheel for a new Python, pip builds from source, and the source uses parts of the C API or the standard library
that this Python has removed. A compiler does not help.

What to do: Upgrade the package, or use a Python for which it publishes wheels.
"""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from buildcheck.analysis.fixes import python
from buildcheck.analysis.logs.matching import (
    Cause,
    Match,
    log_diagnostic,
    log_pattern,
)
from buildcheck.core.findings import Fix
from buildcheck.core.rule import Rule
from buildcheck.environment.installers import install_command
from buildcheck.knowledge import python_changes

if TYPE_CHECKING:
    from buildcheck.analysis.logs.context import LogContext
    from buildcheck.analysis.logs.diagnostics import Diagnostic

RULE = Rule(follows_any_failure=True)


@log_diagnostic
def header_removed(error: Diagnostic, log: LogContext) -> Cause | None:
    since = python_changes.HEADERS.get(error.header_key)
    if not since or not (error.header_key == "longintrepr.h" or log["python"]):
        return None
    return python_too_new(f"it includes {error.missing_header}, which Python {since} took away", since, log, in_c=True)


@log_diagnostic
def outdated_api(error: Diagnostic, log: LogContext) -> Cause | None:
    text = error.bare_symbol or error.text
    if "too few arguments to function call" in text:  # Clang names the function only in the source below.
        text += " " + error.match.after[:300]
    tables = [python_changes.C_NAMES]
    if re.search(python_changes.C_STRUCTURES, text):
        tables.append(python_changes.C_FIELDS)
    for table in tables:
        for pattern, since in table.items():
            if (found := re.search(rf"(?<![A-Za-z0-9])(?:{pattern})(?![A-Za-z0-9_])", text)) and _has_come(since, log):
                return python_too_new(
                    f"it uses {found[0]}, which Python {since} removed or changed", since, log, in_c=True
                )
    if error.code == "C2106" or "lvalue required" in text or "not assignable" in text:
        assigned = re.search(r"\bPy_(?:TYPE|SIZE|REFCNT)\b", error.match.after[:300])
        if assigned and _has_come("3.11", log):
            return python_too_new(f"it assigns to {assigned[0]}(), which Python 3.11 forbade", "3.11", log, in_c=True)
    return None


@log_pattern(r"Error: No module named '?([\w.]{1,100})")
def module_removed(match: Match, log: LogContext) -> Cause | None:
    if not (match.is_in_build_script and (since := python_changes.LIBRARY.get(match.name))):
        return None
    return python_too_new(f"its setup.py imports {match.name}, which went with Python {since}", since, log)


@log_pattern(r"has no attribute '(ImpImporter|SafeConfigParser|readfp|find_module|getargspec)'")
def attribute_removed(match: Match, log: LogContext) -> Cause | None:
    if not (match.is_in_build_script or log["isolated"] or match.name == "ImpImporter"):
        return None
    since = python_changes.LIBRARY[match.name]
    return python_too_new(f"its build uses {match.name}, which Python {since} removed", since, log)


@log_pattern(
    r"is newer than PyO3's maximum supported version \(3\.(\d\d?)\)",
    r"Cannot install on Python version 3\.\d\d?[\w.]{0,8}; only versions >=[\d.]{1,6},<(3\.\d\d?)",
    r"requires a different Python: 3\.(\d\d?)\.\d{1,2} not in '[^'\n]{0,30}<(3\.\d\d?)",
)
def python_refused(match: Match, log: LogContext) -> Cause | None:
    last = match.groups[-1]
    since = last if "." in last else f"3.{int(last) + 1}"
    if len(match.groups) == 2 and int(match.name) < int(since[2:]):
        return None
    return python_too_new(f"it accepts only releases before {since}", since, log)


def python_too_new(what: str, since: str, log: LogContext, *, in_c: bool = False) -> Cause:
    """`since` is the release that made the change."""
    package = log["package"]
    this = f"Python {log.python_release}" if log.python_release else "this Python"
    steps = (install_command(log.python, [package], options=("--upgrade",)),) if package else ()
    fixes = [Fix(f"move to a release of {package or 'the package'} that supports {this}", steps)]
    older = f"3.{int(since[2:]) - 1}" if since.startswith("3.") else ""
    if older:
        fixes.append(Fix(f"use Python {older}", python.install_full_python(older).steps if log["windows"] else ()))
    if older and in_c:
        fixes.append(Fix("if the C file came from Cython, generate it again with a current Cython"))
    return Cause(
        "python-too-new", package or "package", f"{package or 'the package'} is older than {this}: {what}", fixes
    )


def _has_come(since: str, log: LogContext) -> bool:
    return not log["python"] or int(log["python"]) >= int(since[2:] or 0)
