"""The MSVC toolset that was asked for is not installed.

One Visual Studio can hold several toolsets side by side. `-vcvars_ver`, an inherited `VCToolsVersion`, CMake's `-T` and
a project's platform toolset (MSB8020) each ask for one. It may be absent, lack its files, or have no compiler for the
Python's architecture.

What to do: Ask for a toolset that is installed, or add the missing one with the Visual Studio Installer.
"""

from buildcheck.core.rule import Rule

RULE = Rule(is_compiler_setup=True, on_machine="settled", also_seen_as=("msvc-missing",))
