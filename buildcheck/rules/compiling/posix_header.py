"""A source includes a header that MSVC does not have.

Headers such as `unistd.h`, `pthread.h` and `sys/time.h` belong to POSIX systems, and those under `bits/` are
internals of glibc and libstdc++, which editors like to add by themselves. MSVC has none of them and stops
with error C1083, "Cannot open include file". Nothing that you can install adds them to MSVC.

`buildcheck scan` reports an include that no platform guard excludes. It is an error in a file that is known
to be built on Windows, and for an internal header; elsewhere it is a warning.

What to do: Replace an internal header with the standard one. Put a POSIX header under `#ifndef _WIN32` and use the
Windows equivalent that the finding names, or leave the file out of the Windows build. If the package is not yours, look
for a release that has a Windows wheel, or build it under WSL.
"""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from buildcheck.analysis.fixes.sources import posix_header_fixes
from buildcheck.analysis.logs.matching import (
    Cause,
    log_diagnostic,
)
from buildcheck.core.rule import Rule
from buildcheck.knowledge.portability import header_kind

if TYPE_CHECKING:
    from buildcheck.analysis.logs.context import LogContext
    from buildcheck.analysis.logs.diagnostics import Diagnostic

RULE = Rule(is_per_subject=True)


@log_diagnostic
def header_not_found(error: Diagnostic, log: LogContext) -> Cause | None:
    header, match = error.missing_header, error.match
    kind = header_kind(header)
    is_unix = not log["windows"] and re.search(r"/usr/|/home/|/opt/|/Users/|linux-", match.surroundings)
    if not kind or (is_unix and (kind == "posix" or "/usr/include" in match.lead)):
        return None
    what = "a POSIX header that Windows lacks" if kind == "posix" else "an internal header of GNU's libraries"
    message = f"{error.source_name} includes {header}, {what}"
    return Cause("posix-header", error.header_key, message, posix_header_fixes(header))
