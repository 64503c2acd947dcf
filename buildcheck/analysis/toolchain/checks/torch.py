"""Is the torch that an extension would be built against the right one?"""

from __future__ import annotations

from collections.abc import Iterator

from buildcheck.analysis.fixes.python import build_without_isolation
from buildcheck.analysis.toolchain.fix_planner import FixPlanner
from buildcheck.analysis.toolchain.plan import Build
from buildcheck.core.findings import Finding, Fix
from buildcheck.environment.installers import install_command


def check_torch(build: Build, planner: FixPlanner) -> Iterator[Finding]:
    python, project = build.facts.python, build.project
    torch, toolkit = python.package("torch"), build.cuda.toolkit if build.cuda else None
    cuda = toolkit.version if toolkit else ""
    if torch and build.cuda and python.torch_cuda == "":
        yield Finding(
            "torch-cpu-only",
            "error",
            "torch",
            f"torch {torch.version} is a CPU-only build, so it cannot build CUDA code",
            notes=("It will say that CUDA_HOME is not set, whatever that variable holds.",),
            fixes=(planner.install_cuda_torch(cuda),),
        )
        return
    is_declared = "torch" in project.build_requirements
    without_isolation = build_without_isolation(build.python)
    if torch is None and (build.cuda or not is_declared):
        plain = Fix("install torch", (install_command(build.python, ["torch"]),))
        install = planner.install_cuda_torch(cuda) if build.cuda else plain
        message = "torch is not installed in this Python" + ", and the one that pip fetches is CPU-only" * is_declared
        steps = (*install.steps, *without_isolation.steps * bool(project.build_system))
        yield Finding("build-isolation", "warning", "torch", message, fixes=(Fix(f"{install.summary} first", steps),))
    is_off = any(build.facts.variable(name) for name in ("PIP_NO_BUILD_ISOLATION", "UV_NO_BUILD_ISOLATION"))
    if torch and project.build_system == "torch" and not is_off:
        fetched = "PyPI's torch, which is CPU-only and may be another version," if is_declared else "no torch at all,"
        message = f"`pip install .` would build with {fetched} in place of the installed {torch.version}"
        yield Finding("build-isolation", "warning", "torch", message, fixes=(without_isolation,))
