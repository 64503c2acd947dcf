"""torch has no GPU to take the architecture from.

A build machine needs no GPU, but torch's extension builder asks the GPU what to compile for. With none, and no
`TORCH_CUDA_ARCH_LIST`, it fails with "IndexError: list index out of range".

What to do: Set `TORCH_CUDA_ARCH_LIST` to the compute capabilities that the build is for, such as `8.0;8.6;9.0+PTX`.
"""

from buildcheck.core.rule import Rule

RULE = Rule(on_machine="settled", backend="torch", implies=("cuda",), explains_import_failure=True)
