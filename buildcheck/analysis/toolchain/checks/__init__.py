"""Judge a planned build. Every check is a pure function of the facts, and gives one finding for one cause."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import replace

from buildcheck.analysis.root_causes import root_causes
from buildcheck.analysis.toolchain.checks import cmake, compiler, cudnn, gpu, guards, python, system, toolkit, torch
from buildcheck.analysis.toolchain.fix_planner import FixPlanner
from buildcheck.analysis.toolchain.hook import BUILD_CHECKS, NotChecked
from buildcheck.analysis.toolchain.plan import Build
from buildcheck.core.findings import Check, Finding, outcome_of

_Judge = Callable[[Build, FixPlanner], Iterable[Finding]]


def run_checks(build: Build) -> tuple[list[Finding], list[Check]]:
    """The findings, root causes first, and what became of each check."""
    facts, planner = build.facts, FixPlanner(build)
    findings: list[Finding] = []
    checks: list[Check] = []

    def run(name: str, judge: _Judge, skip: str = "", *, essential: bool = False, is_cuda: bool = False) -> bool:
        if skip:
            checks.append(Check(name, "skipped", skip, essential))
            return False
        found = list(judge(build, planner))
        if is_cuda and build.cuda and build.cuda.is_optional:
            found = list(map(_as_optional, found))
        findings.extend(found)
        checks.append(outcome_of(name, found))
        return checks[-1].status == "passed"

    def unrecorded(group: str) -> str:
        return "" if getattr(facts, group) else facts.unknown.get(group, "not recorded")

    for topic in dict.fromkeys(each.topic for each in BUILD_CHECKS.entries()):
        wanted = [each for each in BUILD_CHECKS.entries() if each.topic == topic and (not each.when or each.when(build))]
        results = [result for each in wanted for result in each.function(build, planner)]
        found = root_causes(each for each in results if isinstance(each, Finding))
        gaps = [Check(topic, "skipped", *each) for each in results if isinstance(each, NotChecked)]
        findings += found
        if found or (wanted and not gaps):
            checks.append(outcome_of(topic, found))
        checks += gaps

    generator_works = not build.backend.is_cmake or run("CMake", cmake.check_cmake)
    if build.cc.route == "other":
        run("compiler", compiler.check_compiler, f"the build uses {build.cc.other}, which is not MSVC")
    elif not generator_works:
        run("compiler", compiler.check_compiler, "CMake would stop first")
    else:
        run("compiler", compiler.check_compiler, unrecorded("msvc") or compiler.why_open(build), essential=True)
    run("Python", python.check_python)
    if build.requirements.debug or build.python.debug:
        run("debug build", python.check_debug)
    if build.backend.name == "torch":
        run("torch", torch.check_torch, is_cuda=True)
    has_torch = not any(finding.rule == "torch-cpu-only" for finding in findings)

    if build.cuda and (has_torch or not build.cuda.is_optional):
        is_essential = not build.cuda.is_optional
        run("CUDA toolkit", toolkit.check_toolkit, unrecorded("cuda"), essential=is_essential, is_cuda=True)
        chosen = build.cuda.toolkit
        no_toolkit = "" if chosen and not chosen.lacking and has_torch else "the build would not reach nvcc"
        no_pair = no_toolkit or ("" if build.cc.toolset else "the compiler's version is not known")
        run("CUDA and MSVC", guards.check_guards, no_pair, is_cuda=True)
        run("GPU architectures", gpu.check_architectures, no_toolkit, is_cuda=True)
        no_driver = unrecorded("graphics") or ("" if facts.graphics and facts.graphics.driver else "none was found")
        run("NVIDIA driver", gpu.check_driver, no_toolkit or no_driver)
        if build.requirements.cudnn:
            run("cuDNN", cudnn.check_cudnn, unrecorded("cuda"), essential=True)

    if not any(finding.rule == "command-line-too-long" for finding in findings):
        run("PATH", system.check_path)
    if not any(finding.rule == "vcvars-failed" for finding in findings):
        run("cmd's AutoRun", system.check_autorun, unrecorded("system"))
    run("long paths", system.check_long_paths, unrecorded("project"))
    run("memory", system.check_memory, "" if facts.system and facts.system.memory_mb else "not known")
    run("disk space", system.check_disk, "" if facts.system and facts.system.free_mb else "not known")
    run("locked files", system.check_held_files, unrecorded("project"))
    return findings, checks


def _as_optional(finding: Finding) -> Finding:
    if finding.severity != "error":
        return finding
    note = "This project seems to build without CUDA too. --cuda makes this an error, and --no-cuda skips the check."
    return replace(finding, severity="warning", notes=(*finding.notes, note))
