"""The build finds no Microsoft C++ compiler.

setuptools says "Microsoft Visual C++ 14.0 or greater is required". Either no Visual Studio is installed, or one is
installed without its C++ tools, or setuptools cannot see it: it asks vswhere.exe for the newest complete install that
has the default C++ component. The Visual C++ Redistributable holds no compiler.

What to do: Install the Build Tools with the `VCTools` workload and its recommended parts, or add the C++ tools to the
Visual Studio that is there. To use a compiler that setuptools cannot see, call its vcvarsall.bat and set
`DISTUTILS_USE_SDK=1`.
"""

from __future__ import annotations

from buildcheck.analysis.fixes import msvc
from buildcheck.analysis.logs.matching import Cause
from buildcheck.core.rule import Rule

RULE = Rule(
    is_compiler_setup=True,
    on_machine="settled",
    also_seen_as=("vcvars-failed", "command-line-too-long", "toolset-missing", "vcvars-not-active"),
)


def no_compiler(message: str) -> Cause:
    note = "If Visual Studio is installed, it lacks the C++ tools: `buildcheck env` prints the command that adds them."
    return Cause("msvc-missing", "MSVC", message, [msvc.install_build_tools()], [note])
