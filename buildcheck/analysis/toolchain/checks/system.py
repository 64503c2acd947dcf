"""The machine's limits. They may stop a build, but seldom must, so these are warnings."""

from __future__ import annotations

from collections.abc import Iterator

from buildcheck.analysis.fixes import system as fixes
from buildcheck.analysis.fixes.msvc import remove_autorun
from buildcheck.analysis.toolchain.fix_planner import FixPlanner
from buildcheck.analysis.toolchain.plan import Build
from buildcheck.core import paths
from buildcheck.core.findings import Finding, Severity
from buildcheck.core.wording import counted, listed
from buildcheck.environment.search_path import CMD_LINE_LIMIT, SAFE_LENGTH, shortened_path, without_repeats

_MAX_PATH = 259
# An object file's path repeats its source's below a folder such as this.
_BUILD_FOLDER = "build\\temp.win-amd64-cpython-312\\Release\\"
# Rules of thumb: one compiler job on CUDA or torch's headers, and on other code.
_HEAVY_JOB_MB, _LIGHT_JOB_MB = 2048, 512
_LITTLE_DISK_MB = 1024


def path_too_long(build: Build, severity: Severity, consequence: str) -> Finding:
    settings = build.facts.settings
    repeats = len(settings.path) - len(without_repeats(settings.path))
    absent = len(settings.absent_path_folders)
    return Finding(
        "command-line-too-long",
        severity,
        "PATH",
        f"PATH has {settings.path_length:,} characters and cmd takes {CMD_LINE_LIMIT:,}, {consequence}",
        (f"of its {counted(len(settings.path), 'folder')}, {repeats} repeat and {absent} do not exist",),
        fixes=(fixes.shorten_path(shortened_path(settings)),),
    )


def check_path(build: Build, planner: FixPlanner) -> Iterator[Finding]:
    length = build.facts.settings.path_length
    if length > CMD_LINE_LIMIT:
        yield path_too_long(build, "warning", "so batch files will fail or find no programs")
    elif length > SAFE_LENGTH and build.cc.route == "vcvars":
        yield path_too_long(build, "warning", "which leaves little for what vcvarsall.bat adds")


def check_autorun(build: Build, planner: FixPlanner) -> Iterator[Finding]:
    system = build.facts.system
    if system and system.autorun_absent_script:
        yield Finding(
            "vcvars-failed",
            "warning",
            "AutoRun",
            "every cmd starts by running an AutoRun script that does not exist, which can fail a build's steps",
            (f"{system.autorun_key}: {system.autorun_absent_script}",),
            fixes=(remove_autorun(system.autorun_key),),
        )


def check_long_paths(build: Build, planner: FixPlanner) -> Iterator[Finding]:
    project, system = build.project, build.facts.system
    length = project.longest_source_path + len(_BUILD_FOLDER) + len(".obj")
    if length > _MAX_PATH:
        is_off = system is not None and not system.long_paths
        yield Finding(
            "path-too-long",
            "warning",
            "project",
            f"the build's longest path would have about {length} characters, and many tools stop at {_MAX_PATH}",
            fixes=(fixes.use_short_folder(project.folder), *[fixes.enable_long_paths()] * is_off),
        )


def check_memory(build: Build, planner: FixPlanner) -> Iterator[Finding]:
    system, backend, sources = build.facts.system, build.backend, build.project.source_count
    if not (system and system.memory_mb) or backend.name == "setuptools":  # It compiles one file at a time.
        return
    variables = ["MAX_JOBS"] * (backend.name == "torch" or backend.is_scripted)
    variables += ["CMAKE_BUILD_PARALLEL_LEVEL"] * backend.is_cmake
    asked = next((value for value in map(build.facts.variable, variables) if value.isdecimal() and len(value) < 6), "")
    by_default = 1 if backend.uses_msbuild else (system.processors or 0) + 2  # Ninja's default.
    jobs = int(asked or by_default)
    jobs = min(jobs, sources) if build.project.build_system else jobs
    each = _HEAVY_JOB_MB if build.cuda or backend.name == "torch" else _LIGHT_JOB_MB
    fitting = max(1, system.memory_mb // each)
    if jobs > fitting:
        yield Finding(
            "out-of-memory",
            "warning",
            "jobs",
            f"{jobs} compiler jobs at once can take {jobs * each / 1024:.0f} GB, and this machine has"
            f" {system.memory_mb / 1024:.0f} GB",
            notes=(f"Give Meson -j{fitting}; it reads no variable for this.",) * (not variables),
            fixes=(fixes.limit_jobs(fitting, variables),),
        )


def check_disk(build: Build, planner: FixPlanner) -> Iterator[Finding]:
    for drive, free in build.facts.system.free_mb.items() if build.facts.system else ():
        if free < _LITTLE_DISK_MB:
            message = f"drive {drive} has only {free:,} MB free"
            yield Finding("disk-full", "warning", drive, message, fixes=(fixes.free_disk_space(drive),))


def check_held_files(build: Build, planner: FixPlanner) -> Iterator[Finding]:
    """One finding, since one Python session usually holds all of a package's modules."""
    held = build.project.held_files
    if not held:
        return
    holders = {number: name for file in held for number, name in file.holders.items()}
    who = listed(f"{name} (process {number})" for number, name in holders.items()) or "a running process"
    names = listed(paths.name(file.path) for file in held)
    ids = [int(number) for number in holders if number.isdecimal() and len(number) < 11]
    yield Finding(
        "file-locked",
        "warning",
        paths.name(held[0].path),
        f"{names} cannot be replaced by a build, because of {who}",
        tuple(file.path for file in held[:5]),
        fixes=tuple(fixes.release_file(held[0].path if len(held) == 1 else "", ids)),
    )
