"""vcvarsall.bat fails, or sets up no compiler.

The script can fail in silence, leaving variables out. The causes are a damaged install, a PATH without System32, where
it looks for reg.exe, and an `AutoRun` command in the registry, which runs at the start of every cmd. An uninstalled
conda often leaves one behind.

What to do: Mend PATH or the AutoRun value, or repair the install. `set VSCMD_DEBUG=2` makes the script trace its steps.
"""

from buildcheck.core.rule import Rule

RULE = Rule(
    is_compiler_setup=True,
    on_machine="settled",
    also_seen_as=(
        "msvc-missing",
        "command-line-too-long",
        "toolset-missing",
        "vcvars-not-active",
        "windows-sdk-missing",
    ),
)
