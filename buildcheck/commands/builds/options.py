"""What the user asked of `run`."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

from buildcheck.commands.inspect import InspectOptions
from buildcheck.project.requirements import BuildRequirements


@dataclass(frozen=True)
class RunOptions:
    requirements: BuildRequirements = field(default_factory=BuildRequirements)
    inspect: InspectOptions = field(default_factory=InspectOptions)
    artifacts: Sequence[str] = ()
    ignore: Sequence[str] = ()
    keep_going: bool = False
    activate: bool = False
    # Whether standard output is kept for the report.
    keeps_stdout: bool = False
