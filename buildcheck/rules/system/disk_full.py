"""A drive has too little room for the build.

Object files go to the project's drive, and pip and nvcc also fill the temporary folder's. A full drive shows as
LNK1180, C1085 or "No space left on device".

What to do: Free some space, or point `TEMP` and `TMP` at another drive.
"""

from __future__ import annotations

from buildcheck.analysis.fixes import system
from buildcheck.analysis.logs.matching import Cause
from buildcheck.core.rule import Rule

RULE = Rule(on_machine="confirmed")


def disk_full() -> Cause:
    return Cause("disk-full", "disk", "a drive ran out of space", [system.free_disk_space()])
