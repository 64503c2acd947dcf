"""On their way to the rule files named above each function."""

from __future__ import annotations

import re
import sys
from typing import TYPE_CHECKING

from buildcheck.analysis.fixes import python
from buildcheck.analysis.logs.matching import (
    Cause,
    Match,
    log_pattern,
)
from buildcheck.core.findings import Fix
from buildcheck.core.steps import Snippet
from buildcheck.environment.installers import install_command
from buildcheck.knowledge import python_changes

if TYPE_CHECKING:
    from buildcheck.analysis.logs.context import LogContext


_DISTRIBUTIONS = {"Cython": "cython", "pkg_resources": "setuptools<81", "skbuild": "scikit-build", "yaml": "pyyaml"}


# build_isolation.py
@log_pattern(
    r"Error: No module named '?([\w.]{1,100})", r"Error: (?:Py)?([Tt]orch) (?:is not installed|must be installed)"
)
def module_absent(match: Match, log: LogContext) -> Cause | None:
    module = match.name.lower() if match.name == "Torch" else match.name
    top = module.partition(".")[0]
    if module in python_changes.LIBRARY:
        return None
    is_own = top.lower() == log["package"].lower().replace("-", "_")
    if not log["isolated"] or module != top or top in sys.stdlib_module_names or is_own:
        return None
    if not (
        match.is_in_build_script or re.search(r"build-env-|builds-v|requirements to build|build backend", match.before)
    ):
        return None
    name = _DISTRIBUTIONS.get(top, top)
    building = python.build_without_isolation(log.python, log["package"] or ".")
    steps = () if top == "torch" else (install_command(log.python, list(dict.fromkeys([name, "setuptools", "wheel"]))),)
    fixes = [
        Fix(f"with {name} installed, {building.summary}", (*steps, *building.steps)),
        Fix("if the project is yours, declare it", (Snippet(f'[build-system]\nrequires = ["setuptools", "{name}"]'),)),
    ]
    message = f"the build imports {top}, but ran in an isolated environment that lacks it"
    return Cause("build-isolation", top, message, fixes, source=match.last_frame)
