"""The installed torch has no CUDA support.

PyPI's torch for Windows is CPU-only. With it, CUDA code fails with "Torch not compiled with CUDA enabled", and the
extension builder says that `CUDA_HOME` is not set even when it is.

What to do: Install a CUDA build from `https://download.pytorch.org/whl/cuXYZ`, of the toolkit's major version.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from buildcheck.analysis.fixes import cuda
from buildcheck.analysis.logs.matching import Cause, Match, log_pattern
from buildcheck.core.findings import Fix
from buildcheck.core.rule import Rule
from buildcheck.environment.distributions import Distribution

if TYPE_CHECKING:
    from buildcheck.analysis.logs.context import LogContext

RULE = Rule(on_machine="settled", backend="torch", implies=("cuda",), explains_import_failure=True)


def torch_in(log: LogContext) -> Distribution | None:
    return Distribution("torch", log["torch"]) if log["torch"] else None


@log_pattern(
    r"Torch not compiled with CUDA enabled",
    r"PyTorch (?:is not linked with support for cuda|was (?:not )?compiled without CUDA)",
    r"Cannot (?:initialize CUDA|get CUDA generator) without ATen_cuda library",
    r"module 'torch\._C' has no attribute '_cuda_\w{1,40}'",
)
def torch_without_cuda(match: Match, log: LogContext) -> Cause:
    fixes = [
        cuda.install_cuda_torch(log["cuda"], log.python, torch_in(log)),
        Fix("if this machine or job has no GPU, skip the code unless torch.cuda.is_available()"),
    ]
    return Cause(
        "torch-cpu-only", "torch", "the code asks for CUDA, and the installed torch is a CPU-only build", fixes
    )
