"""What it means when a build file looks for a package or a program by name."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

from buildcheck.core.findings import Location
from buildcheck.knowledge.build_packages import ALWAYS_FOUND, SELF_CONTAINED_REQUIREMENTS
from buildcheck.knowledge.build_tools import known_tool, tool_named
from buildcheck.knowledge.native_libraries import library_called
from buildcheck.project.description import CUDA, Description
from buildcheck.project.model import Need

CUDNN = "cudnn"


def package_need(description: Description, name: str, at: Location, folders: tuple[str, ...] = ()) -> Need | None:
    """For find_package(), dependency() or pkg-config. None for what every build has."""
    if name.lower() in ALWAYS_FOUND or name.lower().startswith("python"):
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


def is_fetched(description: Description, need: Need) -> bool:
    """Whether a build requirement brings it."""
    if need.kind == "tool":
        return tool_named(need.name).pypi in description.fetched_requirements
    if need.kind == "package":  # As oldest-supported-numpy brings numpy.
        return any(need.name in name.split("-") for name in description.fetched_requirements)
    library = library_called(need.name)
    names = library.pypi if library else (need.name.lower().replace("_", "-"),)
    return need.kind != "submodule" and not description.build_requirements.keys().isdisjoint(names)


def may_bring_more(requirements: Iterable[str]) -> bool:
    """Whether one of these may depend on a package that builds import."""
    return not all(name.startswith(SELF_CONTAINED_REQUIREMENTS) for name in requirements)


def is_found(description: Description, need: Need) -> bool | None:
    """What the build's own search for it would answer. False only if there is no sign of it on the machine."""
    if need.name == CUDA:
        description.found_no_cuda = description.host.cuda_home == ""
        return None if description.host.cuda_home is None else bool(description.host.cuda_home)
    if not need.is_certain or need.name == CUDNN or is_fetched(description, need) or need.name in description.bundled:
        return None
    return False if description.lacks(need) else None
