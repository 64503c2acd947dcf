"""This CUDA does not accept this MSVC.

Each toolkit's host_config.h accepts a range of compilers and otherwise stops with "unsupported Microsoft Visual
Studio version". The message's years mislead: CUDA 11.6 to 12.3 name Visual Studio 2022, yet reject its
toolsets from 14.40 on. buildcheck reads the range from the installed header.

It is a warning when the check is overridden, by `-allow-unsupported-compiler` or an edited header.

What to do: Select a toolset in the range with `-vcvars_ver`, after adding it beside the others if need be, or move to a
CUDA that accepts the compiler. The override may fail to compile or give wrong results.
"""

from buildcheck.core.rule import Rule

RULE = Rule(on_machine="settled", also_seen_as=("stl-cuda-mismatch",), implies=("cuda",), explains_import_failure=True)
