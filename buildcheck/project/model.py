"""What a project's files say about its build. A snapshot holds these classes, so a field is never renamed."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class CMakeCache:
    path: str
    entries: Mapping[str, str] = field(default_factory=dict)
    # The entries that name a file or folder which is no longer there.
    vanished: tuple[str, ...] = ()


@dataclass(frozen=True)
class HeldFile:
    path: str
    # Process names by id; empty if the holder could not be seen.
    holders: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Project:
    """What the files in the current folder say. With no project there, `build_system` is ""."""

    folder: str
    # setuptools, torch, cmake, meson, or setup-cmake for a setup.py that runs CMake in a way of its own.
    build_system: str = ""
    # The file that tells.
    build_file: str = ""
    build_requirements: tuple[str, ...] = ()
    # required, optional or "".
    cuda: str = ""
    # How its CMake files compile CUDA: language, FindCUDA or "".
    cmake_cuda: str = ""
    cmake_arguments: Mapping[str, str] = field(default_factory=dict)
    cache: CMakeCache | None = None
    # Such as mingw32, from setup.cfg.
    compiler: str = ""
    sets_architectures: bool = False
    # Meson's --vsenv, which makes it set MSVC up even with GCC on PATH.
    sets_vsenv: bool = False
    sets_use_sdk: bool = False
    cuda_guard_off: bool = False
    stl_guard_off: bool = False
    source_count: int = 0
    # Of the folder and its longest source path together, before any name in them is replaced.
    longest_source_path: int = 0
    held_files: tuple[HeldFile, ...] = ()
