"""Does the build get a whole CUDA toolkit, and only one?"""

from __future__ import annotations

from collections.abc import Iterator
from fnmatch import fnmatchcase

from buildcheck.analysis.fixes import cuda as fixes
from buildcheck.analysis.fixes.msvc import set_generator
from buildcheck.analysis.toolchain import compatibility
from buildcheck.analysis.toolchain.fix_planner import FixPlanner
from buildcheck.analysis.toolchain.plan import Build
from buildcheck.analysis.toolchain.plan.cuda import INTEGRATION, CudaChoice
from buildcheck.core import paths
from buildcheck.core.findings import Finding, Fix, Severity
from buildcheck.core.versions import major, within
from buildcheck.core.wording import listed
from buildcheck.environment.facts.cuda import Toolkit
from buildcheck.knowledge.cuda import toolkit_dlls


def check_toolkit(build: Build, planner: FixPlanner) -> Iterator[Finding]:
    cuda = build.cuda
    assert cuda is not None
    toolkit = cuda.toolkit
    if toolkit is None or toolkit.lacking:
        yield _leftover_integration(build, planner, cuda) or _no_toolkit(build, planner, cuda)
        return
    for cause in (
        _wrong_architecture,
        _wrong_version,
        _no_integration,
        _disagreement,
        _hidden_libraries,
        _missing_dlls,
    ):
        if finding := cause(build, planner, cuda, toolkit):
            yield finding
            if finding.severity == "error":
                return


def _switching(build: Build, planner: FixPlanner) -> list[Fix]:
    """To a toolkit that is here, even if it has no compiler to go with it yet."""
    usable = (toolkit for toolkit in build.cudas.toolkits if not compatibility.why_unfit(build, toolkit))
    return planner.select() or [fixes.select_cuda(toolkit.root) for toolkit in usable][:1]


def _leftover_integration(build: Build, planner: FixPlanner, cuda: CudaChoice) -> Finding | None:
    install, pointer = build.cc.install, cuda.pointer
    whole = next((each for each in build.cudas.toolkits if not each.lacking), None)
    if not (install and whole and pointer and pointer.source == INTEGRATION) or pointer.toolkit:
        return None
    is_copied = whole.version in install.cuda_integrations or not whole.has_integration
    copy = [] if is_copied else [fixes.copy_integration(whole.root, install.customizations)]
    return Finding(
        "cuda-vs-integration-missing",
        "error",
        whole.label,
        f"CMake would use the MSBuild files of {pointer.value}, and it is {whole.label} that is installed",
        (f"left behind: {pointer.value}.* in {install.customizations}",),
        fixes=(*planner.select(), *copy, Fix("take the leftover files out of that folder")),
    )


def _no_toolkit(build: Build, planner: FixPlanner, cuda: CudaChoice) -> Finding:
    pointer, toolkits = cuda.pointer, build.cudas.toolkits
    partial = cuda.toolkit or next((each for each in toolkits if all(other.lacking for other in toolkits)), None)
    ways, notes = _switching(build, planner), []
    severity: Severity = "error"
    if pointer and not pointer.toolkit and pointer.source != INTEGRATION:
        message = f"{pointer.source} names {pointer.value}, where there is no CUDA toolkit"
        notes += ["The quotes are part of the variable's value."] * ('"' in pointer.value)
        notes += ["It must name the folder above bin."] * (paths.name(pointer.value).lower() == "bin")
    elif partial:
        message = f"{partial.label} in {partial.root} has no {listed(partial.lacking, joiner='or')}"
        if partial.layout == "pip" and major(partial.version) < 13:
            notes.append("NVIDIA's wheels for CUDA 11 and 12 hold no nvcc.exe.")
        elif partial.layout == "installer":
            ways.append(fixes.install_cuda(partial.version, again=True))
        elif (
            partial.version
            and major(partial.version) >= 12
            and not compatibility.why_version_unfit(build, partial.version)
        ):
            ways.append(fixes.complete_packaged_cuda(build.python, partial.layout, partial.version))
    elif toolkits:
        whole = next(each for each in toolkits if not each.lacking)
        message = f"{whole.label} is in {whole.root}, but neither CUDA_PATH nor PATH leads there"
        severity = "warning" if build.backend.name == "setuptools" else "error"  # A setup.py may have its own search.
    else:
        message = "no CUDA toolkit is installed"
    if build.facts.graphics and build.facts.graphics.driver and not toolkits:
        notes.append("The CUDA version that nvidia-smi shows is the driver's, which holds no compiler.")
    ways = ways or planner.add_fitting_cuda() or [fixes.install_cuda()]
    return Finding("cuda-toolkit-missing", severity, "CUDA", message, (), tuple(notes), tuple(ways))


def _wrong_architecture(build: Build, planner: FixPlanner, cuda: CudaChoice, toolkit: Toolkit) -> Finding | None:
    if build.arch in toolkit.targets:
        return None
    message = f"{toolkit.label} has libraries for {listed(toolkit.targets)}, and this Python is {build.arch}"
    ways = _switching(build, planner) or [Fix("build with an x64 Python, and name it with --python")]
    return Finding("arch-mismatch", "error", toolkit.label, message, fixes=tuple(ways))


