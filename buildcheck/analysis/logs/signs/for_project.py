"""On their way to the rule files named above each function."""

from __future__ import annotations

import re
import sys
from typing import TYPE_CHECKING

from buildcheck.analysis.fixes import python
from buildcheck.analysis.fixes.platforms import do_without_windows
from buildcheck.analysis.logs.matching import (
    Cause,
    Match,
    log_failed_build,
    log_pattern,
)
from buildcheck.core.findings import Fix
from buildcheck.core.steps import Snippet
from buildcheck.environment.distributions import canonical_name
from buildcheck.environment.installers import install_command
from buildcheck.knowledge import python_changes, torch
from buildcheck.knowledge.known_cases.prerequisites import BUILD_MODULES
from buildcheck.knowledge.windows_wheels import NOT_FOR_WINDOWS

if TYPE_CHECKING:
    from buildcheck.analysis.logs.context import LogContext
    from buildcheck.analysis.logs.installs import Package


@log_pattern(
    r"Error: No module named '?([\w.]{1,100})",
    r"Error: (?:Py)?([Tt]orch) (?:is not installed|must be installed|is required)",
    r"Error: Unable to pre-compile ops without (torch) installed",
)
def module_absent(match: Match, log: LogContext) -> Cause | None:
    module = torch.NAME if match.name.lower() == torch.NAME else match.name
    name = BUILD_MODULES.get(module, module)
    is_own = log.package and log.package.key == canonical_name(module)
    is_standard = module in sys.stdlib_module_names or module in python_changes.LIBRARY
    is_in_build = match.is_in_build_script or re.search(
        r"build-env-|builds-v|requirements to build|build backend", match.before
    )
    if not (log["isolated"] and is_in_build and name) or "." in module or is_standard or is_own:
        return None
    building = python.build_without_isolation(log.python, log.target)
    # Which build of torch to install is the user's choice, and most have it already.
    install = install_command(log.python, list(dict.fromkeys([name, "setuptools", "wheel"])))
    steps = building.steps if name == torch.NAME else (install, *building.steps)
    fixes = [Fix(f"with {name} installed, {building.summary}", steps)]
    if not log.dependency:
        requires = Snippet(f'[build-system]\nrequires = ["setuptools", "{name}"]')
        fixes.append(Fix("if the project is yours, declare it", (requires,)))
    message = f"the build imports {module}, but ran in an isolated environment that lacks it"
    return Cause("build-isolation", module, message, fixes, source=match.last_frame)


@log_failed_build
def known_to_refuse_windows(package: Package, log: LogContext) -> Cause | None:
    return _not_for_windows(package.name, log)


@log_pattern(
    r"Could not find a version that satisfies the requirement (\w[\w.-]{0,80})",
    r"Distribution `(\w[\w.-]{0,80})==[^`]{1,300}` can't be installed because",
    r"Unable to find installation candidates for (\w[\w.-]{0,80})",
    role="refusal",
)
def published_only_for_other_systems(match: Match, log: LogContext) -> Cause | None:
    return _not_for_windows(match.name, log)


def _not_for_windows(name: str, log: LogContext) -> Cause | None:
    if canonical_name(name) not in NOT_FOR_WINDOWS or log.is_unix:
        return None
    return Cause("windows-unsupported", name, f"{name} is not made for Windows", do_without_windows(name, log.python))
