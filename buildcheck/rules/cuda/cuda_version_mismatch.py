"""The build mixes CUDA versions.

torch refuses to build an extension with a toolkit of another major version than its own, and warns of another minor
one. With several toolkits installed, `CUDA_HOME`, `CUDA_PATH` and the nvcc on PATH can each name a different one, and
tools differ in which they follow. The toolkit may also lie outside the project's range.

What to do: Point all three at one toolkit, or install the torch that was built for the toolkit.
"""

from buildcheck.core.rule import Rule

RULE = Rule(on_machine="settled", backend="torch", implies=("cuda",), explains_import_failure=True)
