"""Findings for a file that is the wrong thing: damaged, of another architecture, or for another Python."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from buildcheck.analysis.fixes import loading as fixes
from buildcheck.analysis.fixes.python import install_debug_python
from buildcheck.analysis.loader.context import LoadContext
from buildcheck.analysis.loader.diagnosis.describing import cannot, finding, grouped, location_of
from buildcheck.analysis.loader.loads import Problem
from buildcheck.core import paths
from buildcheck.core.findings import Finding, Fix, Severity
from buildcheck.core.steps import Run
from buildcheck.core.wording import counted, first_of, listed
from buildcheck.environment.installers import install_command
from buildcheck.environment.interpreter import Interpreter, runtime_named
from buildcheck.formats.pe.image import BadImage

_REMEDIES = {
    "lfs": Fix("fetch the real file with Git LFS", (Run(("git", "lfs", "install")), Run(("git", "lfs", "pull")))),
    "other-system": Fix("install the package's Windows wheel, or build it on Windows"),
    "static-library": Fix("use the DLL itself; the .lib is for the linker only"),
    "link": Fix("replace the link with the file that it names"),
    "unreadable": Fix("close whatever holds the file and check its permissions, or fetch it again"),
}


def replace_damaged(context: LoadContext, path: str, damage: BadImage) -> list[Fix]:
    remedies = [_REMEDIES.get(damage.kind, Fix("download, copy or build the file again"))]
    owner = context.ownership.of(path)
    if owner and owner.installer and not owner.is_local and damage.kind != "lfs":
        remedies.insert(0, fixes.reinstall(context.python, owner))
    return remedies


def damaged_files(context: LoadContext, files: Sequence[str], damage: BadImage, severity: Severity) -> Finding:
    """For files that were given, rather than met in a chain. `damage` is the first one's; the rest are of its kind."""
    first, others = files[0], files[1:]
    message = f"{context.shown(first)} {damage}" + f", like {counted(len(others), 'more file')}" * bool(others)
    return Finding(
        "bad-image", severity, ", ".join(map(paths.name, files)), message, tuple(first_of(others, 8, context.shown)),
        fixes=tuple(replace_damaged(context, first, damage)), locations=(location_of(context, first),),
    )  # fmt: skip


def rebuild_for(context: LoadContext, path: str, python: Interpreter) -> list[Fix]:
    owner = context.ownership.of(path)
    if owner and owner.installer and not owner.is_local:
        return [Fix(f"reinstall {owner.name} with this Python", fixes.reinstall(python, owner).steps)]
    step = install_command(python, ["."], reinstall=True)
    return [
        Fix(f"rebuild it with {python.label}, in its project's folder, after deleting the old build folder", (step,))
    ]


def file_findings(context: LoadContext, problems: Sequence[Problem]) -> Iterator[Finding]:
    def cause(problem: Problem) -> object:
        fault = problem.fault
        if fault.kind == "python":
            return fault.dll.lower()
        image = context.images[fault.path]
        return fault.kind, paths.parent(fault.path), image.kind if isinstance(image, BadImage) else image.arch

    for group in grouped(problems, cause).values():
        fault = group[0].fault
        if fault.kind == "python":
            yield _other_python(context, group)
            continue
        image, shown = context.images[fault.path], context.shown(fault.path)
        if isinstance(image, BadImage):
            remedies = replace_damaged(context, fault.path, image)
            yield finding(
                context,
                group,
                "bad-image",
                f"{cannot(group)}, because {shown} {image}",
                ending="not loadable",
                fixes=remedies,
            )
        else:
            arch = group[0].load.process.arch
            message = f"{cannot(group)}, because {shown} is {image.arch} and the process is {arch}"
            names = listed(dict.fromkeys(problem.fault.dll for problem in group), 4)
            yield finding(
                context,
                group,
                "arch-mismatch",
                message,
                ending=image.arch,
                fixes=[Fix(f"use the {arch} build of {names}")],
            )


def _other_python(context: LoadContext, problems: list[Problem]) -> Finding:
    load, dll = problems[0].load, problems[0].fault.dll
    python, runtime = load.process.python or context.python, runtime_named(dll)
    if runtime and runtime.debug and not python.debug:
        release = f"{runtime.major}.{runtime.minor}" if runtime.minor is not None else python.release
        return finding(
            context, problems, "debug-python-missing",
            f"{cannot(problems)} in {python.label}, because it is a debug build and needs {dll}",
            ending="a debug Python's DLL", fixes=[fixes.build_release(), install_debug_python(release)],
            notes=["a Debug build defines _DEBUG, which makes Python's headers link the debug interpreter."],
        )  # fmt: skip
    message = f"{cannot(problems)} in {python.label}, because it was linked against {dll}"
    remedies = rebuild_for(context, problems[0].importer.path, python)
    return finding(
        context, problems, "python-mismatch", message, ending=f"this Python's is {python.dll_name}", fixes=remedies
    )
