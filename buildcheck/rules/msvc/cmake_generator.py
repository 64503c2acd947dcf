"""CMake cannot use the generator that the build asks for.

A Visual Studio generator needs that very release of Visual Studio, and a CMake that knows it: 3.14 for 2019, 3.21 for
2022 and 4.2 for 2026. With none that it knows, CMake falls back to NMake. Ninja and NMake accept no platform or toolset
option, and need their own program.

What to do: Set `CMAKE_GENERATOR` to the Visual Studio that is installed, upgrade CMake, or use Ninja.
"""

from buildcheck.core.rule import Rule

RULE = Rule(
    follows_from=("msvc-missing", "windows-sdk-missing"),
    follows_any_failure=True,
    is_compiler_setup=True,
    on_machine="settled",
    also_seen_as=(
        "msvc-missing",
        "vcvars-failed",
        "command-line-too-long",
        "toolset-missing",
        "vcvars-not-active",
        "cmake-cache-stale",
    ),
    backend="cmake",
)
