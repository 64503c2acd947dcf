"""What it means when a build file looks for a package or a program by name."""

from __future__ import annotations

from dataclasses import replace

from buildcheck.core.findings import Location
from buildcheck.knowledge.build_packages import ALWAYS_FOUND
from buildcheck.knowledge.build_tools import known_tool
from buildcheck.knowledge.native_libraries import library_called
from buildcheck.project.description import CUDA, Description
from buildcheck.project.model import Need

CUDNN = "cudnn"


def package_need(description: Description, name: str, at: Location, folders: tuple[str, ...] = ()) -> Need | None:
    """For find_package(), dependency() or pkg-config. None for what every build has."""
    if name.lower() in ALWAYS_FOUND:
        return None
    if name.lower() in (CUDA, "cudatoolkit"):
        return description.new_need("tool", CUDA, at)
    if name.lower() == CUDNN:
        return description.new_need("library", CUDNN, at)
    if library := library_called(name):
        return description.new_need("library", library.name, at, folders)
    note = "buildcheck does not know this package, and may have overlooked it."
    return replace(description.new_need("library", name, at, folders), is_certain=False, note=note)


def program_need(description: Description, name: str, at: Location, folders: tuple[str, ...] = ()) -> Need | None:
    """None for a program that is not in the table: it may be the project's own, or come with a build requirement."""
    if name.lower().removesuffix(".exe") == "nvcc":
        return description.new_need("tool", CUDA, at)
    if tool := known_tool(name):
        return description.new_need("tool", tool.name, at, folders)
    return None
