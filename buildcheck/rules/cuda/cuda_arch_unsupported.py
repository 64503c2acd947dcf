"""nvcc cannot compile for a GPU architecture.

nvcc says "Unsupported gpu architecture". A GPU can be too new, as compute capability 8.9 is before CUDA 11.8 and 12.0
is before 12.8, or too old: CUDA 12 starts at 5.0 and CUDA 13 at 7.5.

What to do: Use a toolkit that knows the GPU, or take the architecture out of `TORCH_CUDA_ARCH_LIST` or `CUDAARCHS`.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from buildcheck.analysis.fixes import cuda
from buildcheck.analysis.logs.matching import Cause, Match, log_pattern
from buildcheck.analysis.toolchain import compatibility
from buildcheck.analysis.toolchain.hook import build_check
from buildcheck.core.findings import Finding, Fix
from buildcheck.core.rule import Rule
from buildcheck.core.wording import listed
from buildcheck.knowledge.cuda import capability_text, cuda_release, releases_for_architecture
from buildcheck.rules.cuda.stl_cuda_mismatch import pair_names

if TYPE_CHECKING:
    from buildcheck.analysis.logs.context import LogContext
    from buildcheck.analysis.toolchain.fix_planner import FixPlanner
    from buildcheck.analysis.toolchain.plan import Build
    from buildcheck.environment.facts.cuda import Toolkit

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
        Fix(
            "install a build of the package, or of torch, that includes this GPU; the newest GPUs need CUDA 12.8",
            changes=("environment",),
        ),
        Fix(
            "if you built it, add this GPU's compute capability to TORCH_CUDA_ARCH_LIST and build again",
            changes=("shell",),
        ),
    ]
    return Cause("cuda-arch-unsupported", "GPU", "the package was not compiled for this GPU's architecture", fixes)


@build_check("GPU architectures")
def list_is_refused(build: Build, planner: FixPlanner) -> Finding | None:
    variable, asked = compatibility.architecture_variable(build), compatibility.asked_architectures(build)
    is_projects_choice = build.project.sets_architectures
    if compatibility.is_list_malformed(build):
        return Finding(
            "cuda-arch-unsupported",
            "warning" if is_projects_choice else "error",
            variable,
            f"torch cannot read {variable}, which must be written like 8.0;8.6+PTX, with no quotes or commas",
            (f"{variable}={build.facts.variable(variable)}",),
            fixes=tuple(planner.select() or [cuda.set_architecture_list(asked)]),
        )
    if not (build.toolkit and (refused := compatibility.unsupported(build.toolkit, asked))):
        return None
    # In a CMake build, only the project knows whether torch's variable is read.
    is_read = build.backend.uses_torch or (variable == "CUDAARCHS" and not is_projects_choice)
    what = f"{listed(map(capability_text, refused))}, which {variable} asks for"
    return _unsupported(planner, build.toolkit, refused[0], what, is_error=is_read)


@build_check("GPU architectures")
def this_gpu_is_refused(build: Build, planner: FixPlanner) -> Finding | None:
    toolkit, graphics = build.toolkit, build.facts.graphics
    if not (toolkit and graphics) or compatibility.architecture_variable(build):
        return None
    if not (refused := compatibility.unsupported(toolkit, compatibility.gpu_architectures(build))):
        return None
    gpu = next(each.name for each in graphics.gpus or () if each.architecture == refused[0])
    # torch compiles for the GPU that it finds, but lowers a newer one to the newest that it knows.
    is_too_old = refused[0] < min(compatibility.architectures_of(toolkit))
    is_error = build.backend.uses_torch and is_too_old and not build.project.sets_architectures
    what = f"this machine's {gpu} ({capability_text(refused[0])})"
    return _unsupported(planner, toolkit, refused[0], what, is_error=is_error)


def _unsupported(planner: FixPlanner, toolkit: Toolkit, architecture: int, what: str, *, is_error: bool) -> Finding:
    build, better = planner.build, planner.solution.toolkit if planner.solution else None
    supported = compatibility.architectures_of(toolkit)
    has_better = better is not None and not compatibility.unsupported(better, [architecture])
    fixes = (
        planner.select()
        if has_better
        else list(filter(None, [cuda.cuda_for_architecture(architecture, toolkit.version)]))
    )
    if compatibility.architecture_variable(build) and not has_better:
        fixes = [Fix("leave out what this toolkit cannot compile for", fix.steps) for fix in planner.select()] + fixes
    return Finding(
        "cuda-arch-unsupported",
        "error" if is_error else "warning",
        capability_text(architecture),
        f"{toolkit.label} cannot compile for {what}",
        (f"it supports {' '.join(map(capability_text, supported))}",),
        fixes=tuple(fixes or [Fix("choose among the architectures that it supports", changes=("shell",))]),
    )
