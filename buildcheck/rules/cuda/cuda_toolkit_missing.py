"""The build finds no CUDA toolkit.

Compiling CUDA code takes nvcc.exe with the runtime's headers and libraries. The graphics driver has none of them,
whatever version nvidia-smi shows, and nor do torch, conda's old `cudatoolkit` package or NVIDIA's wheels for CUDA 11
and 12. `CUDA_HOME` or `CUDA_PATH` may also name a folder that is no toolkit.

What to do: Install the toolkit, of torch's version if the build uses torch, and point `CUDA_PATH` at its top folder.
"""

from __future__ import annotations

from buildcheck.analysis.fixes import cuda
from buildcheck.analysis.fixes.general import first_install
from buildcheck.analysis.logs.context import LogContext
from buildcheck.analysis.logs.matching import Cause
from buildcheck.core import paths
from buildcheck.core.findings import Fix
from buildcheck.core.rule import Rule

RULE = Rule(
    follows_any_failure=True,
    on_machine="settled",
    also_seen_as=("torch-cpu-only",),
    implies=("cuda",),
    explains_import_failure=True,
)


def no_cuda(message: str, log: LogContext) -> Cause:
    fixes = [cuda.install_cuda(log["cuda"])]
    if log["cuda"]:
        selection = cuda.select_cuda(paths.join(cuda.TOOLKITS_FOLDER, f"v{log['cuda']}"))
        fixes = [selection, first_install(fixes[0])]
    else:
        fixes.append(Fix("if it is installed, set CUDA_PATH and CUDA_HOME to its folder, and put its bin on PATH"))
    return Cause("cuda-toolkit-missing", "CUDA", message, fixes)
