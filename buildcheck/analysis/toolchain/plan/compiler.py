"""Which compiler a backend would use. Each has a way of its own."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Literal

from buildcheck.analysis.toolchain.plan.backend import Backend
from buildcheck.core import paths
from buildcheck.core.versions import major
from buildcheck.environment.facts import Facts
from buildcheck.environment.facts.msvc import Compiler, CompilerEnvironment, Msvc, Stl, Toolset, VisualStudio
from buildcheck.knowledge import msvc as known

_PLATFORMS = {"win32": "x86", "x64": "x64", "win64": "x64", "arm64": "arm64", "arm": "arm"}
_OTHER_COMPILERS = ("cc", "gcc", "clang", "clang-cl")


@dataclass(frozen=True)
class CompilerChoice:
    # shell: what is on PATH. vcvars: the backend calls vcvarsall.bat. msbuild: a Visual Studio project.
    # other: a compiler that is not MSVC. unknown: the facts were not recorded.
    route: Literal["shell", "vcvars", "msbuild", "other", "unknown"]
    install: VisualStudio | None = None
    # The environment that the compiler runs in; None for MSBuild, and if vcvarsall.bat gave none.
    prompt: CompilerEnvironment | None = None
    compiler: Compiler | None = None
    stl: Stl | None = None
    # The architecture that a setting asks for, and that setting.
    target: str = ""
    target_source: str = ""
    # The toolset that is asked for, and what asks.
    wanted: str = ""
    wanted_source: str = ""
    # The name of the compiler that is not MSVC.
    other: str = ""

    @property
    def toolset(self) -> str:
        return self.compiler.toolset if self.compiler else ""


def choose_compiler(facts: Facts, backend: Backend) -> CompilerChoice:
    if other := _other_compiler(facts, backend):
        return CompilerChoice("other", other=other)
    if facts.msvc is None:
        return CompilerChoice("unknown")
    if backend.uses_msbuild:
        return _by_msbuild(facts, facts.msvc, backend)
    shell = facts.msvc.shell
    if backend.is_setuptools:
        is_told = facts.variable("DISTUTILS_USE_SDK") or (facts.project and facts.project.sets_use_sdk and shell.stl)
        choice = _by_shell(facts.msvc) if is_told else _by_vcvars(facts, facts.msvc)
        target = known.setuptools_target("", facts.variable("VSCMD_ARG_TGT_ARCH"))
        return replace(choice, target=target, target_source="VSCMD_ARG_TGT_ARCH")
    if backend.name == "meson":
        takes_stray = stray_compiler(facts) and not (facts.project and facts.project.sets_vsenv)
        sets_up = not (facts.variable("VSINSTALLDIR") or shell.compiler or takes_stray)
    else:
        sets_up = not backend.generator and not (shell.compiler and shell.stl)
    return _by_vcvars(facts, facts.msvc) if sets_up else _by_shell(facts.msvc, backend)


def _other_compiler(facts: Facts, backend: Backend) -> str:
    if facts.python.interpreter.origin == "mingw":
        return "gcc"
    if backend.is_setuptools:
        named = facts.project.compiler if facts.project else ""
        return "" if named == "msvc" else named
    if backend.uses_msbuild:
        platform_toolset = backend.toolset_fields.get("", "v")
        return "" if platform_toolset.lower().startswith("v") else platform_toolset
    given = backend.options.get("CMAKE_CXX_COMPILER") or backend.options.get("CMAKE_C_COMPILER", "")
    named = paths.name(given).lower().removesuffix(".exe") or facts.variable("CXX") or facts.variable("CC")
    if not backend.generator and backend.is_cmake:  # A Visual Studio generator would ignore CC and CXX.
        return ""
    return "gcc" if "Makefiles" in backend.generator and "NMake" not in backend.generator else named * (named != "cl")


def stray_compiler(facts: Facts) -> str:
    """The compiler that CMake or Meson would take from PATH for want of cl.exe."""
    return next((facts.settings.programs[name] for name in _OTHER_COMPILERS if name in facts.settings.programs), "")


def _by_shell(msvc: Msvc, backend: Backend | None = None) -> CompilerChoice:
    options = backend.options if backend else {}
    named = options.get("CMAKE_CXX_COMPILER") or options.get("CMAKE_C_COMPILER", "")
    compiler = msvc.shell.compiler
    if paths.is_absolute(named) and not (compiler and paths.key(compiler.path) == paths.key(named)):
        installed = (each for install in msvc.installs for toolset in install.toolsets for each in toolset.compilers)
        compiler = next((each for each in installed if paths.key(each.path) == paths.key(named)), Compiler(named))
    install = msvc.install_holding(compiler.path) if compiler else None
    return CompilerChoice("shell", install, msvc.shell, compiler, msvc.shell.stl)


def _by_vcvars(facts: Facts, msvc: Msvc) -> CompilerChoice:
    install = msvc.install_holding(msvc.setuptools_pick)
    if install is None:
        return CompilerChoice("vcvars")
    source = next((name for name in ("VCVARS_USER_VERSION", "VCToolsVersion") if facts.variable(name)), "")
    wanted = facts.variable(source) if source and major(install.version) > 14 else install.default_toolset
    prompt = msvc.vcvars.prompt if msvc.vcvars else None
    compiler, stl = (prompt.compiler, prompt.stl) if prompt else (None, None)
    if not (msvc.vcvars and msvc.vcvars.worked):  # What it would pick if it ran, so that CUDA can still be judged.
        toolset = install.toolset(wanted)
        compiler, stl = (toolset.compiler_for(facts.python.interpreter.arch), toolset.stl) if toolset else (None, None)
    return CompilerChoice("vcvars", install, prompt, compiler, stl, wanted=wanted, wanted_source=source)


def _by_msbuild(facts: Facts, msvc: Msvc, backend: Backend) -> CompilerChoice:
    generation = known.generator_major(backend.generator)
    installs = [install for install in msvc.installs if major(install.version) == generation]
    if instance := backend.options.get("CMAKE_GENERATOR_INSTANCE", "").partition(",")[0]:
        installs = [install for install in installs if install.holds(instance)]
    tools = facts.variable(f"VS{generation}0COMNTOOLS")
    install = max(installs, key=lambda each: (each.holds(tools), bool(each.toolsets)), default=None)

    source = "CMAKE_GENERATOR_PLATFORM"
    platform = backend.options.get(source, "").partition(",")[0].lower()
    target = _PLATFORMS.get(platform or backend.generator.rpartition(" ")[2].lower(), "")
    choice = CompilerChoice("msbuild", install, target=target, target_source=source if platform else "the generator")
    if install is None:
        return choice
    wanted, source, toolset = _msbuild_toolset(facts, msvc, backend, install)
    arch = target or facts.python.interpreter.arch
    compiler, stl = (toolset.compiler_for(arch, facts.settings.host_arch), toolset.stl) if toolset else (None, None)
    return replace(choice, compiler=compiler, stl=stl, wanted=wanted, wanted_source=source)


def _msbuild_toolset(
    facts: Facts, msvc: Msvc, backend: Backend, install: VisualStudio
) -> tuple[str, str, Toolset | None]:
    fields, source = backend.toolset_fields, "CMAKE_GENERATOR_TOOLSET"
    if version := fields.get("version"):
        # A side-by-side name such as 14.39.17.9 stands for the toolset that starts with its first half.
        return version, source, install.toolset(version if version.count(".") < 3 else version.rsplit(".", 2)[0])
    family = fields.get("", "").lower().removesuffix("_xp")
    if family and family != known.product_of_toolset(install.default_toolset).platform_toolset:
        owners = msvc.installs if family == "v140" else (install,)
        toolsets = (toolset for owner in owners for toolset in owner.toolsets)
        fitting = (each for each in toolsets if known.product_of_toolset(each.version).platform_toolset == family)
        return family, source, next(fitting, None)
    # MSBuild takes every variable as a property, so a developer prompt's toolset carries over.
    if inherited := install.toolset(facts.variable("VCToolsVersion")):
        return inherited.version, "VCToolsVersion", inherited
    default = install.toolset(install.default_toolset or "14")
    return install.default_toolset, "", default
