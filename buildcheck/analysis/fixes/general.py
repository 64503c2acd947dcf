"""Fixes that only find out more, and the order of fixes that depend on each other."""

from __future__ import annotations

from buildcheck.core.findings import Fix
from buildcheck.core.steps import Run

ASK_THE_MACHINE = Fix("on that machine, have buildcheck find the setting at fault", (Run(("buildcheck", "env")),))


def first_install(fix: Fix) -> Fix:
    return Fix(f"if it is not installed, first {fix.summary}", fix.steps)
