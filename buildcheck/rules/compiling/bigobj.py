"""An object file has more sections than the default format holds.

Template-heavy code, such as large pybind11 or Eigen files, passes the limit of 65,279 sections (C1128).

What to do: Compile with `/bigobj`, or with `-Wa,-mbig-obj` for MinGW. It has no cost at run time.
"""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from buildcheck.analysis.fixes.sources import compiler_option
from buildcheck.analysis.logs.matching import (
    Cause,
    Match,
    log_diagnostic,
    log_pattern,
)
from buildcheck.core import paths
from buildcheck.core.findings import Fix
from buildcheck.core.steps import Snippet

if TYPE_CHECKING:
    from buildcheck.analysis.logs.context import LogContext
    from buildcheck.analysis.logs.diagnostics import Diagnostic


@log_diagnostic
def compiler_limit(error: Diagnostic, log: LogContext) -> Cause | None:
    if error.code != "C1128":
        return None
    cause = too_many_sections(error.source.file if error.source else error.match.lead.partition(" :")[0], "/bigobj")
    return replace(cause, fixes=[*cause.fixes, compiler_option("/bigobj")])


@log_pattern(r"too many sections \(\d", r"file too big(?=\n|')", r"File too big")
def assembler_limit(match: Match, log: LogContext) -> Cause:
    return too_many_sections("", "-Wa,-mbig-obj")


def too_many_sections(file: str, flag: str) -> Cause:
    fix = Fix(f"compile with {flag}", (Snippet(f'extra_compile_args=["{flag}"]'),))
    name = paths.name(file) if "." in paths.name(file) else "a file"
    return Cause("bigobj", flag, f"{name} makes more sections than an ordinary object file holds", [fix])
