"""Kept until its importers have moved to `checking`."""

from buildcheck.analysis.toolchain.checking import run_checks as run_checks
from buildcheck.analysis.toolchain.checks import others as others
