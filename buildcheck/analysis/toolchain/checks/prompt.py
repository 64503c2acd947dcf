"""Faults in the environment that the compiler runs in: the user's developer prompt, or the one a backend makes."""

from __future__ import annotations

from dataclasses import replace

from buildcheck.analysis.fixes import msvc as fixes
from buildcheck.analysis.toolchain import compatibility
from buildcheck.analysis.toolchain.fix_planner import FixPlanner
from buildcheck.analysis.toolchain.plan import Build, plan_build
from buildcheck.analysis.toolchain.plan.compiler import stray_compiler
from buildcheck.analysis.toolchain.selection import SDK_FILES
from buildcheck.core import paths
from buildcheck.core.findings import Finding, Fix
from buildcheck.core.versions import major
from buildcheck.core.wording import listed
from buildcheck.knowledge.msvc import toolset_of_compiler


def _selecting(build: Build, planner: FixPlanner) -> list[Fix]:
    root = next((install.root for install in build.msvc.installs if major(install.version) > 14), "")
    return planner.select_compiler() or [fixes.activate_toolset(root, arch=build.arch)]


def wrong_architecture(build: Build, planner: FixPlanner) -> Finding | None:
    cc = build.cc
    signs = [(cc.target, cc.target_source)]
    if cc.route == "shell" and cc.compiler and cc.prompt and cc.stl:
        signs += [(cc.compiler.target, cc.compiler.path), (cc.prompt.libraries, "LIB")]
    target, source = next(((arch, source) for arch, source in signs if arch not in ("", build.arch)), ("", ""))
    if not target or (target == "arm64" and build.facts.variable("SETUPTOOLS_EXT_SUFFIX")):
        return None
    notes = {
        "x86": ("The plain Developer Command Prompt targets x86.",) * (cc.route != "msbuild"),
        "arm64": ("That is right only for a cross-build, which needs an arm64 Python's libraries.",),
    }.get(target, ())
    return Finding(
        "arch-mismatch",
        "warning" if target == "arm64" else "error",
        target,
        f"{build.backend.label} would build for {target}, and this Python is {build.arch}",
        (f"{source} says {target}" if source != (cc.compiler and cc.compiler.path) else f"the compiler is {source}",),
        notes,
        tuple(_selecting(build, planner)),
    )


def not_told_to_use(build: Build, planner: FixPlanner) -> Finding | None:
    facts, run = build.facts, build.msvc.vcvars
    if not (build.backend.is_setuptools and build.cc.route == "vcvars" and facts.variable("VSCMD_ARG_TGT_ARCH")):
        return None
    shell, is_error = build.msvc.shell.compiler, True
    if build.backend.name == "torch":
        outcome = "torch's extension builder refuses to run"
    elif shell and not build.cc.install:
        outcome = "setuptools searches by itself, and finds no compiler"
    elif shell and run and not run.worked and run.cured_by == "toolset-variable":
        outcome = "setuptools calls another Visual Studio's vcvarsall.bat, which fails"
    elif shell:
        is_error, chosen = False, build.cc.toolset
        uses = f", and uses MSVC {chosen} in place of {shell.toolset}" if chosen not in ("", shell.toolset) else ""
        outcome = f"setuptools calls vcvarsall.bat again{uses}"
    else:
        return None
    return Finding(
        "distutils-use-sdk",
        "error" if is_error else "warning",
        "DISTUTILS_USE_SDK",
        f"this is a developer prompt without DISTUTILS_USE_SDK, so {outcome}",
        fixes=(_keeping_prompt(build),),
    )


def _keeping_prompt(build: Build) -> Fix:
    """The user chose this prompt, so it is judged as if it were in use, and kept unless it cannot do the build."""
    use, facts = fixes.use_active_prompt(), build.facts
    settings = replace(facts.settings, variables={**facts.settings.variables, "DISTUTILS_USE_SDK": "1"})
    told = plan_build(replace(facts, settings=settings), build.requirements)
    is_portable = told.cc.compiler and not told.cc.install
    for fix in [] if is_portable else FixPlanner(told).select_compiler():
        return replace(fix, steps=tuple(dict.fromkeys((*fix.steps, *use.steps))))
    return use


