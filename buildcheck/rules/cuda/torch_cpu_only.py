"""The installed torch has no CUDA support.

PyPI's torch for Windows is CPU-only. With it, CUDA code fails with "Torch not compiled with CUDA enabled", and the
extension builder says that `CUDA_HOME` is not set even when it is.

What to do: Install a CUDA build from `https://download.pytorch.org/whl/cuXYZ`, of the toolkit's major version.
"""

from buildcheck.core.rule import Rule

RULE = Rule(on_machine="settled", backend="torch", implies=("cuda",), explains_import_failure=True)
