"""Findings for files that load, but will fail later or on another machine."""

from __future__ import annotations

from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import replace

from buildcheck.analysis.fixes import loading as fixes
from buildcheck.analysis.loader.context import LoadContext
from buildcheck.analysis.loader.diagnosis.describing import (
    affected,
    dlls_of,
    finding,
    grouped,
    is_on_this_windows,
    location_of,
)
from buildcheck.analysis.loader.diagnosis.symbols import shown_symbol
from buildcheck.analysis.loader.graph import DependencyChain, Fault, Node, chains
from buildcheck.analysis.loader.loads import Load, Problem
from buildcheck.analysis.loader.process import PLAIN, Process
from buildcheck.analysis.loader.system import ships_with_windows
from buildcheck.core import paths
from buildcheck.core.findings import Finding, Fix
from buildcheck.core.steps import RenameFile
from buildcheck.core.wording import listed
from buildcheck.knowledge.dll_owners import owner_of

_DRIVER_DLLS = ("nvcuda.dll", "nvfatbinaryloader.dll", "nvml.dll", "nvapi64.dll", "nvcuvid.dll", "nvencodeapi64.dll")


def reached(loads: Sequence[Load]) -> Iterator[tuple[Load, DependencyChain]]:
    """Each file that the loads bring in, once, with the first load that does."""
    seen: set[Node] = set()
    for load in loads:
        if load.node not in seen:
            yield from ((load, chain) for chain in chains([load.node], skip=seen) if chain.node.path)


def bundled_drivers(context: LoadContext, loaded_files: Iterable[str]) -> Iterator[Finding]:
    folders = dict.fromkeys(map(paths.parent, context.places))
    beside = (context.layout.file_in(folder, dll) for folder in folders for dll in _DRIVER_DLLS)
    loaded = (path for path in loaded_files if paths.name(path).lower() in _DRIVER_DLLS)
    files = [
        path
        for path in dict.fromkeys(filter(None, (*beside, *loaded)))
        if context.system.is_clean or paths.relative(path, context.system.root) is None
    ]
    for folder, group in grouped(files, paths.parent).items():
        names = listed(map(paths.name, group))
        steps = tuple(
            RenameFile(path, paths.name(path) + ".off") for path in group if is_on_this_windows(context, path)
        )
        yield Finding(
            "driver-dll-bundled", "warning", paths.name(group[0]),
            f"{context.shown(folder)} holds a copy of the NVIDIA driver's {names}, which hides the installed driver's",
            tuple(map(context.shown, group)),
            ("with any other driver version the program starts, and then fails at its first CUDA call.",),
            (Fix(f"remove the copy of {names}; the driver puts the right one in System32", steps),),
            (location_of(context, group[0]),),
        )  # fmt: skip


def present_debug_runtimes(context: LoadContext, loads: Sequence[Load]) -> Iterator[Finding]:
    problems = [
        Problem(load, chain, Fault("missing", link.node.name))
        for load, chain in reached([load for load in loads if not context.python.debug])
        for link in chain.node.links
        if link.node.path and "d" in link.node.name[4:-4].lower() and _is_debug_runtime(link.node.name)
    ]
    if problems:
        message = f"{affected(problems)} needs the debug C runtime, which is present here and on few other machines"
        yield finding(
            context, problems, "debug-crt", message, ending="present", fixes=[fixes.build_release()], at_most="warning"
        )


def _is_debug_runtime(dll: str) -> bool:
    return dll.lower().startswith(("ucrt", "vc", "msvc", "concrt", "mfc", "libomp")) and bool(
        (owner := owner_of(dll)) and owner.kind == "debug-runtime"
    )


def delay_loads(context: LoadContext, loads: Sequence[Load], loaded_since: Container[str] = ()) -> Iterator[Finding]:
    problems: list[Problem] = []
    later: dict[Process, Process] = {}
    seen: set[str] = set()
    for load, chain in reached([load for load in loads if load.essential]):
        node, image = chain.node, None if chain.node.settled else context.image(chain.node.path)
        if image and image.delay_imports and node.path not in seen:
            seen.add(node.path)
            process = later[load.process] = later.get(load.process) or load.process.fork()
            for dll, symbols in (each for each in image.delay_imports if each.dll.lower() not in loaded_since):
                caller = process.load_by_name(node.path, dll, PLAIN, symbols)
                for step in chains([caller], broken_only=True):
                    faults = (fault for fault in step.node.faults if _matters_later(context, fault))
                    via = tuple(step.nodes()[1:])
                    problems += [Problem(load, chain, fault._replace(via=via + fault.via)) for fault in faults]
    for group in grouped(problems, lambda problem: problem.load.place.top).values():
        yield _delay_finding(context, group)


def _matters_later(context: LoadContext, fault: Fault) -> bool:
    """Delay-loading is how a program copes without a driver or a newer Windows; msvcp140 does it for concrt140."""
    owner = owner_of(fault.dll)
    is_optional = owner is not None and owner.kind in ("driver", "windows", "vc-runtime")
    return not (is_optional or ships_with_windows(fault.dll) or context.is_supplied(fault.dll))


def _delay_finding(context: LoadContext, problems: list[Problem]) -> Finding:
    dlls, first = dlls_of(problems), problems[0]
    copies = context.copies(dlls[0], first.load.process.arch, near=first.importer.path) if not first.fault.path else []
    remedies = [Fix("if that feature is used, load the DLL by its full path first, or put its folder on PATH")]
    notes = [
        f"{context.shown(copy)} exists, but a delay load searches only Python's folder, Windows and PATH."
        for copy in copies[:1]
    ]
    if not copies and (owner := owner_of(dlls[0])):
        notes.append(f"{dlls[0]} comes with {owner.product}.")
    details = [
        f"missing: {shown_symbol(symbol)}" for symbol in first.fault.symbols[:5] if first.fault.kind == "symbols"
    ]
    message = f"{affected(problems)} may crash at the first call into {listed(dlls, 4)}, which it loads late"
    ending = "delay-loaded, and " + ("unusable" if first.fault.path else "not found")
    found = finding(
        context, problems, "delay-load-missing", message, ending=ending, details=details, notes=notes, fixes=remedies
    )
    return replace(found, severity="warning")
