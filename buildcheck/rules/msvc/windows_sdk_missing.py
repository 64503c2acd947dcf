"""The compiler has no Windows SDK.

The C library's headers, such as io.h and stdio.h, come with the Windows SDK and not with the compiler. So do basetsd.h,
kernel32.lib and rc.exe. The SDK is an optional part of the Build Tools, and vcvarsall.bat reports no error when there
is none.

What to do: Add a Windows SDK with the Visual Studio Installer. If the newest is damaged and an older one is whole, pass
that one's version to vcvarsall.bat.
"""

from __future__ import annotations

from buildcheck.analysis.fixes import msvc
from buildcheck.analysis.logs.context import LogContext
from buildcheck.analysis.logs.matching import Cause
from buildcheck.core.findings import Fix
from buildcheck.core.rule import Rule

RULE = Rule(
    follows_from=("vcvars-not-active",),
    is_compiler_setup=True,
    on_machine="settled",
    also_seen_as=("vcvars-not-active", "vcvars-failed"),
)


def no_sdk(file: str, log: LogContext) -> Cause:
    fixes = [msvc.add_sdk(log["root"], log.visual_studio)]
    activation = msvc.activate_toolset(log["root"])
    fixes.append(Fix(f"if one is installed, {activation.summary}", activation.steps))
    return Cause("windows-sdk-missing", "Windows SDK", f"{file} was not found: the compiler has no Windows SDK", fixes)
