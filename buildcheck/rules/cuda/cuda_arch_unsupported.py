"""nvcc cannot compile for a GPU architecture.

nvcc says "Unsupported gpu architecture". A GPU can be too new, as compute capability 8.9 is before CUDA 11.8 and 12.0
is before 12.8, or too old: CUDA 12 starts at 5.0 and CUDA 13 at 7.5.

What to do: Use a toolkit that knows the GPU, or take the architecture out of `TORCH_CUDA_ARCH_LIST` or `CUDAARCHS`.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from buildcheck.analysis.fixes import cuda
from buildcheck.analysis.logs.matching import Cause, Match, log_pattern
from buildcheck.core.findings import Fix
from buildcheck.core.rule import Rule
from buildcheck.knowledge.cuda import capability_text, cuda_release, releases_for_architecture
from buildcheck.rules.cuda.cuda_msvc_unsupported import pair_names

if TYPE_CHECKING:
    from buildcheck.analysis.logs.context import LogContext

RULE = Rule(on_machine="settled", implies=("cuda",), explains_import_failure=True)


@log_pattern(
    r"Unsupported gpu architecture '(?:compute|sm)_(\d{2,3})",
    r"Value '(?:sm|compute)_(\d{2,3})\w?' is not defined for option 'gpu",
    r"Unknown CUDA arch \((\d\d?\.\d)[^)\n]{0,10}\) or GPU not supported",
    r"Unknown CUDA Architecture Name (\d\d?\.\d)",
    r"invalid value for --gpu-architecture",
)
def architecture_unsupported(match: Match, log: LogContext) -> Cause:
    number = int(match.name.replace(".", "") or 0)
    who = "this torch" if "Unknown" in match.words else pair_names(log)[0]
    known = cuda_release(log["cuda"])
    usable = cuda.common_architectures(known.architectures if known else ())
    listing = cuda.set_architecture_list([each for each in usable if number < 75 or each < number] or [70])
    releases = releases_for_architecture(number)
    if "Unknown" in match.words:
        fixes = [cuda.install_cuda_torch(releases[0] if releases else "", log.python), listing]
    elif number < 75:  # Dropped from newer toolkits.
        fixes = [listing, *filter(None, [cuda.cuda_for_architecture(number, log["cuda"])])]
    else:
        fixes = [*filter(None, [cuda.cuda_for_architecture(number, log["cuda"] or "9.0")]), listing]
    what = f"compute capability {capability_text(number)}" if number else "this GPU"
    notes = [f"CUDA {releases[0]} to {releases[-1]} can."] if releases and "Unknown" not in match.words else []
    return Cause("cuda-arch-unsupported", f"sm_{number}", f"{who} cannot compile for {what}", fixes, notes)


@log_pattern(
    r"no kernel image is available for execution",
    r"CUDA capability (sm_\d{2,3}) is not compatible with the current PyTorch",
)
def no_code_for_gpu(match: Match, log: LogContext) -> Cause | None:
    if match.name and not match.is_warning:  # The warning's first line is above.
        return None
    fixes = [
        Fix("install a build of the package, or of torch, that includes this GPU; the newest GPUs need CUDA 12.8"),
        Fix("if you built it, add this GPU's compute capability to TORCH_CUDA_ARCH_LIST and build again"),
    ]
    return Cause("cuda-arch-unsupported", "GPU", "the package was not compiled for this GPU's architecture", fixes)