def not_active(build: Build, planner: FixPlanner) -> Finding | None:
    cc, backend, prompt = build.cc, build.backend, build.cc.prompt
    if cc.route != "shell" or prompt is None or (cc.compiler and cc.stl and "msvcrt.lib" not in prompt.lacking):
        return None
    if not cc.compiler:
        fault = "cl.exe is not on PATH"
    else:
        fault = "LIB lacks the compiler's libraries" if cc.stl else "INCLUDE lacks the compiler's headers"
    ways, notes, is_certain = _selecting(build, planner), [], not backend.is_scripted
    if not compatibility.usable_sdks(build):
        return no_sdk(build, planner, SDK_FILES)
    if backend.is_setuptools:
        value = build.facts.variable("DISTUTILS_USE_SDK")
        message = f"DISTUTILS_USE_SDK tells {backend.label} to use this shell's compiler, but {fault}"
        notes += [f"Any value counts as set, even {value}."] * (value != "1")
        run = build.msvc.vcvars
        ways += [fixes.let_setuptools_choose()] * bool(run and run.worked and not build.cuda)
    else:
        message = f"{backend.label} needs a developer prompt, and in this shell {fault}"
        if (stray := stray_compiler(build.facts)) and not cc.compiler:
            notes.append(f"It would use {stray}, which is not the compiler that Python was built with.")
            is_certain = is_certain and build.cuda is not None
        notes += ["setup.py may set one up by itself."] * backend.is_scripted
    if (version := build.facts.variable("VCToolsVersion")) and build.facts.variable("VSCMD_VER") and not cc.compiler:
        notes.append(f"This shell was set up for MSVC {version}. Since then PATH was reset, or that toolset removed.")
    return Finding(
        "vcvars-not-active", "error" if is_certain else "warning", "cl.exe", message, (), tuple(notes), tuple(ways)
    )


def no_sdk(build: Build, planner: FixPlanner, lacking: tuple[str, ...] = ()) -> Finding | None:
    prompt, sdks = build.cc.prompt, compatibility.usable_sdks(build)
    lacking = lacking or (prompt.lacking if prompt else () if sdks else SDK_FILES)
    absent = [name for name in SDK_FILES if name in lacking]
    install = build.cc.install or next(iter(build.msvc.installs), None)
    add = fixes.add_sdk(install.root, install.version, installer=planner.installer) if install else fixes.add_sdk()
    if not absent:
        if "rc.exe" not in lacking:
            return None
        message = "the Windows SDK's rc.exe is not on PATH, and the linker needs it to embed a manifest"
        return Finding("windows-sdk-missing", "warning", "rc.exe", message, fixes=(add,))
    if sdks:
        where = "this shell" if build.cc.route == "shell" else "vcvarsall.bat"
        message = f"Windows SDK {sdks[0].version} is installed, but {where} does not set it up"
    else:
        message = f"the compiler has no whole Windows SDK for {build.arch}, which holds the C library's headers"
    return Finding(
        "windows-sdk-missing",
        "error",
        "Windows SDK",
        message,
        (f"not found: {listed(absent)}",),
        fixes=(*(planner.select_compiler() if sdks else ()), add),
    )


def mixed_toolsets(build: Build, planner: FixPlanner) -> Finding | None:
    compiler, stl = build.cc.compiler, build.cc.stl
    if not (compiler and stl and compatibility.is_too_old_for(compiler.toolset, stl)):
        return None
    override = compatibility.stl_override(build)
    return Finding(
        "stl-compiler-mismatch",
        "warning" if override else "error",
        compiler.toolset,
        f"cl.exe is MSVC {compiler.toolset}, but the C++ headers on INCLUDE need"
        f" {toolset_of_compiler(stl.oldest_compiler)} or newer",
        (f"compiler: {compiler.path}", f"headers:  {stl.folder}"),
        (f"{override} switches the check off, which does not make the pair work.",) * bool(override),
        tuple(_selecting(build, planner)),
    )


def wrong_linker(build: Build, planner: FixPlanner) -> Finding | None:
    """CMake is not affected: it takes the linker that is beside the compiler."""
    prompt, compiler = build.cc.prompt, build.cc.compiler
    if not (prompt and compiler and prompt.linker_kind == "unix") or build.backend.is_cmake:
        return None
    first = fixes.put_linker_first(paths.parent(compiler.path))
    repair = fixes.repair_visual_studio(build.cc.install.root if build.cc.install else "", installer=planner.installer)
    return Finding(
        "wrong-linker",
        "error",
        "link.exe",
        f"the first link.exe on PATH is a Unix tool, and {build.backend.label} would run it as the linker",
        (prompt.linker,),
        fixes=(first if build.cc.route == "shell" else repair,),
    )
