"""What CUDA programs and libraries say when they run."""

from __future__ import annotations

import re

from buildcheck.analysis.fixes import cuda
from buildcheck.analysis.fixes.loading import diagnose_import, obtain
from buildcheck.analysis.logs.context import LogContext
from buildcheck.analysis.logs.matching import Cause, Match, log_pattern
from buildcheck.analysis.logs.signs.cuda import torch_in
from buildcheck.core.findings import Fix
from buildcheck.knowledge.dll_owners import owner_of

_DLL = r"['\"]?([\w.-]{1,80}\.dll)"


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


@log_pattern(
    r"CUDA driver version is insufficient for CUDA runtime version",
    r"cudaErrorInsufficientDriver(?=[:)\"]| \()",
    r"The NVIDIA driver on your system is too old",
    r"PTX was compiled with an unsupported toolchain",
    r"CUDA_ERROR_UNSUPPORTED_PTX_VERSION",
)
def driver_too_old(match: Match, log: LogContext) -> Cause:
    found = re.search(r"found version (\d\d?)0(\d)0", match.rest_of_message)
    limit = f", which goes up to CUDA {found[1]}.{found[2]}," if found else ""
    fixes = [cuda.update_driver(log["cuda"]), Fix("use a build of the package for an older CUDA")]
    message = f"the NVIDIA driver{limit} is older than the CUDA runtime needs"
    return Cause("cuda-driver-too-old", "NVIDIA driver", message, fixes, ["CUDA says this too if there is no driver."])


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


@log_pattern(
    r"Could not (?:locate|load (?:dynamic )?library|find) " + _DLL,
    r"Library " + _DLL + " is not found or cannot be loaded",
    r"Unable to load any of \{" + _DLL,
    r"ailed to (?:open|load(?: library)?):? " + _DLL,
    r"Failure finding " + _DLL,
    r"Cannot load symbol (cudnn)\w",
    r"CUDNN_STATUS_SUBLIBRARY_LOADING_FAILED",
    r"which depends on " + _DLL + r"['\"] which is missing",
)
def library_not_loaded(match: Match, log: LogContext) -> Cause | None:
    """A library's own complaint, for the DLLs that it loads while it runs."""
    name = match.name
    owner = owner_of(name)
    if not name.endswith(".dll"):
        message = "one of cuDNN's DLLs cannot be loaded"
        return Cause("cudnn-dll-missing", "cuDNN", message, [cuda.install_cudnn(log["cuda"], python=log.python)])
    if owner is None:
        is_named = "depends on" in match.words
        return Cause("dll-not-found", name, f"{name} is missing", [diagnose_import()]) if is_named else None
    if re.search(r"[Ee]rror code 127\b", match.rest):
        fix = Fix(f"keep one release of {owner.product} on PATH; torch and other packages bring their own")
        return Cause("symbol-missing", name, f"{name} met a DLL of another version, which lacks a function", [fix])
    is_cudnn = owner.kind == "cudnn" or name.lower() == "zlibwapi.dll"
    rule = "cudnn-dll-missing" if is_cudnn else "cuda-dll-missing" if owner.kind == "cuda" else "dll-not-found"
    notes = [f"It comes with {owner.product}."]
    if "cnn_infer64_8" in name:
        notes.append("If the file is there, what is missing is zlibwapi.dll, which it needs from cuDNN 8.3 on.")
    fixes = [Fix("if it is installed, put its folder on PATH"), *obtain(owner, [name], log.python)]
    return Cause(rule, name, f"{name} cannot be loaded", fixes, notes)
