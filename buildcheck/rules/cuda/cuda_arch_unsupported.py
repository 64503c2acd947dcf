"""nvcc cannot compile for a GPU architecture.

nvcc says "Unsupported gpu architecture". A GPU can be too new, as compute capability 8.9 is before CUDA 11.8 and 12.0
is before 12.8, or too old: CUDA 12 starts at 5.0 and CUDA 13 at 7.5.

What to do: Use a toolkit that knows the GPU, or take the architecture out of `TORCH_CUDA_ARCH_LIST` or `CUDAARCHS`.
"""

from buildcheck.core.rule import Rule

RULE = Rule(on_machine="settled", implies=("cuda",), explains_import_failure=True)
