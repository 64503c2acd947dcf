"""Work out the build that would happen: its backend, and the compiler and CUDA which that backend would pick."""

from __future__ import annotations

from dataclasses import dataclass

from buildcheck.analysis.toolchain.plan.backend import Backend, choose_backend
from buildcheck.analysis.toolchain.plan.compiler import CompilerChoice, choose_compiler
from buildcheck.analysis.toolchain.plan.cuda import CudaChoice, choose_cuda
from buildcheck.environment.facts import Facts
from buildcheck.environment.facts.cuda import Cuda
from buildcheck.environment.facts.msvc import Msvc
from buildcheck.environment.interpreter import Interpreter
from buildcheck.project.model import Project
from buildcheck.project.requirements import BuildRequirements


@dataclass(frozen=True)
class Build:
    """`msvc`, `cudas` and `project` stand in empty for a group that was not recorded, so ask `facts` first."""

    facts: Facts
    requirements: BuildRequirements
    backend: Backend
    cc: CompilerChoice
    # None for a build without CUDA.
    cuda: CudaChoice | None

    @property
    def python(self) -> Interpreter:
        return self.facts.python.interpreter

    @property
    def arch(self) -> str:
        return self.python.arch

    @property
    def host(self) -> str:
        return "arm64" if self.arch == "arm64" else self.facts.settings.host_arch

    @property
    def msvc(self) -> Msvc:
        return self.facts.msvc or Msvc()

    @property
    def cudas(self) -> Cuda:
        return self.facts.cuda or Cuda()

    @property
    def project(self) -> Project:
        return self.facts.project or Project("")

    @property
    def torch_cuda(self) -> str:
        """The CUDA version that the build must match, or ""."""
        return (self.facts.python.torch_cuda or "") if self.backend.name == "torch" else ""


def plan_build(facts: Facts, requirements: BuildRequirements) -> Build:
    backend = choose_backend(facts, requirements.backend)
    compiler = choose_compiler(facts, backend)
    return Build(facts, requirements, backend, compiler, choose_cuda(facts, requirements, backend, compiler))
