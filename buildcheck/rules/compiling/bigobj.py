"""An object file has more sections than the default format holds.

Template-heavy code, such as large pybind11 or Eigen files, passes the limit of 65,279 sections (C1128).

What to do: Compile with `/bigobj`, or with `-Wa,-mbig-obj` for MinGW. It has no cost at run time.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from buildcheck.analysis.fixes.sources import compile_with
from buildcheck.analysis.logs.matching import (
    Cause,
    Match,
    log_diagnostic,
    log_pattern,
)
from buildcheck.core import paths

if TYPE_CHECKING:
    from buildcheck.analysis.logs.context import LogContext
    from buildcheck.analysis.logs.diagnostics import Diagnostic


_TOO_MANY = "makes more sections than an ordinary object file holds"


@log_diagnostic
def compiler_limit(error: Diagnostic, log: LogContext) -> Cause | None:
    if error.code != "C1128":
        return None
    name = paths.name(error.source.file if error.source else error.match.lead.partition(" :")[0])
    return Cause(
        "bigobj", "/bigobj", f"{name if '.' in name else 'a file'} {_TOO_MANY}", compile_with("/bigobj", log.backend)
    )


@log_pattern(r"too many sections \(\d", r"file too big(?=\n|')", r"File too big")
def assembler_limit(match: Match, log: LogContext) -> Cause:
    return Cause("bigobj", "-Wa,-mbig-obj", f"a file {_TOO_MANY}", compile_with("-Wa,-mbig-obj", log.backend)[:1])
