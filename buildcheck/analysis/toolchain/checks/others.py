"""Checks on their way to the files of arch-mismatch, debug-crt and build-isolation."""

from __future__ import annotations

from buildcheck.analysis.fixes import python
from buildcheck.analysis.toolchain.fix_planner import FixPlanner
from buildcheck.analysis.toolchain.hook import build_check
from buildcheck.analysis.toolchain.plan import Build
from buildcheck.core.findings import Finding, Fix
from buildcheck.core.wording import listed
from buildcheck.environment.installers import install_command
from buildcheck.knowledge import torch as known_torch


@build_check("compiler")
def build_targets_another_architecture(build: Build, planner: FixPlanner) -> Finding | None:
    cc = build.cc
    said = [(cc.target, f"{cc.target_source} says {cc.target}")]
    if cc.route == "shell" and cc.compiler and cc.prompt and cc.stl:
        said.append((cc.compiler.target, f"the compiler is {cc.compiler.path}"))
        said.append((cc.prompt.libraries, f"LIB says {cc.prompt.libraries}"))
    target, evidence = next((pair for pair in said if pair[0] not in ("", build.arch)), ("", ""))
    if not (target and build.has_msvc) or (target == "arm64" and build.facts.variable("SETUPTOOLS_EXT_SUFFIX")):
        return None
    notes = []
    if target == "arm64":
        notes.append("That is right only for a cross-build, which needs an arm64 Python's libraries.")
    elif target == "x86" and cc.route != "msbuild":
        notes.append("The plain Developer Command Prompt targets x86.")
    return Finding(
        "arch-mismatch",
        "warning" if target == "arm64" else "error",
        target,
        f"{build.backend.label} would build for {target}, and this Python is {build.arch}",
        (evidence,),
        notes=tuple(notes),
        fixes=tuple(planner.set_up_compiler()),
    )


@build_check("CUDA toolkit")
def toolkit_is_for_another_architecture(build: Build, planner: FixPlanner) -> Finding | None:
    toolkit = build.toolkit
    if toolkit is None or build.arch in toolkit.targets:
        return None
    message = f"{toolkit.label} has libraries for {listed(toolkit.targets)}, and this Python is {build.arch}"
    fixes = planner.switch_toolkit() or [Fix("build with an x64 Python, and name it with --python")]
    return Finding("arch-mismatch", "error", toolkit.label, message, fixes=tuple(fixes))


@build_check("debug build")
def debug_python_lacks_its_runtime(build: Build, planner: FixPlanner) -> Finding | None:
    if not build.requirements.debug:
        message = f"this is a debug Python, and a release build would link {build.import_library(debug=False)}"
        fix = Fix("build in debug mode (setup.py build_ext --debug), and check with --debug")
        return Finding("debug-crt", "warning", "python_d.exe", message, fixes=(fix,))
    if build.python.debug and build.facts.system and not build.facts.system.has_debug_runtime:
        message = "ucrtbased.dll, the debug C runtime, is not in System32, so a debug module may not load"
        summary = "install a Windows SDK with the Visual Studio Installer, which brings it"
        fix = Fix(summary, changes=("system",), needs_administrator=True)
        return Finding("debug-crt", "warning", "ucrtbased.dll", message, fixes=(fix,))
    return None


@build_check("torch")
def isolated_build_lacks_torch(build: Build, planner: FixPlanner) -> Finding | None:
    project, is_declared = build.project, known_torch.NAME in build.project.build_requirements
    without_isolation = python.build_without_isolation(build.python)
    if build.torch is None and (build.cuda or not is_declared):
        plain = Fix("install torch", (install_command(build.python, [known_torch.NAME]),))
        install = planner.install_cuda_torch() if build.cuda else plain
        message = "torch is not installed in this Python"
        if is_declared:
            message += ", and the one that pip fetches is CPU-only"
        fix = install.then(without_isolation, f"{install.summary} first") if project.build_system else install
        return Finding("build-isolation", "warning", "torch", message, fixes=(fix,))
    is_off = any(build.facts.variable(name) for name in ("PIP_NO_BUILD_ISOLATION", "UV_NO_BUILD_ISOLATION"))
    if build.torch and project.build_system == "torch" and not (is_off or build.torch_lacks_cuda):
        fetched = "PyPI's torch, which is CPU-only and may be another version," if is_declared else "no torch at all,"
        message = f"`pip install .` would build with {fetched} in place of the installed {build.torch.version}"
        return Finding("build-isolation", "warning", "torch", message, fixes=(without_isolation,))
    return None
