"""The build mixes CUDA versions.

torch refuses to build an extension with a toolkit of another major version than its own, and warns of another minor
one. With several toolkits installed, `CUDA_HOME`, `CUDA_PATH` and the nvcc on PATH can each name a different one, and
tools differ in which they follow. The toolkit may also lie outside the project's range.

What to do: Point all three at one toolkit, or install the torch that was built for the toolkit.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from buildcheck.analysis.fixes import cuda
from buildcheck.analysis.fixes.general import ASK_THE_MACHINE, first_install
from buildcheck.analysis.logs.matching import Cause, Match, log_pattern
from buildcheck.core import paths
from buildcheck.core.findings import Fix
from buildcheck.core.rule import Rule
from buildcheck.rules.cuda.torch_cpu_only import torch_in

if TYPE_CHECKING:
    from buildcheck.analysis.logs.context import LogContext

RULE = Rule(on_machine="settled", backend="torch", implies=("cuda",), explains_import_failure=True)


@log_pattern(
    r"The detected CUDA version \((\d\d?\.\d)\) mismatches the version that was used to compile PyTorch \((\d\d?\.\d)",
    r"The detected CUDA version \(%s\) mismatches[^\n]{0,200}?'(\d\d?\.\d)', '(\d\d?\.\d)'",
    r"does not match the version used to compile Py[Tt]orch binaries",
    r"were compiled with different CUDA (?:major )?versions",
    r"FindCUDA says CUDA version is",
)
def versions_differ(match: Match, log: LogContext) -> Cause:
    if not match.groups:
        fixes = [Fix("install the toolkit, torch and its companions for one CUDA version"), ASK_THE_MACHINE]
        return Cause("cuda-version-mismatch", "CUDA", "the build mixes CUDA versions", fixes)
    toolkit, torch = match.groups
    fixes = [
        cuda.select_cuda(paths.join(cuda.TOOLKITS_FOLDER, f"v{torch}")),
        first_install(cuda.install_cuda(torch)),
        cuda.install_cuda_torch(toolkit, log.python, torch_in(log)),
    ]
    message = f"the toolkit is CUDA {toolkit}, but torch was built with CUDA {torch}"
    return Cause("cuda-version-mismatch", f"CUDA {toolkit}", message, fixes)
