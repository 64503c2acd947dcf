"""A file's path passes Windows' limit of 260 characters.

Builds nest their output deeply. Past the limit, tools report a file as missing or impossible to create.
`LongPathsEnabled` lifts it only for programs that opt in, as Python does and many build tools do not.

What to do: Build from a short folder, or map one to a drive letter with `subst`. Switch long paths on as well.
"""

from __future__ import annotations

from buildcheck.analysis.fixes import system
from buildcheck.analysis.logs.matching import Cause
from buildcheck.core import paths
from buildcheck.core.rule import Rule

RULE = Rule(on_machine="confirmed")


def path_too_long(path: str = "") -> Cause:
    what = f"a path of {len(path)} characters, and its folder's," if path and not paths.is_absolute(path) else "a path"
    fixes = [system.use_short_folder(), system.enable_long_paths()]
    return Cause("path-too-long", "MAX_PATH", f"{what} passed Windows' limit of 260 characters", fixes)
