"""Compile, link and import tiny extension modules with the tools that the build would use."""

from __future__ import annotations

import io
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from buildcheck.analysis.fixes.msvc import repair_visual_studio
from buildcheck.analysis.logs.diagnosis import diagnose_stream
from buildcheck.analysis.toolchain.plan import Build
from buildcheck.core import paths
from buildcheck.core.findings import Check, Finding, Fix, Report, Section, Severity
from buildcheck.core.progress import working_on
from buildcheck.core.versions import major
from buildcheck.core.wording import listed, shortened
from buildcheck.environment.gather.vcvars import call_vcvarsall
from buildcheck.knowledge.msvc import vcvars_argument
from buildcheck.machine.base import Machine, Outcome
from buildcheck.machine.environment import Environment
from buildcheck.machine.probes import probe_path
from buildcheck.machine.text import decode

_STAGE_SECONDS = 180
# Their advice is about a project's own code, which a trial has none of.
_NOT_CAUSES = ("compile-error", "test-failed", "unrecognized-failure")
_SOURCES = {"C": "trial_c.c", "C++": "trial_cpp.cpp", "CUDA": "trial_cuda.cu"}


class _Stage(NamedTuple):
    name: str
    argv: list[str]
    # The file that it must make; "" for the import, which must print the answer.
    product: str = ""


def with_trial(machine: Machine, build: Build, report: Report) -> Report:
    """The trial stops at its first failure, since the later modules would fail for the same cause."""
    if reason := _why_not(build, report):
        return replace(report, checks=(*report.checks, Check("trial", "skipped", reason, essential=True)))
    environment = _environment(machine, build)
    has_nvcc = build.cuda is not None and build.cuda.toolkit is not None and not build.cuda.toolkit.lacking
    findings: list[Finding] = []
    checks: list[Check] = []
    with machine.scratch_folder() as folder:
        for language in ("C", "C++", *["CUDA"] * has_nvcc):
            name = f"{language} trial"
            if findings:
                checks.append(Check(name, "skipped", "an earlier one failed"))
            elif failure := _first_failure(machine, build, environment, language, folder):
                findings.append(_diagnosis(machine, build, language, *failure))
                checks.append(Check(name, "failed", f"at the {failure[0].name} stage"))
            else:
                checks.append(Check(name, "passed", "compiled, linked and imported"))
    passed = [check.name.removesuffix(" trial") for check in checks if check.status == "passed"]
    lines = [f"compiled, linked and imported a module in {listed(passed)}"] * bool(passed)
    lines += [f"the {check.name} failed {check.detail}" for check in checks if check.status == "failed"]
    sections = (*report.sections, Section("Trial", tuple(lines)))
    return replace(report, findings=(*findings, *report.findings), checks=(*report.checks, *checks), sections=sections)


def _why_not(build: Build, report: Report) -> str:
    if report.errors:
        return "it would fail for the cause above"
    if build.cc.route == "other":
        return f"it is for MSVC, and the build uses {build.cc.other}"
    if not (report.complete and build.cc.compiler):
        return "there is no compiler to try"
    if build.requirements.debug and not (build.python.debug or build.facts.python.debug_executable):
        return "there is no python_d.exe to import a debug module"
    return ""


def _environment(machine: Machine, build: Build) -> Environment:
    """MSBuild is not run: its toolset is tried through vcvarsall.bat."""
    cc, run, own = build.cc, build.msvc.vcvars, machine.environment
    if cc.route == "vcvars" and run:
        return own.changed(call_vcvarsall(machine, run.script, run.arguments.split(), own).changes)
    if cc.route == "msbuild" and cc.install and cc.compiler:
        toolset = [f"-vcvars_ver={cc.toolset}"] * (major(cc.install.version) > 14)
        arguments = [vcvars_argument(cc.compiler.host, build.arch), *toolset]
        return own.changed(call_vcvarsall(machine, cc.install.vcvarsall, arguments, own).changes)
    return own


def _first_failure(
    machine: Machine, build: Build, environment: Environment, language: str, folder: str
) -> tuple[_Stage, Outcome] | None:
    for stage in _stages(machine, build, environment, language, folder):
        working_on(f"the {language} trial: {stage.name}")
        outcome = machine.run(stage.argv, timeout=_STAGE_SECONDS, environment=environment, cwd=folder)
        made = machine.is_file(paths.join(folder, stage.product)) if stage.product else b"answer 42" in outcome.stdout
        if outcome.status != 0 or not made:
            return stage, outcome
    return None


