"""An old compiler meets a newer toolset's C++ headers.

Microsoft's standard library stops with STL1001 when the compiler is older than its headers. The usual cause is
`CUDAHOSTCXX` or `-ccbin` naming an old cl.exe to please CUDA, while INCLUDE still names the default toolset.

What to do: Activate the old toolset as a whole, with `vcvarsall.bat x64 -vcvars_ver=14.NN`, so that compiler and
headers agree. Defining `_ALLOW_COMPILER_AND_STL_VERSION_MISMATCH` silences the check but does not make the pair work.
"""

from buildcheck.core.rule import Rule

RULE = Rule(on_machine="settled", also_seen_as=("cudahostcxx-invalid",))
