"""Findings for DLLs that the loader does not find."""

from __future__ import annotations

import posixpath
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from buildcheck.analysis.fixes import loading as fixes
from buildcheck.analysis.loader.context import LoadContext
from buildcheck.analysis.loader.diagnosis.describing import (
    affected,
    archive_holding,
    cannot,
    dlls_of,
    finding,
    grouped,
    is_on_this_windows,
    leading,
)
from buildcheck.analysis.loader.diagnosis.shipping import ExternalDependency, explain_absence, external_dependency
from buildcheck.analysis.loader.diagnosis.uncertainty import Uncertainty
from buildcheck.analysis.loader.loads import Problem
from buildcheck.core import paths
from buildcheck.core.findings import Finding, Fix
from buildcheck.core.wording import listed
from buildcheck.environment.interpreter import runtime_named
from buildcheck.knowledge.dll_owners import Owner, owner_of

# A stray copy of one of these is no fix: the right one comes with its installer.
_NEVER_BORROWED = ("vc-runtime", "debug-runtime", "driver", "windows")


class _Cause(NamedTuple):
    """Problems with equal causes make one finding."""

    kind: str
    # The folder that holds a copy, the product that ships the DLL, or else the DLL.
    subject: str
    external: ExternalDependency | None = None
    is_uncertain: bool = False


def missing_findings(context: LoadContext, uncertainty: Uncertainty, problems: Sequence[Problem]) -> Iterator[Finding]:
    causes: dict[_Cause, list[Problem]] = {}
    by_dll = grouped(problems, lambda problem: problem.fault.dll.lower())
    for same_dll in by_dll.values():
        for group in grouped(leading(same_dll), lambda problem: (problem.load.place.top, problem.load.role)).values():
            if cause := _cause(context, uncertainty, group):
                causes.setdefault(cause, []).extend(group)
    for cause, group in _with_strangers_together(causes).items():
        if cause.kind == "misplaced":
            yield _misplaced(
                context, group, cause.subject, _doubt(context, uncertainty, group) if cause.is_uncertain else None
            )
        elif cause.kind == "debug-runtime":
            yield _debug_runtime(context, group)
        elif cause.kind == "vc-runtime":
            yield _vc_runtime(context, group)
        else:
            yield _absent(context, group, cause.external)


def _with_strangers_together(causes: dict[_Cause, list[Problem]]) -> dict[_Cause, list[Problem]]:
    """When a package lacks several DLLs that nothing is known of, the likely cause is one: they were not bundled."""
    strangers = [
        cause for cause in causes if cause.kind == "absent" and cause.subject == causes[cause][0].fault.dll.lower()
    ]
    for top, own in grouped(strangers, lambda cause: causes[cause][0].load.place.top).items():
        if len(own) > 2:
            causes[_Cause("absent", top)] = [problem for cause in own for problem in causes.pop(cause)]
    return causes


def _cause(context: LoadContext, uncertainty: Uncertainty, problems: list[Problem]) -> _Cause | None:
    load, dll = problems[0].load, problems[0].fault.dll
    owner = owner_of(dll)
    if owner and owner.kind in ("vc-runtime", "debug-runtime"):
        return _Cause(owner.kind, owner.product)
    symbols = {symbol for problem in problems for symbol in problem.fault.symbols}
    borrowable = not (owner and owner.kind in _NEVER_BORROWED)
    copies = context.copies(dll, load.process.arch, symbols, near=load.node.path) if borrowable else []
    if not load.essential:
        # Whatever loads a plugin has loaded the package's other DLLs first.
        return None if copies or runtime_named(dll) else _Cause("plugin", load.place.top)
    external = external_dependency(context, uncertainty, load, dll)
    if copies and not (external and not _is_own(context, problems[0], copies[0])):
        return _Cause("misplaced", paths.parent(copies[0]), is_uncertain=bool(_doubt(context, uncertainty, problems)))
    is_extra = owner is not None and owner.kind in ("distribution", "driver", "cuda", "cudnn")
    if not external and all(
        uncertainty.is_chosen_at_run_time(problem.load) or (is_extra and uncertainty.is_always_guarded(problem.load))
        for problem in problems[:50]
    ):
        external = ExternalDependency(owner.product if owner else "what provides it")
    return _Cause("absent", external.needs if external else owner.product if owner else dll.lower(), external)


def _doubt(context: LoadContext, uncertainty: Uncertainty, problems: list[Problem]) -> str | None:
    load = problems[0].load
    copies = context.copies(problems[0].fault.dll, load.process.arch, near=load.node.path)
    return next(
        filter(None, (uncertainty.may_reach(load, copy) for copy in copies if _is_in_sight(context, copy))), None
    )


