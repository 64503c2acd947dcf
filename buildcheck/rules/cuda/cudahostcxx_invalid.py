"""nvcc's host compiler is set to something that it cannot use.

`CUDAHOSTCXX`, `NVCC_CCBIN` or `-ccbin` names no file, often because it holds quotes or an unexpanded variable,
or names another cl.exe than the one on PATH, which nvcc refuses.

setuptools and torch's extension builder never read `CUDAHOSTCXX`. CMake's own CUDA support reads it once with
Ninja, and ignores it with a Visual Studio generator. Builds on the older FindCUDA module do use it.

What to do: Clear the setting and choose the toolset with vcvarsall.bat: nvcc then takes the cl.exe on PATH.
"""

from buildcheck.core.rule import Rule

RULE = Rule(is_compiler_setup=True, on_machine="settled", implies=("cuda",))
