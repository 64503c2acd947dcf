"""Do CUDA, the compiler that nvcc would run, and that compiler's headers accept each other?"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import Literal

from buildcheck.analysis.fixes import cuda as cuda_fixes
from buildcheck.analysis.fixes import msvc as msvc_fixes
from buildcheck.analysis.toolchain import compatibility
from buildcheck.analysis.toolchain.fix_planner import FixPlanner
from buildcheck.analysis.toolchain.plan import Build
from buildcheck.analysis.toolchain.plan.backend import CACHE
from buildcheck.core import paths
from buildcheck.core.findings import Finding, Fix, Severity
from buildcheck.core.versions import major, release
from buildcheck.environment.facts.cuda import HostCompiler, Toolkit
from buildcheck.knowledge.msvc import compiler_number, toolset_of_compiler

_Heeded = Literal["yes", "maybe", "no"]


def check_guards(build: Build, planner: FixPlanner) -> Iterator[Finding]:
    assert build.cuda is not None and build.cuda.toolkit is not None
    toolkit = build.cuda.toolkit
    own = _rejected_pair(build, planner, toolkit, build.cc.toolset, "")
    own_fails = own is not None and own.severity == "error"
    order = ("yes", "maybe", "no")
    settings = sorted(build.cudas.host_compilers, key=lambda each: order.index(_is_heeded(build, toolkit, each)))
    if not settings:
        yield from filter(None, [own])
        return

    setting = settings[0]
    heeded = _is_heeded(build, toolkit, setting)
    named = setting.compiler.toolset if setting.compiler else ""
    fault = _unusable_setting(build, planner, setting) or _rejected_pair(build, planner, toolkit, named, setting.source)
    fault = fault or _other_than_path(build, planner, setting)
    if heeded == "yes":
        yield from filter(None, [fault])
    elif heeded == "maybe":
        # An error only if the build fails whether or not it reads the setting.
        both_fail = own_fails and fault is not None and fault.severity == "error"
        if finding := (fault if both_fail else own or fault):
            note = (
                f"Whether this build reads {setting.source} depends on the project"
                + "; it fails either way" * both_fail
            )
            yield replace(finding, severity="error" if both_fail else "warning", notes=(*finding.notes, note + "."))
    else:
        unread = f"{build.backend.label} does not read {setting.source}"
        unread += " again, once it has a cache" * bool(build.backend.cache and not build.backend.uses_msbuild)
        if own:
            yield replace(own, notes=(*own.notes, unread + "."))
        elif fault and not build.backend.cache:
            yield replace(fault, severity="warning", notes=(*fault.notes, unread + ", but other builds do."))


def _is_heeded(build: Build, toolkit: Toolkit, setting: HostCompiler) -> _Heeded:
    backend = build.backend
    if setting.source.startswith("NVCC_"):
        # MSBuild passes a -ccbin of its own, and NVIDIA does not say when nvcc began to read NVCC_CCBIN.
        is_doubtful = backend.uses_msbuild or major(toolkit.version) < (13 if setting.source == "NVCC_CCBIN" else 12)
        return "maybe" if is_doubtful else "yes"
    if not backend.is_cmake or bool(backend.cache) != (setting.source == CACHE):
        return "no"
    if build.project.cmake_cuda == "FindCUDA" or (backend.generator and not backend.uses_msbuild):
        return "yes"
    return "no" if backend.uses_msbuild and build.project.cmake_cuda == "language" else "maybe"


def _clearing(planner: FixPlanner, setting: HostCompiler) -> list[Fix]:
    if setting.is_alone:
        return planner.select() or [cuda_fixes.clear_host_compiler(setting.source)]
    if setting.source == CACHE and (cache := planner.build.backend.cache):
        return planner.select() or [msvc_fixes.forget_cmake_cache(cache.path)]
    return [Fix(f"take the host compiler out of {setting.source}, so that nvcc uses the build's own")]


def _unusable_setting(build: Build, planner: FixPlanner, setting: HostCompiler) -> Finding | None:
    named, stl, evidence = setting.compiler, build.cc.stl, (f"{setting.source}={setting.value}",)
    if named is None:
        notes = ("It holds a variable that was not set when it was assigned.",) * ("%" in setting.value)
        message = f"{setting.source} names a compiler that does not exist"
        ways = tuple(_clearing(planner, setting))
        return Finding("cudahostcxx-invalid", "error", setting.source, message, evidence, notes, ways)
    if not (stl and compatibility.is_too_old_for(named.toolset, stl)):
        return None
    override = compatibility.stl_override(build)
    ways = (*_clearing(planner, setting), *(() if planner.solution else planner.add_fitting_toolset()))
    last_resort = msvc_fixes.allow_stl_mismatch("CL" in build.facts.settings.option_variables)
    return Finding(
        "stl-compiler-mismatch",
        "warning" if override else "error",
        setting.source,
        f"{setting.source} names MSVC {release(named.toolset)}, but the C++ headers are"
        f" {release(stl.toolset) if stl.toolset else 'a newer toolset'}'s, which need"
        f" {toolset_of_compiler(stl.oldest_compiler)} or newer",
        (*evidence, f"headers: {stl.folder}"),
        (f"{override} switches the check off, which does not make the pair work.",) * bool(override),
        ways if override else (*ways, last_resort),
    )


def _other_than_path(build: Build, planner: FixPlanner, setting: HostCompiler) -> Finding | None:
    """Only a warning: nvcc refuses this when it keeps the caller's environment, and may otherwise set up its own."""
    named, own = setting.compiler, build.cc.compiler
    if not (named and own) or paths.key(named.path) == paths.key(own.path):
        return None
    if build.cc.route != "shell" and named.toolset == own.toolset:
        return None
    message = f"{setting.source} names another compiler than the build's own, which nvcc may refuse"
    evidence = (f"{setting.source}={setting.value}", f"the build's own: {own.path}")
    ways = tuple(_clearing(planner, setting))
    return Finding("cudahostcxx-invalid", "warning", setting.source, message, evidence, fixes=ways)


