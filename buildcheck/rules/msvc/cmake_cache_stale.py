"""A build folder remembers another toolchain.

CMake chooses its generator and compilers once, at the first configure, and keeps them in CMakeCache.txt. Later changes
to PATH, `CUDAHOSTCXX`, `CUDACXX` or the developer prompt do not reach that folder, and an update of Visual Studio can
remove the compiler that it names.

What to do: Take CMakeCache.txt out of the way, or configure with `cmake --fresh`.
"""

from buildcheck.core.rule import Rule

RULE = Rule(on_machine="settled")
