"""This MSVC's C++ headers do not accept this CUDA.

Microsoft's standard library stops with STL1002 under an nvcc that is too old for it: toolsets from 14.41 need CUDA
12.4, and 14.51 needs 13.2. buildcheck reads the limit from the installed yvals_core.h. nvcc's
`-allow-unsupported-compiler` does not lift it.

What to do: Select an older toolset with `-vcvars_ver`, or install a newer CUDA.
"""

from buildcheck.core.rule import Rule

RULE = Rule(on_machine="settled", also_seen_as=("cuda-msvc-unsupported",), implies=("cuda",))
