"""Facts about Visual Studio, its toolsets and the Windows SDK."""

from __future__ import annotations

from dataclasses import dataclass

from buildcheck.core import paths


@dataclass(frozen=True)
class Compiler:
    """A cl.exe. What neither its folder nor the file tells is ""."""

    path: str
    toolset: str = ""
    host: str = ""
    target: str = ""


@dataclass(frozen=True)
class Stl:
    """A toolset's include folder, and the limits in its yvals_core.h."""

    folder: str
    toolset: str = ""
    oldest_compiler: int = 0
    oldest_cuda: str = ""


@dataclass(frozen=True)
class Toolset:
    version: str
    compilers: tuple[Compiler, ...] = ()
    stl: Stl | None = None
    # The architectures that it has msvcrt.lib for.
    libraries: tuple[str, ...] = ()

    def compiler_for(self, arch: str, host: str = "x64") -> Compiler | None:
        """The one that runs best on `host`."""
        runnable = {"x86": ("x86",), "x64": ("x64", "x86")}.get(host, ("arm64", "x64", "x86"))
        fitting = (each for name in runnable for each in self.compilers if (each.host, each.target) == (name, arch))
        return next(fitting, None)

    def lacks(self, arch: str, host: str = "x64") -> str:
        """What keeps it from building for `arch`, or ""."""
        if not self.compiler_for(arch, host):
            return f"cl.exe for {arch}"
        return "headers" if not self.stl else "" if arch in self.libraries else f"libraries for {arch}"


@dataclass(frozen=True)
class VisualStudio:
    root: str
    version: str
    name: str
    # "" if the script is absent.
    vcvarsall: str = ""
    # Newest first.
    toolsets: tuple[Toolset, ...] = ()
    default_toolset: str = ""
    is_complete: bool = True
    is_prerelease: bool = False
    # MSBuild's BuildCustomizations folder, and the CUDA versions that have their files in it.
    customizations: str = ""
    cuda_integrations: tuple[str, ...] = ()

    def toolset(self, wanted: str) -> Toolset | None:
        """As -vcvars_ver picks: the newest that starts with `wanted`."""
        return next((each for each in self.toolsets if wanted and each.version.startswith(wanted)), None)

    def holds(self, path: str) -> bool:
        return bool(path) and paths.relative(path, self.root) is not None


@dataclass(frozen=True)
class Sdk:
    """One version folder of a Windows Kit. Some hold the C runtime only; SDK 8.1 holds all but that."""

    root: str
    version: str
    # The architectures for which it has both the headers and the library.
    windows: tuple[str, ...] = ()
    c_runtime: tuple[str, ...] = ()


@dataclass(frozen=True)
class CompilerEnvironment:
    """What a compiler would find through one environment's PATH, INCLUDE and LIB."""

    compiler: Compiler | None = None
    stl: Stl | None = None
    # The first link.exe, and whose it is: msvc, unix or other.
    linker: str = ""
    linker_kind: str = ""
    # Of the files that were looked for, those that are not there.
    lacking: tuple[str, ...] = ()
    sdk: str = ""
    # The architecture of the C runtime's libraries, where their folder tells.
    libraries: str = ""


@dataclass(frozen=True)
class VcvarsRun:
    """A call of vcvarsall.bat, made as setuptools makes it."""

    script: str
    arguments: str
    # What it set up; None if cmd never came back from it.
    prompt: CompilerEnvironment | None = None
    status: int | None = None
    complaints: tuple[str, ...] = ()
    # Why nothing was learnt, such as a time limit.
    failure: str = ""
    # The one change with which a failing call succeeded: autorun, short-path, system-path or toolset-variable.
    cured_by: str = ""

    @property
    def worked(self) -> bool:
        prompt = self.prompt
        sets_compiler = bool(prompt and prompt.compiler and prompt.stl and "msvcrt.lib" not in prompt.lacking)
        return sets_compiler and not (self.status and self.complaints)


@dataclass(frozen=True)
class Msvc:
    # Newest first.
    installs: tuple[VisualStudio, ...] = ()
    sdks: tuple[Sdk, ...] = ()
    # The user's own shell.
    shell: CompilerEnvironment = CompilerEnvironment()
    # The root of the install that setuptools' own search ends at, or "".
    setuptools_pick: str = ""
    # "absent", what else went wrong with vswhere.exe, or "".
    vswhere_trouble: str = ""
    # None where no backend would call it.
    vcvars: VcvarsRun | None = None
    installer: str = ""

    def install_holding(self, path: str) -> VisualStudio | None:
        return next((install for install in self.installs if install.holds(path)), None)
