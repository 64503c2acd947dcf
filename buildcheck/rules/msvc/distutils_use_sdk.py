"""A developer prompt is active, but setuptools is not told to use it.

Without `DISTUTILS_USE_SDK`, setuptools calls the newest Visual Studio's vcvarsall.bat on top of the active prompt,
which can mix two toolsets or overflow PATH. torch's extension builder refuses to run at all, so for that backend this
is an error.

What to do: Set `DISTUTILS_USE_SDK=1` in the developer prompt.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from buildcheck.analysis.fixes import msvc
from buildcheck.analysis.logs.matching import Cause, Match, log_pattern
from buildcheck.core.rule import Rule

if TYPE_CHECKING:
    from buildcheck.analysis.logs.context import LogContext

RULE = Rule(on_machine="settled", backend="torch")


@log_pattern(r"VC environment is activated but DISTUTILS_USE_SDK is not set", role="diagnostic")
def prompt_not_declared(match: Match, log: LogContext) -> Cause:
    """torch raises this UserWarning as an exception."""
    message = "torch refuses to build in a developer prompt unless DISTUTILS_USE_SDK is set"
    return Cause("distutils-use-sdk", "DISTUTILS_USE_SDK", message, [msvc.use_active_prompt()])
