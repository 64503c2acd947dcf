"""The build needs a developer prompt, and this shell is not one.

cl.exe works only with the PATH, INCLUDE and LIB that vcvarsall.bat sets. setuptools calls that script itself, unless
`DISTUTILS_USE_SDK` is set to anything at all, even 0. CMake with Ninja or NMake never calls it. Putting cl.exe's folder
on PATH is not enough, and a .bat file run from PowerShell changes nothing there.

What to do: Call `vcvarsall.bat x64` in cmd, or apply `buildcheck activate` in any shell.
"""

from __future__ import annotations

from buildcheck.analysis.fixes import msvc
from buildcheck.analysis.fixes.general import first_install
from buildcheck.analysis.logs.context import LogContext
from buildcheck.analysis.logs.matching import Cause
from buildcheck.core.rule import Rule

RULE = Rule(
    follows_from=("msvc-missing",),
    is_compiler_setup=True,
    on_machine="settled",
    also_seen_as=("msvc-missing", "vcvars-failed", "command-line-too-long", "toolset-missing", "distutils-use-sdk"),
    backend="ninja",
)


def no_prompt(what: str, log: LogContext) -> Cause:
    fixes = [msvc.activate_toolset(log["root"])]
    fixes += [] if log["root"] else [first_install(msvc.install_build_tools())]
    return Cause("vcvars-not-active", "vcvarsall.bat", f"{what}: the build did not run in a developer prompt", fixes)
