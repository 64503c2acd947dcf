"""A module was built for another NumPy.

A module compiled against NumPy 1.x cannot run with NumPy 2, and one that uses a newer C API cannot run with an older
NumPy. The signs are "numpy.core.multiarray failed to import", "_ARRAY_API not found" and "numpy.dtype size changed".

What to do: Upgrade or rebuild the module. If it has no release for NumPy 2, install `numpy<2`.
"""

from __future__ import annotations

from buildcheck.analysis.fixes import loading as fixes
from buildcheck.analysis.logs.context import LogContext
from buildcheck.analysis.logs.matching import Cause, Match, log_pattern


@log_pattern(
    r"A module that was compiled using NumPy 1\.x cannot be run in",
    r"numpy\.(?:dtype|ndarray|ufunc) size changed, may indicate binary incompatibility",
    r"numpy\.dtype has the wrong size",
    r"module (?:was )?compiled against (?:NumPy C-)?(A[BP]I) version",
    r"numpy\._?core\.multiarray failed to import",
    r"_ARRAY_API not found",
)
def built_for_another_numpy(match: Match, log: LogContext) -> Cause | None:
    if "size changed" in match.words and match.is_warning:  # A structure that grew is harmless.
        return None
    needs_newer = match.name == "API" or "ndarray" in match.words
    message = "a module was built for " + ("a newer NumPy than" if needs_newer else "another NumPy than")
    remedies = fixes.match_numpy(log.python, needs_newer=needs_newer)
    return Cause("numpy-abi", "numpy", f"{message} the one that is installed", remedies)
