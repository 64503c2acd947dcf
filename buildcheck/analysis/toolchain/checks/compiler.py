"""Does the build get a whole compiler, for the right architecture? The first fault hides those that follow from it."""

from __future__ import annotations

from collections.abc import Iterator

from buildcheck.analysis.fixes import msvc as fixes
from buildcheck.analysis.toolchain import compatibility
from buildcheck.analysis.toolchain.checks import prompt, vcvars
from buildcheck.analysis.toolchain.fix_planner import FixPlanner
from buildcheck.analysis.toolchain.plan import Build
from buildcheck.analysis.toolchain.plan.compiler import stray_compiler
from buildcheck.core.findings import Finding, Fix
from buildcheck.core.versions import release, within
from buildcheck.core.wording import listed
from buildcheck.knowledge import msvc as known


def why_open(build: Build) -> str:
    """Why there can be no verdict on the compiler, or ""."""
    run = build.msvc.vcvars
    if build.cc.route == "vcvars" and run and run.failure and not run.cured_by:
        return f"{run.script} {run.failure}"
    return ""


def check_compiler(build: Build, planner: FixPlanner) -> Iterator[Finding]:
    causes = (
        _no_compiler,
        prompt.wrong_architecture,
        prompt.not_told_to_use,
        _unseen_by_backend,
        _no_such_toolset,
        vcvars.call_fails,
        prompt.not_active,
        prompt.no_sdk,
        prompt.mixed_toolsets,
        _outside_range,
        prompt.wrong_linker,
        vcvars.vswhere_fails,
    )
    for cause in causes:
        if finding := cause(build, planner):
            yield finding
            if finding.severity == "error" or finding.rule in ("msvc-missing", "vcvars-not-active", "arch-mismatch"):
                return


def _no_compiler(build: Build, planner: FixPlanner) -> Finding | None:
    installs, shell = build.msvc.installs, build.msvc.shell
    has_toolset = any(not toolset.lacks(build.arch, build.host) for each in installs for toolset in each.toolsets)
    if has_toolset or (shell.compiler and shell.stl and not build.msvc.install_holding(shell.compiler.path)):
        return None
    evidence = [
        f"{install.name} ({install.root}): "
        + (
            listed(f"MSVC {each.version} has no {each.lacks(build.arch, build.host)}" for each in install.toolsets)
            or "no C++ tools"
        )
        for install in installs
    ]
    message = f"no Microsoft C++ compiler for {build.arch} is installed"
    if installs:
        message = f"{installs[0].name} is installed, but without a working C++ compiler for {build.arch}"
    stray = (
        "" if build.backend.is_setuptools or build.backend.uses_msbuild or build.cuda else stray_compiler(build.facts)
    )
    if stray:
        notes = (
            f"{build.backend.label} may use {stray} instead, which is not the compiler that Python was built with.",
        )
        return Finding(
            "msvc-missing", "warning", "MSVC", message, tuple(evidence), notes, tuple(planner.get_compiler())
        )
    return Finding("msvc-missing", "error", "MSVC", message, tuple(evidence), fixes=tuple(planner.get_compiler()))


def _unseen_by_backend(build: Build, planner: FixPlanner) -> Finding | None:
    """A compiler is installed, but not where the backend's search ends."""
    cc, msvc = build.cc, build.msvc
    if cc.route == "shell" or (cc.install and cc.install.toolsets and (cc.install.vcvarsall or cc.route == "msbuild")):
        return None
    if cc.install:
        reason = f"it picks {cc.install.name}, which has no {'vcvarsall.bat' if cc.install.toolsets else 'C++ tools'}"
    elif msvc.vswhere_trouble == "absent":
        reason = "it asks vswhere.exe, which is not in the Visual Studio Installer's folder"
    elif any(not install.is_complete for install in msvc.installs):
        reason = "vswhere.exe hides an install that is incomplete or waits for a restart"
    else:
        reason = f"vswhere.exe lists no install with {known.default_tools_component(build.arch)}"
    return Finding(
        "msvc-missing",
        "error"
        if build.backend.is_setuptools or cc.route == "msbuild" or not stray_compiler(build.facts)
        else "warning",
        "MSVC",
        f"{build.backend.label} will not find the compiler that is installed",
        notes=(reason[0].upper() + reason[1:] + "." if reason.startswith("it") else reason + ".",),
        fixes=(*(planner.select_compiler() or _use_shell(build)), *planner.get_compiler()),
    )


def _use_shell(build: Build) -> list[Fix]:
    return [fixes.use_active_prompt()] if build.msvc.shell.compiler and build.msvc.shell.stl else []


def _no_such_toolset(build: Build, planner: FixPlanner) -> Finding | None:
    cc, run = build.cc, build.msvc.vcvars
    if cc.route == "shell" or not cc.install or (cc.route == "vcvars" and run and run.worked):
        return None
    toolset = cc.install.toolset(cc.wanted)
    lacks = toolset.lacks(build.arch, build.host) if toolset else ""
    if cc.compiler and cc.stl and not lacks:
        return None
    if not cc.wanted:
        message = f"{cc.install.name} names no default toolset"
    else:
        asker = f"{cc.wanted_source} asks for" if cc.wanted_source else "the default toolset is"
        state = f"has no {lacks}" if lacks else f"is not installed in {cc.install.name}"
        message = f"{asker} MSVC {cc.wanted}, which {state}"
    family = next((each.first_toolset for each in known.PRODUCTS if each.platform_toolset == cc.wanted), "")
    newest = (name for name in known.INSTALLABLE_TOOLSETS if known.product_of_toolset(name).first_toolset == family)
    wanted = next(newest, release(cc.wanted))
    can_add = cc.wanted_source and not toolset and known.toolset_component(wanted, cc.install.version, build.arch)
    mend = (
        planner.add_toolset(wanted)
        if can_add
        else fixes.repair_visual_studio(cc.install.root, installer=planner.installer)
    )
    return Finding(
        "toolset-missing",
        "error",
        cc.wanted or "MSVC",
        message,
        (f"installed: {listed(each.version for each in cc.install.toolsets)}",),
        fixes=(*planner.select_compiler(), *[mend] * bool(can_add or toolset or not cc.wanted_source)),
    )


def _outside_range(build: Build, planner: FixPlanner) -> Finding | None:
    toolset, allowed = build.cc.toolset, build.requirements.toolset_versions
    if not toolset or within(toolset, allowed):
        return None
    ways = planner.select_compiler() if compatibility.usable_sdks(build) else []
    return Finding(
        "toolset-version-mismatch",
        "error",
        toolset,
        f"the build would use MSVC {toolset}, and the project wants {allowed}",
        fixes=tuple(ways or planner.add_fitting_toolset() or [Fix("install a toolset in that range")]),
    )