def _is_own(context: LoadContext, problem: Problem, copy: str) -> bool:
    return context.shown(copy).lower().startswith(paths.name(problem.load.place.top).lower())


def _is_in_sight(context: LoadContext, copy: str) -> bool:
    """A package's code reaches files that are installed with it; on a real machine, also those elsewhere."""
    return not context.system.is_clean or context.shown(copy) != copy or bool(context.python.prefix)


def _are(dlls: list[str]) -> str:
    return f"{listed(dlls, 4)} {'is' if len(dlls) == 1 else 'are'}"


def _misplaced(context: LoadContext, problems: list[Problem], folder: str, doubt: str | None) -> Finding:
    load, dlls, shown = problems[0].load, dlls_of(problems), context.shown(folder)
    is_program = load.process.python is None
    notes = [f"searched: {listed(dict.fromkeys(directory.label for directory in problems[0].importer.search), 8)}."]
    if not is_program and paths.key(folder) in map(paths.key, load.process.path):
        notes.append("the folder is on PATH, but since Python 3.8 an import does not search PATH.")
    remedies: list[Fix] = []
    if is_on_this_windows(context, folder):
        remedies.append(
            fixes.put_on_path(folder) if is_program else fixes.add_dll_directory(folder, f"importing {load.name}")
        )
    if (
        not is_program
        and load.place.parts
        and any(paths.relative(folder, site) for site in (load.place.site, *context.layout.sites))
    ):
        relative = posixpath.relpath("/" + shown.replace("\\", "/"), "/" + load.place.parts[0])
        remedies.append(fixes.add_dll_directory_in_package(f"{load.place.parts[0]}\\__init__.py", relative))
    elif not remedies:
        remedies.append(Fix(f"put {shown} on PATH" if is_program else f"add {shown} with os.add_dll_directory first"))
    remedies.append(Fix(f"move {listed(dlls, 4)} beside {paths.name(load.node.path)}"))
    if doubt:
        message = f"it is uncertain whether {affected(problems)} can find {listed(dlls, 4)}, in {shown}"
        notes = [f"{doubt}. `buildcheck import {load.name}` settles it, on Windows."]
    else:
        message = f"{cannot(problems)}, because {_are(dlls)} in {shown}, which is not searched"
    return finding(
        context, problems, "dll-not-on-search-path", message,
        ending="not on the search path", notes=notes, fixes=remedies, at_most="warning" if doubt else "error",
    )  # fmt: skip


def _debug_runtime(context: LoadContext, problems: list[Problem]) -> Finding:
    message = f"{cannot(problems)}, because it is a debug build and needs {listed(dlls_of(problems))}"
    note = "the debug C runtime comes with Visual Studio only, and may not be redistributed."
    return finding(
        context, problems, "debug-crt", message, ending="not found", notes=[note], fixes=[fixes.build_release()]
    )


def _vc_runtime(context: LoadContext, problems: list[Problem]) -> Finding:
    problems = leading(problems)
    dlls, is_clean = dlls_of(problems), context.system.is_clean
    owner = owner_of(dlls[0]) or Owner("vc-runtime", "")
    if is_clean:
        message = f"{affected(problems)} will load only where {owner.product} is installed, for {listed(dlls, 4)}"
    else:
        message = f"{cannot(problems)}, because {_are(dlls)} missing: {owner.product} is not installed, or is too old"
    return finding(
        context, problems, "vc-runtime-missing", message,
        ending="not on a clean machine" if is_clean else "not found",
        fixes=fixes.obtain(owner, dlls, context.python, problems[0].load.process.arch),
        at_most="warning" if is_clean else "error",
    )  # fmt: skip


def _absent(context: LoadContext, problems: list[Problem], external: ExternalDependency | None) -> Finding:
    dlls = dlls_of(problems)
    notes, remedies = explain_absence(context, problems, dlls)
    if external:
        message = f"{affected(problems)} will load only with {external.needs}, for {listed(dlls, 4)}"
        remedies = list(external.fixes) or remedies
    else:
        message = f"{cannot(problems)}, because {_are(dlls)} missing"
    if not remedies and problems[0].load.process.python is None:
        remedies = [Fix(f"put {listed(dlls, 4)} beside the program, or in a folder on PATH")]
    elif not remedies:
        archive = archive_holding(context, problems[0].load.node.path) or ""
        remedies = [
            Fix(f"install what provides {listed(dlls, 4)}, and add its folder with os.add_dll_directory"),
            fixes.bundle_with_delvewheel(archive if paths.suffix(archive) == ".whl" else ""),
        ]
    return finding(
        context, problems, "dll-not-found", message,
        ending="not found", notes=notes, fixes=remedies, at_most="warning" if external else "error",
    )  # fmt: skip