def _rejected_pair(build: Build, planner: FixPlanner, toolkit: Toolkit, toolset: str, source: str) -> Finding | None:
    conflict = next(iter(compatibility.conflicts(build, toolkit, toolset, build.cc.stl)), None)
    if conflict is None:
        return None
    options, stl = build.facts.settings.option_variables, build.cc.stl
    severity: Severity = "warning" if conflict.override else "error"
    notes = (f"The check is switched off by {conflict.override}, which does not make the pair work.",)
    if conflict.rule == "stl-cuda-mismatch" and stl:
        message = f"the C++ headers of MSVC {release(stl.toolset or toolset)} need CUDA {stl.oldest_cuda} or newer,"
        message += f" and the build would use {toolkit.label}"
        evidence = paths.join(stl.folder, "yvals_core.h") + " stops with STL1002"
        last_resort = msvc_fixes.allow_stl_mismatch("CL" in options)
    else:
        low, high = compatibility.accepted_compilers(toolkit) or (0, 0)
        is_too_old = compiler_number(toolset) < low
        limit = f"from {toolset_of_compiler(low)} on" if is_too_old else f"up to {toolset_of_compiler(high)}"
        accepts = (
            f"accepts MSVC {limit}"
            if compiler_number(toolset) > high > 0 or is_too_old
            else "was released for older MSVC"
        )
        chosen = f"{source} names" if source else "the build would use"
        message = f"{toolkit.label} {accepts}, and {chosen} {release(toolset)}"
        evidence = paths.join(toolkit.root, "include", "crt", "host_config.h")
        if toolkit.accepts:
            evidence += f" accepts _MSC_VER {low} to {high}; this compiler is {compiler_number(toolset)}"
        elif toolkit.accepts is None:
            severity, evidence = "warning", evidence + " could not be read, so the limit is that of the release"
        last_resort = cuda_fixes.allow_unsupported_compiler("NVCC_APPEND_FLAGS" in options)

    best = planner.solution
    if (
        best
        and best.toolkit
        and not compatibility.conflicts(build, best.toolkit, best.toolset.version, best.toolset.stl)
    ):
        ways = planner.select()
    else:
        ways = [*planner.add_fitting_toolset(), *planner.add_fitting_cuda(alone=True)] or planner.add_fitting_cuda()
    # With a second guard behind it, an override would only move the error.
    is_only_guard = sum(not each.override for each in compatibility.conflicts(build, toolkit, toolset, stl)) == 1
    ways += [last_resort] * (is_only_guard and not conflict.override)
    ways = ways or [Fix("use a toolset and a CUDA that accept each other; --verbose shows the pairs")]
    return Finding(
        conflict.rule, severity, toolkit.label, message, (evidence,), notes * bool(conflict.override), tuple(ways)
    )
