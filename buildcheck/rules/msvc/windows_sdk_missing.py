"""The compiler has no Windows SDK.

The C library's headers, such as io.h and stdio.h, come with the Windows SDK and not with the compiler. So do basetsd.h,
kernel32.lib and rc.exe. The SDK is an optional part of the Build Tools, and vcvarsall.bat reports no error when there
is none.

What to do: Add a Windows SDK with the Visual Studio Installer. If the newest is damaged and an older one is whole, pass
that one's version to vcvarsall.bat.
"""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from buildcheck.analysis.fixes import msvc
from buildcheck.analysis.logs.matching import Cause, Match, log_diagnostic, log_pattern
from buildcheck.core import paths
from buildcheck.core.findings import Fix
from buildcheck.core.rule import Rule
from buildcheck.core.steps import Snippet
from buildcheck.knowledge import headers_and_libraries as known_files

if TYPE_CHECKING:
    from buildcheck.analysis.logs.context import LogContext
    from buildcheck.analysis.logs.diagnostics import Diagnostic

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


@log_pattern(
    r"MSB8036\b",
    r"MSB8037\b",
    r"RC1015\b[^\n]{0,80}?(?i:windows|winres)\.h",
    r"Windows SDK (?:was not|not) found",
    r"Could not find an appropriate version of the Windows 10 SDK",
    r"command \"(?:rc /fo|CMAKE_MT-NOTFOUND)",
    r"No CMAKE_RC_COMPILER could be found",
    r"TRK0005[^\n]{0,60}\"(?i:rc|mt)\.exe",
)
def sdk_not_found(match: Match, log: LogContext) -> Cause:
    if version := "MSB" in match.words and re.search(r"\b(?:10\.0\.\d{5}\.\d|8\.1)\b", match.rest_of_message):
        fixes = [
            Fix("aim the project at an SDK that is installed", (Snippet("/p:WindowsTargetPlatformVersion=10.0"),)),
            Fix("if there is none, add one", msvc.add_sdk(log["root"], log.visual_studio).steps),
        ]
        message = f"the project asks for Windows SDK {version[0]}, which is not installed"
        return Cause("windows-sdk-missing", "Windows SDK", message, fixes)
    is_tool = re.search(r"(?i)\brc\b|_RC_|MT-NOT|mt\.exe", match.words)
    return no_sdk("rc.exe or mt.exe" if is_tool else "the SDK's folder", log)


@log_diagnostic
def sdk_file_not_found(error: Diagnostic, log: LogContext) -> Cause | None:
    if error.code == "LNK1158" and (tool := error.file_with("exe")).lower() in ("rc.exe", "mt.exe"):
        return no_sdk(tool, log)
    if error.library_key.endswith(".lib") and error.library_key[:-4] in known_files.SDK_LIBRARIES:
        return no_sdk(paths.name(error.missing_library), log)
    if error.header_key in known_files.SDK_HEADERS and error.is_from_msvc(log):
        return no_sdk(error.missing_header, log)
    return None