def _stages(machine: Machine, build: Build, environment: Environment, language: str, folder: str) -> Iterator[_Stage]:
    """With setuptools' options."""
    python, facts, compiler = build.python, build.facts.python, build.cc.compiler
    assert compiler is not None
    is_debug = build.requirements.debug or python.debug
    source = probe_path(_SOURCES[language])
    module = _SOURCES[language].partition(".")[0]
    obj, pyd = f"{module}.obj", f"{module}{'_d' * is_debug}.pyd"
    runtime = "/MDd" if is_debug else "/MD"
    # A Python built from source keeps pyconfig.h apart from its other headers.
    common = [f"-I{each}" for each in (facts.include_folder, paths.join(facts.include_folder, "..", "PC"))]
    common += ["-DPy_GIL_DISABLED=1"] * python.free_threaded
    libraries = [f"/LIBPATH:{facts.library_folder}"]
    toolkit = build.cuda.toolkit if build.cuda and language == "CUDA" else None
    if toolkit:
        options = ["-Xcompiler", runtime, "-Xcompiler", "/EHsc", *["--use-local-env"] * (major(toolkit.version) >= 10)]
        yield _Stage("compile", [toolkit.nvcc, "-c", source, "-o", obj, *common, *options], obj)
        libraries += [f"/LIBPATH:{toolkit.library_folder}", "cudart.lib"]
    else:
        options = ["/nologo", "/W3", runtime, "/Od" if is_debug else "/O2", *["/EHsc"] * (language == "C++")]
        yield _Stage("compile", [compiler.path, *options, *common, "/c", source, f"/Fo{obj}"], obj)
    beside = paths.join(paths.parent(compiler.path), "link.exe")
    linker = beside if build.backend.is_cmake else machine.which("link.exe", environment) or beside
    manifest = ["/MANIFEST:EMBED,ID=2", "/MANIFESTUAC:NO"]
    yield _Stage("link", [linker, "/nologo", "/DLL", "/INCREMENTAL:NO", *manifest, *libraries, obj, f"/OUT:{pyd}"], pyd)
    dll_folders = [toolkit.dll_folder] if toolkit and toolkit.dll_folder else []
    interpreter = facts.debug_executable if is_debug and not python.debug else python.executable
    yield _Stage("import", [interpreter, "-S", "-B", probe_path("trial_import.py"), folder, module, *dll_folders])


def _diagnosis(machine: Machine, build: Build, language: str, stage: _Stage, outcome: Outcome) -> Finding:
    output = decode(outcome.stdout + b"\n" + outcome.stderr, machine.console_encoding)
    tool, headline = paths.name(stage.argv[0]), f"a tiny {language} extension fails at the {stage.name} stage"
    is_optional = language == "CUDA" and build.cuda is not None and build.cuda.is_optional
    severity: Severity = "warning" if is_optional or outcome.timed_out else "error"
    causes = diagnose_stream(f"the {language} trial", io.BytesIO(output.encode()), python=build.python)
    if cause := next((each for each in causes if each.severity == "error" and each.rule not in _NOT_CAUSES), None):
        return replace(cause, severity=severity, message=f"{headline}: {cause.message}", locations=())
    status = outcome.status or 0
    if outcome.status == 0:
        ending = f"reported success but made no {stage.product}" if stage.product else "gave a wrong answer"
    else:
        ending = outcome.failure or f"exited with status {status if 0 < status < 256 else hex(status & 0xFFFFFFFF)}"
    lines = [shortened(line.strip()) for line in output.splitlines() if line.strip()]
    errors = [line for line in lines if "error" in line.lower()][:4] or lines[-4:]
    install = build.cc.install
    fixes = (
        Fix("look for a virus scanner that blocks new programs, and for stray options in the CL and LINK variables"),
        repair_visual_studio(install.root if install else ""),
    )
    return Finding("trial-failed", severity, language, f"{headline}: {tool} {ending}", tuple(errors), fixes=fixes)
