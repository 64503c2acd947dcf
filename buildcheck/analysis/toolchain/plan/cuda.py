"""Whether a build uses CUDA, and which toolkit and cuDNN its backend would pick."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from buildcheck.analysis.toolchain.plan.backend import Backend
from buildcheck.analysis.toolchain.plan.compiler import CompilerChoice
from buildcheck.core import paths
from buildcheck.core.versions import major
from buildcheck.environment.facts import Facts
from buildcheck.environment.facts.cuda import Cuda, Cudnn, Toolkit
from buildcheck.project.requirements import BuildRequirements

INTEGRATION = "Visual Studio's CUDA files"
NVCC_ON_PATH = "the nvcc on PATH"
_HOMES = ("CUDA_HOME", "CUDA_PATH")
_NVCC_ENTRIES = ("CMAKE_CUDA_COMPILER", "CUDA_NVCC_EXECUTABLE")
_OFF = ("0", "off", "false", "no", "n")


@dataclass(frozen=True)
class Pointer:
    """A setting that names a toolkit; `toolkit` is None if there is none at `value`."""

    source: str
    value: str
    toolkit: Toolkit | None


@dataclass(frozen=True)
class CudaChoice:
    # The project builds without CUDA too, and nobody asked for it.
    is_optional: bool
    # What the backend follows; None if it has nothing to follow.
    pointer: Pointer | None
    # CUDA_HOME, CUDA_PATH and the nvcc on PATH, where they are set.
    usual: tuple[Pointer, ...]
    cudnn: Cudnn | None
    # CMake's own CUDA support, through Visual Studio's CUDA files.
    needs_integration: bool

    @property
    def toolkit(self) -> Toolkit | None:
        return self.pointer.toolkit if self.pointer else None


def choose_cuda(
    facts: Facts, requirements: BuildRequirements, backend: Backend, compiler: CompilerChoice
) -> CudaChoice | None:
    use = _use(facts, requirements)
    if not use:
        return None
    cuda, nvcc = facts.cuda or Cuda(), facts.settings.programs.get("nvcc", "")
    home, path = (Pointer(name, facts.variable(name), cuda.toolkit_at(facts.variable(name))) for name in _HOMES)
    on_path = Pointer(NVCC_ON_PATH, nvcc, cuda.toolkit_of_nvcc(nvcc))
    uses_find_module = facts.project is not None and facts.project.cmake_cuda == "FindCUDA"
    needs_integration = backend.uses_msbuild and not uses_find_module
    if backend.name == "torch":
        order = [home, path, on_path, *_first_installed(cuda)]
    elif backend.name == "setuptools":  # It reads none of these itself, and a setup.py may try them in any order.
        order = sorted([home, path, on_path], key=lambda pointer: not pointer.toolkit or bool(pointer.toolkit.lacking))
    elif needs_integration:
        order = [*_of_msbuild(cuda, backend, compiler), path, on_path]
    else:
        named = list(_of_nvcc_settings(facts, cuda, backend, with_variable=not uses_find_module))
        searched = [path, on_path] if uses_find_module else [on_path, path][: 2 if backend.is_cmake else 1]
        order = [*named, *sorted(searched, key=lambda pointer: not pointer.toolkit)]
    pointer = next((pointer for pointer in order if pointer.value), None)
    cudnn = next(iter(cudnns_for(cuda, pointer.toolkit if pointer else None)), None)
    usual = tuple(each for each in (home, path, on_path) if each.value)
    return CudaChoice(use == "optional", pointer, usual, cudnn, needs_integration)


def _use(facts: Facts, requirements: BuildRequirements) -> str:
    if requirements.cuda is False:
        return ""
    if requirements.cuda or requirements.cudnn:
        return "required"
    use = facts.project.cuda if facts.project else ""
    switch = (facts.variable("FORCE_CUDA") or facts.variable("USE_CUDA")).lower()
    if use == "optional" and switch:
        return "required" if switch not in _OFF else "" if facts.variable("USE_CUDA") else use
    return use


def _first_installed(cuda: Cuda) -> list[Pointer]:
    """torch's last resort: the first by name in NVIDIA's usual folder."""
    usual = [toolkit for toolkit in cuda.toolkits if "nvidia gpu computing toolkit" in paths.key(toolkit.root)]
    return [Pointer("NVIDIA's folder", each.root, each) for each in sorted(usual, key=lambda each: each.root.lower())]


def _of_nvcc_settings(facts: Facts, cuda: Cuda, backend: Backend, *, with_variable: bool) -> Iterator[Pointer]:
    settings = [(backend.sources.get(name, ""), backend.options.get(name, "")) for name in _NVCC_ENTRIES]
    for source, value in [*settings, *[("CUDACXX", facts.variable("CUDACXX"))] * with_variable]:
        if paths.is_absolute(bare := value.strip('"')):
            yield Pointer(source, value, cuda.toolkit_of_nvcc(bare))


def _of_msbuild(cuda: Cuda, backend: Backend, compiler: CompilerChoice) -> Iterator[Pointer]:
    def installed(version: str) -> Toolkit | None:
        return next((each for each in cuda.toolkits if (each.version, each.layout) == (version, "installer")), None)

    if named := backend.toolset_fields.get("cuda"):
        toolkit = cuda.toolkit_at(named) if paths.is_absolute(named) else installed(named)
        yield Pointer("CMAKE_GENERATOR_TOOLSET", named, toolkit)
    for version in compiler.install.cuda_integrations[:1] if compiler.install else ():
        yield Pointer(INTEGRATION, f"CUDA {version}", installed(version))


def cudnns_for(cuda: Cuda, toolkit: Toolkit | None) -> list[Cudnn]:
    """Those that could serve a toolkit, in the order that a build would meet them."""

    def owner(cudnn: Cudnn) -> Toolkit | None:
        return cuda.toolkit_at(cudnn.root)

    def fits(cudnn: Cudnn) -> bool:
        home = owner(cudnn)
        built_for = cudnn.cuda_major or (major(home.version) if home else 0)
        return not (toolkit and toolkit.version and built_for) or built_for == major(toolkit.version)

    def is_in_another_toolkit(cudnn: Cudnn) -> bool:
        return cudnn.source == "toolkit" and owner(cudnn) != toolkit

    return sorted(filter(fits, cuda.cudnns), key=is_in_another_toolkit)