def _wrong_version(build: Build, planner: FixPlanner, cuda: CudaChoice, toolkit: Toolkit) -> Finding | None:
    allowed, torch = build.requirements.cuda_versions, build.torch_cuda
    if not toolkit.version or (within(toolkit.version, allowed) and torch in ("", toolkit.version)):
        return None
    uses = f"the build would use {toolkit.label}, from {cuda.pointer.source if cuda.pointer else 'PATH'}"
    better = planner.solution.toolkit if planner.solution else None
    ways = planner.select() if better and better != toolkit else []
    if not within(toolkit.version, allowed):
        ways = ways or _switching(build, planner) or planner.add_fitting_cuda() or [fixes.install_cuda()]
        message = f"{uses}, and the project wants {allowed}"
        return Finding("cuda-version-mismatch", "error", toolkit.label, message, fixes=tuple(ways))
    message = f"torch was built for CUDA {torch}, and {uses}"
    if major(torch) == major(toolkit.version):
        note = "torch accepts another minor version with a warning, and such builds mostly work."
        ways = ways or [fixes.install_cuda(torch)]
        return Finding("cuda-version-mismatch", "warning", toolkit.label, message, (), (note,), tuple(ways))
    ways = ways or _switching(build, planner) or planner.add_fitting_cuda() or [fixes.install_cuda(torch)]
    ways.append(planner.install_cuda_torch(toolkit.version))
    return Finding("cuda-version-mismatch", "error", toolkit.label, message, fixes=tuple(ways))


def _no_integration(build: Build, planner: FixPlanner, cuda: CudaChoice, toolkit: Toolkit) -> Finding | None:
    install, named = build.cc.install, build.backend.toolset_fields.get("cuda", "")
    if not (cuda.needs_integration and install and install.toolsets):
        return None
    if toolkit.has_integration if paths.is_absolute(named) else toolkit.version in install.cuda_integrations:
        return None
    if build.backend.cache and "CMAKE_CUDA_COMPILER" in build.backend.options:  # It has worked in this folder.
        return None
    ways = planner.select()
    if toolkit.has_integration and install.customizations:
        ways.append(fixes.copy_integration(toolkit.root, install.customizations))
    elif toolkit.layout == "installer":
        ways.append(Fix(f"run the installer of {toolkit.label} again, with Visual Studio Integration selected"))
    return Finding(
        "cuda-vs-integration-missing",
        "error",
        toolkit.label,
        f"{install.name} lacks the MSBuild files of {toolkit.label}, so CMake will find no CUDA toolset",
        (f"no CUDA {toolkit.version}.props in {install.customizations or install.root}",),
        fixes=tuple(ways or [set_generator("Ninja")]),
    )


def _disagreement(build: Build, planner: FixPlanner, cuda: CudaChoice, toolkit: Toolkit) -> Finding | None:
    others = [each for each in cuda.usual if not each.toolkit or each.toolkit.version != toolkit.version]
    if not (others and cuda.pointer):
        return None
    first = others[0]
    if first.toolkit:
        rule, state = "cuda-version-mismatch", f"{first.source} is {first.toolkit.label}"
    else:
        rule, state = "cuda-toolkit-missing", f"{first.source} names a folder with no toolkit"
    return Finding(
        rule,
        "warning",
        first.source,
        f"the build would use {toolkit.label}, from {cuda.pointer.source}, but {state}",
        tuple(f"{each.source}: {each.value}" for each in cuda.usual),
        ("Tools differ in which of these they follow, so one build can mix two toolkits.",),
        tuple(planner.select() or [fixes.select_cuda(toolkit.root)]),
    )


def _hidden_libraries(build: Build, planner: FixPlanner, cuda: CudaChoice, toolkit: Toolkit) -> Finding | None:
    prompt = build.cc.prompt
    is_elsewhere = paths.name(toolkit.library_folder).lower() == "lib"
    if not (build.backend.name == "torch" and is_elsewhere and prompt and "cudart.lib" in prompt.lacking):
        return None
    message = f"torch looks for cudart.lib in lib\\x64, and {toolkit.label} has it in {toolkit.library_folder}"
    ways = planner.select() or [Fix(f"add {toolkit.library_folder} to LIB")]
    return Finding("cuda-toolkit-missing", "warning", "cudart.lib", message, fixes=tuple(ways))


def _missing_dlls(build: Build, planner: FixPlanner, cuda: CudaChoice, toolkit: Toolkit) -> Finding | None:
    """conda and pip install each library on request, so only NVIDIA's installer is held to the whole set."""
    if toolkit.layout != "installer" or major(toolkit.version) < 9:
        return None
    present = [name.lower() for name in toolkit.dlls]
    expected = toolkit_dlls(toolkit.version)
    missing = [name for name in expected if not any(fnmatchcase(each, name.lower()) for each in present)]
    if not missing:
        return None
    return Finding(
        "cuda-dll-missing",
        "warning",
        missing[0],
        f"{toolkit.label} is installed without {listed(missing, most=12)}",
        (f"looked in {toolkit.dll_folder or paths.parent(toolkit.nvcc)}",),
        ("Code that uses a missing library will fail to link or to load; other code is unaffected.",),
        (fixes.install_cuda(toolkit.version, again=True),),
    )
