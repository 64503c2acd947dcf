"""What a compiler would find in an environment."""

from __future__ import annotations

import re

from buildcheck.core import paths
from buildcheck.environment.facts.msvc import CompilerEnvironment
from buildcheck.environment.gather.tools import folder_with, listed_folders
from buildcheck.environment.gather.toolsets import read_compiler, read_stl
from buildcheck.machine.base import Machine
from buildcheck.machine.environment import Environment
from buildcheck.project.cmake.arguments import split_options

_HEADERS = ("vcruntime.h", "corecrt.h", "windows.h")
_LIBRARIES = ("msvcrt.lib", "ucrt.lib", "kernel32.lib", "msvcrtd.lib", "cudart.lib")
_LIBRARY_FOLDERS = {"x64": "x64", "amd64": "x64", "x86": "x86", "arm64": "arm64"}


def read_prompt(machine: Machine, environment: Environment) -> CompilerEnvironment:
    include = _option_folders(environment, ("CL", "_CL_"), "i") + listed_folders(
        machine, environment.get("INCLUDE", "")
    )
    lib = _option_folders(environment, ("LINK", "_LINK_"), "libpath:")
    lib += listed_folders(machine, environment.get("LIB", ""))
    found = {name: folder_with(machine, include, name) for name in _HEADERS}
    found |= {name: folder_with(machine, lib, name) for name in _LIBRARIES}
    found["rc.exe"] = machine.which("rc.exe", environment) or ""
    compiler, linker = machine.which("cl.exe", environment), machine.which("link.exe", environment) or ""
    sdk = re.search(r"[\\/](10\.[0-9.]+|8\.1)[\\/]", found["windows.h"])
    return CompilerEnvironment(
        compiler=read_compiler(machine, compiler) if compiler else None,
        stl=read_stl(machine, found["vcruntime.h"]) if found["vcruntime.h"] else None,
        linker=linker,
        linker_kind=_linker_kind(machine, linker) if linker else "",
        lacking=tuple(name for name, where in found.items() if not where),
        sdk=sdk[1] if sdk else "",
        libraries=_LIBRARY_FOLDERS.get(paths.name(found["msvcrt.lib"]).lower(), ""),
    )


def _option_folders(environment: Environment, variables: tuple[str, ...], option: str) -> list[str]:
    """cl and link also take folders as options, in variables of their own."""
    words = iter([word for name in variables for word in split_options(environment.get(name, ""))])
    named = (word[len(option) + 1 :] or next(words, "") for word in words if word[1:].lower().startswith(option))
    return list(filter(paths.is_absolute, named))


def _linker_kind(machine: Machine, linker: str) -> str:
    folder = paths.parent(linker)
    if machine.is_file(paths.join(folder, "cl.exe")):
        return "msvc"
    has_unix_runtime = any(machine.is_file(paths.join(folder, name)) for name in ("msys-2.0.dll", "cygwin1.dll"))
    return "unix" if has_unix_runtime or folder.lower().endswith("\\usr\\bin") else "other"
