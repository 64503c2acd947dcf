"""Fixes for a package that is as it was installed, and fails: installing it again would change nothing."""

from __future__ import annotations

from typing import TYPE_CHECKING

from buildcheck.core import paths
from buildcheck.core.findings import Fix
from buildcheck.environment.installers import install_command

if TYPE_CHECKING:
    from buildcheck.analysis.loader.context import LoadContext
    from buildcheck.environment.distributions import Distribution
    from buildcheck.environment.interpreter import Interpreter


def later_release(python: Interpreter, distribution: Distribution) -> Fix:
    if distribution.is_local:
        return Fix(f"update or rebuild {distribution.name} for what is installed", changes=("environment",))
    step = install_command(python, [distribution.name], like=distribution, upgrade=True)
    return Fix(f"try a later release than {distribution.label}; if there is none, tell its authors", (step,))


def another_build(context: LoadContext, path: str) -> Fix:
    if owner := context.ownership.of(path):
        return later_release(context.python, owner)
    return Fix(f"rebuild or update {paths.name(path)} for the versions that are installed, or tell its authors")
