"""Read toolsets, compilers and Windows SDKs from their folders."""

from __future__ import annotations

import re
from collections.abc import Iterator

from buildcheck.core import paths
from buildcheck.core.versions import numbers
from buildcheck.environment.facts.msvc import Compiler, Sdk, Stl, Toolset
from buildcheck.environment.gather.tools import ARCHITECTURES, distinct, program_files, registry_text
from buildcheck.formats.pe.resources import file_version
from buildcheck.machine.base import Machine

_TOOLSET_FOLDER = re.compile(r"(?i)[\\/]MSVC[\\/](14\.[0-9]+\.[0-9]+)[\\/]")
_COMPILER_FOLDER = re.compile(r"(?i)[\\/]Host(x64|x86|arm64)[\\/](x64|x86|arm64|arm)[\\/]cl\.exe$")
_STL_OLDEST_COMPILER = re.compile(r"STL1001\b[^\n]{0,200}?([0-9]{2})\.([0-9]{2}) or newer")
_STL_OLDEST_CUDA = re.compile(r"STL1002\b[^\n]{0,200}?CUDA ([0-9]{1,3}\.[0-9]{1,3})")
_COMMENT_LINE = re.compile(r"(?m)^[ \t]*//.*")
# Visual Studio 2015's folders below VC, with the host and target of the compiler in each.
_FOLDERS_OF_2015 = {
    "bin\\amd64": ("x64", "x64"),
    "bin\\amd64_x86": ("x64", "x86"),
    "bin\\x86_amd64": ("x86", "x64"),
    "bin": ("x86", "x86"),
}


def read_toolsets(machine: Machine, root: str) -> tuple[Toolset, ...]:
    """Of Visual Studio 2017 and later, newest first."""
    toolsets = []
    for folder in machine.glob(root, "VC/Tools/MSVC/14.*"):
        compilers = tuple(read_compiler(machine, path) for path in machine.glob(folder, "bin/Host*/*/cl.exe"))
        libraries = (arch for arch in ARCHITECTURES if machine.is_file(paths.join(folder, "lib", arch, "msvcrt.lib")))
        stl = read_stl(machine, paths.join(folder, "include"))
        toolsets.append(Toolset(paths.name(folder), compilers, stl, tuple(libraries)))
    return tuple(sorted(toolsets, key=lambda toolset: numbers(toolset.version), reverse=True))


def read_toolset_of_2015(machine: Machine, root: str) -> tuple[Toolset, ...]:
    vc = paths.join(root, "VC")
    candidates = (Compiler(paths.join(vc, name, "cl.exe"), "14.0", *pair) for name, pair in _FOLDERS_OF_2015.items())
    compilers = tuple(compiler for compiler in candidates if machine.is_file(compiler.path))
    folders = {"x64": "lib\\amd64", "x86": "lib"}
    libraries = tuple(arch for arch, name in folders.items() if machine.is_file(paths.join(vc, name, "msvcrt.lib")))
    return (Toolset("14.0", compilers, read_stl(machine, paths.join(vc, "include")), libraries),) if compilers else ()


def read_compiler(machine: Machine, path: str) -> Compiler:
    """From its folder's name, which also serves a copy outside any Visual Studio; else from the file's version."""
    path = paths.join(path)
    if paths.name(path).lower() != "cl.exe":
        return Compiler(path)
    host, target = map(str.lower, found.groups()) if (found := _COMPILER_FOLDER.search(path)) else ("", "")
    if toolset := _TOOLSET_FOLDER.search(path):
        return Compiler(path, toolset[1], host, target)
    for folder, pair in _FOLDERS_OF_2015.items():
        if path.lower().endswith(f" 14.0\\vc\\{folder}\\cl.exe"):
            return Compiler(path, "14.0", *pair)
    version = file_version(machine, path)
    is_msvc = version and 15 <= version[0] <= 19  # Anything else is a wrapper, such as a compiler cache.
    return Compiler(path, f"{version[0] - 5}.{version[1]}" if version and is_msvc else "", host, target)


def read_stl(machine: Machine, folder: str) -> Stl | None:
    if not machine.is_file(paths.join(folder, "vcruntime.h")):
        return None
    text = _COMMENT_LINE.sub("", machine.read_text(paths.join(folder, "yvals_core.h"), 1 << 20) or "")
    compiler, cuda = _STL_OLDEST_COMPILER.search(text), _STL_OLDEST_CUDA.search(text)
    toolset = _TOOLSET_FOLDER.search(folder + "\\")
    version = toolset[1] if toolset else "14.0" if folder.lower().endswith(" 14.0\\vc\\include") else ""
    return Stl(folder, version, int(compiler[1] + compiler[2]) if compiler else 0, cuda[1] if cuda else "")


def find_sdks(machine: Machine) -> tuple[Sdk, ...]:
    """Newest first."""
    return tuple(sorted(_sdks(machine), key=lambda sdk: numbers(sdk.version), reverse=True))


def _sdks(machine: Machine) -> Iterator[Sdk]:
    def roots(version: str, kit: str) -> list[str]:
        return distinct(
            [
                *registry_text(machine, f"Microsoft\\Microsoft SDKs\\Windows\\v{version}", "InstallationFolder"),
                *registry_text(machine, "Microsoft\\Windows Kits\\Installed Roots", "KitsRoot" + kit.replace(".", "")),
                *(paths.join(folder, "Windows Kits", kit) for folder in program_files(machine)),
            ]
        )

    def architectures(header: str, libraries: str, library: str) -> tuple[str, ...]:
        present = (arch for arch in ARCHITECTURES if machine.is_file(paths.join(libraries, arch, library)))
        return tuple(present) if machine.is_file(header) else ()

    for root in distinct([*roots("10.0", "10"), machine.environment.get("WindowsSdkDir", "")]):
        for include in machine.glob(root, "Include/10.*"):
            lib = paths.join(root, "Lib", paths.name(include))
            windows = architectures(paths.join(include, "um", "Windows.h"), paths.join(lib, "um"), "kernel32.lib")
            runtime = architectures(paths.join(include, "ucrt", "corecrt.h"), paths.join(lib, "ucrt"), "ucrt.lib")
            yield Sdk(root, paths.name(include), windows, runtime)
    for root in roots("8.1", "8.1"):
        header, lib = paths.join(root, "Include", "um", "Windows.h"), paths.join(root, "Lib", "winv6.3", "um")
        if windows := architectures(header, lib, "kernel32.lib"):
            yield Sdk(root, "8.1", windows)
