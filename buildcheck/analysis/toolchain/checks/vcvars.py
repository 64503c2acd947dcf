"""What went wrong when vcvarsall.bat or vswhere.exe was run the way a backend runs it."""

from __future__ import annotations

from buildcheck.analysis.fixes import msvc as fixes
from buildcheck.analysis.toolchain.checks.system import path_too_long
from buildcheck.analysis.toolchain.fix_planner import FixPlanner
from buildcheck.analysis.toolchain.plan import Build
from buildcheck.core.findings import Finding, Fix, Severity
from buildcheck.core.steps import PrependPath, SetVariable
from buildcheck.environment.search_path import CMD_LINE_LIMIT, system_folders_missing


def call_fails(build: Build, planner: FixPlanner) -> Finding | None:
    run, install = build.msvc.vcvars, build.cc.install
    if build.cc.route != "vcvars" or not (run and install) or (run.worked and not run.cured_by):
        return None
    # A setup.py that runs CMake may never call the script.
    is_certain = not build.backend.is_scripted
    has_sdk = run.prompt is not None and "windows.h" not in run.prompt.lacking
    severity: Severity = "error" if is_certain and not (run.worked and has_sdk) else "warning"
    if run.cured_by == "short-path" or (build.facts.settings.path_length > CMD_LINE_LIMIT - 500 and not run.cured_by):
        return path_too_long(build, severity, "so vcvarsall.bat fails")
    ways = planner.select_compiler()
    if run.cured_by == "autorun":
        key = build.facts.system.autorun_key if build.facts.system else ""
        message = "vcvarsall.bat fails, because of the AutoRun command that every cmd runs first"
        ways = [fixes.remove_autorun(key) if key else fixes.remove_autorun(), *ways]
    elif run.cured_by == "system-path":
        message = "vcvarsall.bat fails, because System32 is not on PATH"
        ways = [Fix("put it back", tuple(map(PrependPath, system_folders_missing(build.facts.settings))))]
    elif run.cured_by == "toolset-variable":
        message = f"vcvarsall.bat fails, because {build.cc.wanted_source} asks for MSVC {build.cc.wanted}"
        ways = ways or [Fix("clear it", (SetVariable("VCToolsVersion", ""), SetVariable("VCVARS_USER_VERSION", "")))]
    else:
        is_silent = run.prompt is not None and not (run.status or run.complaints)
        trouble = "reports no error, but sets up no compiler" if is_silent else "fails"
        message = f"the vcvarsall.bat of {install.name} {trouble}"
        ways.append(fixes.repair_visual_studio(install.root, installer=planner.installer))
    ending = f"exit status {run.status}" if run.status is not None else "cmd stopped inside it"
    evidence = (f'"{run.script}" {run.arguments} ({ending})', *run.complaints)
    return Finding("vcvars-failed", severity, "vcvarsall.bat", message, evidence, fixes=tuple(ways))


def vswhere_fails(build: Build, planner: FixPlanner) -> Finding | None:
    trouble, install = build.msvc.vswhere_trouble, build.cc.install
    if build.cc.route != "vcvars" or trouble in ("", "absent") or install is None:
        return None
    return Finding(
        "msvc-missing",
        "warning",
        "vswhere.exe",
        f"{build.backend.label} may not find the compiler, because vswhere.exe {trouble}",
        fixes=(
            fixes.activate_toolset(install.root, arch=build.arch),
            Fix("update the Visual Studio Installer, which owns vswhere.exe, by starting it"),
        ),
    )
