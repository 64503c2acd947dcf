"""Can nvcc compile for the GPUs that are wanted, and can the driver run the result?"""

from __future__ import annotations

from collections.abc import Iterator

from buildcheck.analysis.fixes import cuda as fixes
from buildcheck.analysis.toolchain import compatibility
from buildcheck.analysis.toolchain.fix_planner import FixPlanner
from buildcheck.analysis.toolchain.plan import Build
from buildcheck.core.findings import Finding, Fix
from buildcheck.core.wording import listed
from buildcheck.environment.facts.cuda import Toolkit
from buildcheck.knowledge.cuda import capability_text, cuda_release


def _toolkit(build: Build) -> Toolkit:
    assert build.cuda is not None and build.cuda.toolkit is not None
    return build.cuda.toolkit


def check_architectures(build: Build, planner: FixPlanner) -> Iterator[Finding]:
    toolkit, variable, graphics = _toolkit(build), compatibility.architecture_variable(build), build.facts.graphics
    is_torch, is_projects_choice = build.backend.name == "torch", build.project.sets_architectures
    if compatibility.is_list_malformed(build):
        asked = compatibility.asked_architectures(build)
        yield Finding(
            "cuda-arch-unsupported",
            "warning" if is_projects_choice else "error",
            variable,
            f"torch cannot read {variable}, which must be written like 8.0;8.6+PTX, with no quotes or commas",
            (f"{variable}={build.facts.variable(variable)}",),
            fixes=tuple(planner.select() or [fixes.set_architecture_list(asked)]),
        )
    elif variable:
        refused = compatibility.unsupported(toolkit, compatibility.asked_architectures(build))
        # In a CMake build, only the project knows whether torch's variable is read.
        is_read = is_torch or (variable == "CUDAARCHS" and not is_projects_choice)
        if refused:
            what = f"{listed(map(capability_text, refused))}, which {variable} asks for"
            yield _unsupported(build, planner, refused[0], what, is_error=is_read)
    elif refused := compatibility.unsupported(toolkit, compatibility.gpu_architectures(build)):
        gpu = next(each.name for each in (graphics and graphics.gpus) or () if each.architecture == refused[0])
        # torch compiles for the GPU that it finds, but lowers a newer one to the newest that it knows.
        is_error = is_torch and not is_projects_choice and refused[0] < min(compatibility.architectures_of(toolkit))
        yield _unsupported(
            build, planner, refused[0], f"this machine's {gpu} ({capability_text(refused[0])})", is_error=is_error
        )
    elif is_torch and graphics and graphics.gpus == ():
        yield Finding(
            "cuda-arch-list-missing",
            "warning" if is_projects_choice else "error",
            "TORCH_CUDA_ARCH_LIST",
            "this machine has no NVIDIA GPU, so torch needs TORCH_CUDA_ARCH_LIST to know what to compile for",
            notes=("The project seems to choose architectures by itself.",) * is_projects_choice,
            fixes=(fixes.set_architecture_list(fixes.common_architectures(compatibility.architectures_of(toolkit))),),
        )


def _unsupported(build: Build, planner: FixPlanner, architecture: int, what: str, *, is_error: bool) -> Finding:
    toolkit, better = _toolkit(build), planner.solution.toolkit if planner.solution else None
    supported = compatibility.architectures_of(toolkit)
    has_better = better is not None and not compatibility.unsupported(better, [architecture])
    ways = (
        planner.select()
        if has_better
        else list(filter(None, [fixes.cuda_for_architecture(architecture, toolkit.version)]))
    )
    if compatibility.architecture_variable(build) and not has_better:
        ways = [Fix("leave out what this toolkit cannot compile for", fix.steps) for fix in planner.select()] + ways
    return Finding(
        "cuda-arch-unsupported",
        "error" if is_error else "warning",
        capability_text(architecture),
        f"{toolkit.label} cannot compile for {what}",
        (f"it supports {' '.join(map(capability_text, supported))}",),
        fixes=tuple(ways or [Fix("choose among the architectures that it supports")]),
    )


def check_driver(build: Build, planner: FixPlanner) -> Iterator[Finding]:
    toolkit, graphics = _toolkit(build), build.facts.graphics
    release = cuda_release(toolkit.version)
    if graphics and release and compatibility.driver_is_too_old(build, toolkit.version):
        better = planner.solution.toolkit if planner.solution else None
        ways = planner.select() if better and not compatibility.driver_is_too_old(build, better.version) else []
        yield Finding(
            "cuda-driver-too-old",
            "warning",
            graphics.driver,
            f"{toolkit.label} needs driver {release.driver} or later to run, and this machine has {graphics.driver}",
            notes=("The build itself needs no driver.",),
            fixes=(*ways, fixes.update_driver(toolkit.version)),
        )
