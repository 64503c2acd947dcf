"""Files or tools for different architectures are mixed.

A process loads DLLs of its own architecture only: x64, x86 or arm64. Any other gives error 193, "%1 is not a valid
Win32 application". In a build the same fault is LNK1112 or LNK4272. The plain Developer Command Prompt targets x86, and
setuptools follows the prompt rather than the interpreter.

What to do: Use the build of the library that matches the Python, and build from a prompt for that architecture, such as
`vcvarsall.bat x64`.
"""

from __future__ import annotations

import re

from buildcheck.analysis.fixes import msvc
from buildcheck.analysis.logs.context import LogContext
from buildcheck.analysis.logs.matching import Cause
from buildcheck.core.findings import Fix
from buildcheck.core.rule import Rule
from buildcheck.core.wording import listed

RULE = Rule(on_machine="confirmed")


def mixed_architectures(detail: str, log: LogContext) -> Cause:
    fixes = [
        msvc.activate_toolset(log["root"]),
        Fix("if Python or the library is the odd one, install its 64-bit build; then remove the build folder"),
    ]
    return Cause("arch-mismatch", "architecture", f"the build mixes architectures: {detail}", fixes)


def mixed_machine_types(text: str, log: LogContext) -> Cause:
    names = dict.fromkeys(re.findall(r"(?<![a-z\\/])(?:x86|x64|arm64(?:ec)?|arm)(?![a-z\\/])", text.lower()))
    return mixed_architectures(listed(names) if len(names) == 2 else "32-bit and 64-bit files", log)
