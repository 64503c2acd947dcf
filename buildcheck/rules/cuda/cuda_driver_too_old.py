"""The NVIDIA driver is older than the CUDA runtime needs.

CUDA 11 needs driver 452.39, CUDA 12 needs 527.41 and CUDA 13 needs 580. An older one fails with "CUDA driver version is
insufficient for CUDA runtime version". Compiling needs no driver, so before a build this is a warning.

What to do: Update the driver from NVIDIA, or use an older CUDA.
"""

from buildcheck.core.rule import Rule

RULE = Rule(on_machine="settled", implies=("cuda",), explains_import_failure=True)
