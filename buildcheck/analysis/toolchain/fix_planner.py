"""From a broken build to its fixes: use what is installed, else add the smallest thing that is missing."""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property

from buildcheck.analysis.fixes import cuda as cuda_fixes
from buildcheck.analysis.fixes import msvc as msvc_fixes
from buildcheck.analysis.toolchain import compatibility
from buildcheck.analysis.toolchain.plan import Build
from buildcheck.analysis.toolchain.selection import selection_steps
from buildcheck.analysis.toolchain.solver import Toolchain, solve, usable_toolsets
from buildcheck.core.findings import Fix
from buildcheck.core.steps import CallBatch
from buildcheck.core.versions import major, numbers, within
from buildcheck.core.wording import listed
from buildcheck.environment.distributions import Distribution
from buildcheck.environment.facts.cuda import Toolkit
from buildcheck.environment.facts.msvc import Toolset, VisualStudio
from buildcheck.knowledge import cuda as known_cuda
from buildcheck.knowledge import msvc as known_msvc


class FixPlanner:
    def __init__(self, build: Build) -> None:
        self.build = build
        self.installer = build.msvc.installer or msvc_fixes.INSTALLER

    @cached_property
    def solution(self) -> Toolchain | None:
        """With a missing cuDNN set aside, since that has a finding of its own."""
        build = self.build
        return solve(build) or solve(replace(build, requirements=replace(build.requirements, cudnn=False)))

    def select(self) -> list[Fix]:
        """Switch to the best installed combination, if there is one and it is not in use."""
        return self._selecting(self.solution)

    def select_compiler(self) -> list[Fix]:
        """The same, or where CUDA cannot be satisfied, at least a working compiler."""
        return self._selecting(self.solution or solve(replace(self.build, cuda=None)))

    def set_up_compiler(self) -> list[Fix]:
        root = next((install.root for install in self.build.msvc.installs if major(install.version) > 14), "")
        return self.select_compiler() or [msvc_fixes.activate_toolset(root, arch=self.build.arch)]

    def switch_toolkit(self) -> list[Fix]:
        """To a toolkit that is here, even if it has no compiler to go with it yet."""
        usable = (each for each in self.build.cudas.toolkits if not compatibility.why_unfit(self.build, each))
        return self.select() or [cuda_fixes.select_cuda(toolkit.root) for toolkit in usable][:1]

    def fit_pair(self) -> list[Fix]:
        best = self.solution
        if best and best.toolkit and self._accepts(best.toolkit, best.toolset):
            return self.select()
        return [*self.add_fitting_toolset(), *self.add_fitting_cuda(alone=True)] or self.add_fitting_cuda()

    def _selecting(self, toolchain: Toolchain | None) -> list[Fix]:
        steps = selection_steps(self.build, toolchain) if toolchain else []
        if not (toolchain and steps):
            return []
        action = "set this shell up for" if any(isinstance(step, CallBatch) for step in steps) else "point the build at"
        return [Fix(f"{action} {toolchain.label}", tuple(steps))]

    def get_compiler(self) -> list[Fix]:
        """For a machine with no toolset that the build can use."""
        build, wanted = self.build, self._toolset_to_install() or ""
        install = next((each for each in build.msvc.installs if major(each.version) > 14), None)
        if install is None:
            return [msvc_fixes.install_build_tools(wanted, build.arch)]
        repair = msvc_fixes.repair_visual_studio(install.root, installer=self.installer)
        with_sdk = not compatibility.usable_sdks(build)
        add = msvc_fixes.add_compiler(
            install.root, install.version, build.arch, with_sdk=with_sdk, toolset=wanted, installer=self.installer
        )
        begun = [each for each in install.toolsets if each.compiler_for(build.arch) or build.arch in each.libraries]
        is_damaged = any(toolset.lacks(build.arch, build.host) or not install.vcvarsall for toolset in begun)
        return [repair, add] if is_damaged or not install.is_complete else [add]

    def add_toolset(self, toolset: str) -> Fix:
        """Into the install in use if it offers the toolset, else into any that does, else with new Build Tools."""
        build = self.build
        hosts: list[VisualStudio] = [*filter(None, [build.cc.install]), *build.msvc.installs]
        host = next((each for each in hosts if known_msvc.toolset_component(toolset, each.version, build.arch)), None)
        root, version = (host.root, host.version) if host else ("", "")
        fix = msvc_fixes.add_toolset(toolset, root, version, build.arch, installer=self.installer)
        return replace(fix, summary=f"{fix.summary}; buildcheck then shows how to select it")

    def add_fitting_toolset(self) -> list[Fix]:
        wanted = self._toolset_to_install()
        return [self.add_toolset(wanted)] if wanted else []

    def _toolset_to_install(self) -> str | None:
        """One for an installed toolkit, or for the toolkit that would have to be installed."""
        build, allowed = self.build, self.build.requirements.toolset_versions
        candidates = [name for name in known_msvc.INSTALLABLE_TOOLSETS if within(name, allowed)]
        # Adding to an install is less than a new install.
        candidates.sort(
            key=lambda name: not any(known_msvc.toolset_component(name, each.version) for each in build.msvc.installs)
        )
        if not build.cuda:
            return next(iter(candidates), None) if allowed else None
        toolkits = [each for each in build.cudas.toolkits if not compatibility.why_unfit(build, each)]
        toolkits.sort(key=lambda toolkit: build.cuda is not None and toolkit != build.cuda.toolkit)
        fitting = (name for toolkit in toolkits or self._releases() for name in candidates if _suits(toolkit, name))
        return next(fitting, None)

    def _releases(self) -> list[Toolkit]:
        """The CUDA releases that the build could use, as if installed, the most wanted first."""
        build = self.build
        current = build.cuda.toolkit if build.cuda else None
        architectures = compatibility.asked_architectures(build) or compatibility.gpu_architectures(build)

        def preference(release: known_cuda.Release) -> tuple[object, ...]:
            return (
                release.version == build.torch_cuda,
                set(architectures) <= set(release.architectures),
                not compatibility.driver_is_too_old(build, release.version),
                current is not None and major(release.version) == major(current.version),
                bool(release.winget_version),
                numbers(release.version),
            )

        releases = (each for each in known_cuda.RELEASES if not compatibility.why_version_unfit(build, each.version))
        return [Toolkit("", each.version) for each in sorted(releases, key=preference, reverse=True)]

    def add_fitting_cuda(self, *, alone: bool = False) -> list[Fix]:
        """A CUDA for a toolset that is here. Failing that, unless it must do `alone`, a CUDA and a toolset for it."""
        installed = {each.version for each in self.build.cudas.toolkits if not each.lacking}
        releases = [release for release in self._releases() if release.version not in installed]
        toolsets = [toolset for _, toolset in usable_toolsets(self.build)]
        for release in releases:
            if any(self._accepts(release, toolset) for toolset in toolsets):
                return [cuda_fixes.install_cuda(release.version)]
        if alone or not releases:
            return []
        cuda = cuda_fixes.install_cuda(releases[0].version)
        wanted = known_cuda.toolset_for_cuda(releases[0].version, self.build.requirements.toolset_versions)
        if not (toolsets and wanted):
            return [cuda]
        toolset = self.add_toolset(wanted)
        return [cuda.then(toolset)]

    def _accepts(self, toolkit: Toolkit, toolset: Toolset) -> bool:
        return not compatibility.conflicts(self.build, toolkit, toolset.version, toolset.stl)

    def install_cuda_torch(self, cuda: str = "") -> Fix:
        cuda = cuda or (self.build.toolkit.version if self.build.toolkit else "")
        family = {
            package.name: Distribution(package.name, package.version, installer=package.installer)
            for package in self.build.facts.python.packages
            if package.name.startswith("torch")
        }
        torch = family.pop("torch", None)
        return cuda_fixes.install_cuda_torch(cuda, self.build.python, torch, list(family.values()), is_absent=not torch)

    def what_is_missing(self) -> tuple[str, list[Fix]]:
        """Why nothing that is installed will do, and the smallest thing to install."""
        build, requirements = self.build, self.build.requirements
        if not any(usable_toolsets(replace(build, requirements=replace(requirements, toolset_versions=None)))):
            return f"no working MSVC for {build.arch} is installed", self.get_compiler()
        if not any(usable_toolsets(build)):
            return f"no installed toolset is in the range {requirements.toolset_versions}", self.add_fitting_toolset()
        if not compatibility.usable_sdks(build):
            install = build.cc.install or build.msvc.installs[0]
            return "no Windows SDK is installed", [
                msvc_fixes.add_sdk(install.root, install.version, installer=self.installer)
            ]
        reasons = {each.label: compatibility.why_unfit(build, each) for each in build.cudas.toolkits}
        if all(reasons.values()):
            passed_over = "".join(f"; {label}: {reason}" for label, reason in reasons.items())
            return f"no CUDA toolkit that the build can use is installed{passed_over}", self.add_fitting_cuda()
        if self.solution and self.solution.toolkit:
            cuda = self.solution.toolkit
            return f"no complete cuDNN for {cuda.label} is installed", [cuda_fixes.install_cudnn(cuda.version)]
        usable = listed((label for label, reason in reasons.items() if not reason), joiner="or")
        fixes = self.add_fitting_toolset() or self.add_fitting_cuda()
        return f"no installed toolset and {usable} accept each other", fixes


def _suits(toolkit: Toolkit, toolset: str) -> bool:
    """For a toolset that is not installed, whose own limit only the table knows."""
    accepted = compatibility.accepted_compilers(Toolkit("", toolkit.version)) or compatibility.accepted_compilers(
        toolkit
    )
    in_range = accepted is None or accepted[0] <= known_msvc.compiler_number(toolset) <= accepted[1]
    return in_range and numbers(toolkit.version) >= numbers(known_msvc.stl_minimum_cuda(toolset))
