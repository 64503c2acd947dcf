"""Find, among all that is installed, the best combination that can build."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from buildcheck.analysis.toolchain import compatibility
from buildcheck.analysis.toolchain.plan import Build
from buildcheck.analysis.toolchain.plan.cuda import cudnns_for
from buildcheck.core import paths
from buildcheck.core.versions import major, numbers, within
from buildcheck.environment.facts.cuda import Cudnn, Toolkit
from buildcheck.environment.facts.msvc import Sdk, Toolset, VisualStudio
from buildcheck.knowledge.msvc import GENERATOR, generator_major


@dataclass(frozen=True)
class Toolchain:
    install: VisualStudio
    toolset: Toolset
    sdk: Sdk
    toolkit: Toolkit | None = None
    cudnn: Cudnn | None = None

    @property
    def label(self) -> str:
        parts = [f"MSVC {self.toolset.version}", *([self.toolkit.label] if self.toolkit else [])]
        return " with ".join(parts) + (f" and cuDNN {self.cudnn.version}" if self.cudnn else "")


def solve(build: Build) -> Toolchain | None:
    """Only a toolset and a toolkit constrain each other, so the SDK and cuDNN are chosen apart."""
    sdks = compatibility.usable_sdks(build)
    if not sdks:
        return None
    sdk = next((each for each in sdks if build.cc.prompt and each.version == build.cc.prompt.sdk), sdks[0])
    compilers = list(usable_toolsets(build))
    toolchains = [
        Toolchain(install, toolset, sdk, toolkit, cudnn)
        for toolkit, cudnn in (_usable_cudas(build) if build.cuda else [(None, None)])
        for install, toolset in compilers
        if not toolkit
        or all(each.override for each in compatibility.conflicts(build, toolkit, toolset.version, toolset.stl))
    ]
    return max(toolchains, key=lambda toolchain: _preference(build, toolchain), default=None)


def why_unusable(build: Build, install: VisualStudio) -> str:
    """What rules an entire install out, or ""."""
    run = build.msvc.vcvars
    if not install.toolsets:
        return "it has no C++ tools"
    if not install.vcvarsall:
        return "it has no vcvarsall.bat"
    if run and run.script == install.vcvarsall and not (run.worked or run.cured_by or run.failure):
        default = install.toolset(install.default_toolset)
        if default and not default.lacks(build.arch, build.host):
            return "its vcvarsall.bat fails"
    backend = build.backend
    if backend.uses_msbuild and backend.is_fixed(GENERATOR):
        return "" if generator_major(backend.generator) == major(install.version) else "the generator is another's"
    if backend.uses_msbuild and not (build.backend.can_drive(install) or "ninja" in build.facts.settings.programs):
        return "this CMake is too old for it"
    return ""


def usable_toolsets(build: Build) -> Iterator[tuple[VisualStudio, Toolset]]:
    for install in build.msvc.installs:
        for toolset in () if why_unusable(build, install) else install.toolsets:
            if not toolset.lacks(build.arch, build.host) and within(
                toolset.version, build.requirements.toolset_versions
            ):
                yield install, toolset


def _usable_cudas(build: Build) -> Iterator[tuple[Toolkit, Cudnn | None]]:
    for toolkit in build.cudas.toolkits:
        if compatibility.why_unfit(build, toolkit):
            continue
        if not build.requirements.cudnn:
            yield toolkit, None
            continue
        met = cudnns_for(build.cudas, toolkit)
        # One without headers, such as torch's own, cannot be chosen over another.
        complete = (
            each
            for each in met
            if not compatibility.missing_cudnn_dlls(each) and (each.include_folder or each is met[0])
        )
        if cudnn := next(complete, None):
            yield toolkit, cudnn


def _preference(build: Build, toolchain: Toolchain) -> tuple[object, ...]:
    """First what avoids a warning, then what changes least, then what is newest."""
    install, toolset, toolkit = toolchain.install, toolchain.toolset, toolchain.toolkit
    # A developer prompt is the user's choice, even while setuptools ignores it.
    current = build.msvc.shell.compiler if build.ignores_prompt else build.cc.compiler
    is_current = current is not None and any(
        paths.key(each.path) == paths.key(current.path) for each in toolset.compilers
    )
    for_toolkit: tuple[bool, ...] = ()
    if toolkit and build.cuda:
        for_toolkit = (
            not compatibility.conflicts(build, toolkit, toolset.version, toolset.stl),
            not compatibility.unsupported(toolkit, compatibility.asked_architectures(build)),
            not compatibility.unsupported(toolkit, compatibility.gpu_architectures(build)),
            not compatibility.driver_is_too_old(build, toolkit.version),
            toolkit.version == build.torch_cuda,
            toolkit == build.cuda.toolkit,
        )
    return (
        *for_toolkit,
        not build.backend.uses_msbuild or build.backend.can_drive(install),
        is_current,
        install.is_complete,
        not install.is_prerelease,
        install == build.cc.install,
        numbers(toolkit.version) if toolkit else (),
        toolset.version == install.default_toolset,
        numbers(toolset.version),
    )
