"""Faults between packages that each load alone: DLLs of one name, two OpenMP runtimes, an old C++ runtime."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, partial
from typing import NamedTuple

from buildcheck.analysis.fixes import loading as fixes
from buildcheck.analysis.loader.context import LoadContext
from buildcheck.analysis.loader.diagnosis.describing import (
    cannot,
    finding,
    grouped,
    location_of,
    owner_label,
    package_of,
)
from buildcheck.analysis.loader.diagnosis.hazards import reached
from buildcheck.analysis.loader.diagnosis.symbols import newer_runtime, shown_symbol
from buildcheck.analysis.loader.graph import Fault, Node
from buildcheck.analysis.loader.loads import Load, Problem
from buildcheck.core import paths
from buildcheck.core.findings import Finding, Fix, Severity
from buildcheck.core.wording import listed
from buildcheck.formats.pe.image import Image, Symbol
from buildcheck.formats.pe.resources import file_version

_CXX_RUNTIME = re.compile(r"msvcp140(-[0-9a-f]+)?\.dll", re.IGNORECASE)
# From this toolset on, std::mutex has a constexpr constructor, and older runtimes crash on its first lock.
_NEW_MUTEX = (14, 40)
_OPENMP_MARK = "__kmpc_fork_call"


class _Use(NamedTuple):
    package: str
    importer: Node
    # Empty where a clean machine has no copy of its own.
    provider: str
    symbols: tuple[Symbol, ...]


def _needs_new_runtime(importer: Image | None, symbols: Sequence[Symbol]) -> bool:
    is_new = importer is not None and importer.linker_version >= _NEW_MUTEX
    return is_new and "_Mtx_lock" in symbols and "_Mtx_init_in_situ" not in symbols


def _old_version(context: LoadContext, path: str) -> str | None:
    version = file_version(context.machine, path) if path and _CXX_RUNTIME.fullmatch(paths.name(path)) else None
    return "{}.{}".format(*version) if version and version[:2] < _NEW_MUTEX else None


def old_runtime_findings(context: LoadContext, loads: Sequence[Load]) -> Iterator[Finding]:
    """For loads in which an old msvcp140.dll is the one that answers."""
    old_version = cache(partial(_old_version, context))
    problems = [
        Problem(load, chain, Fault("symbols", link.node.name, link.node.path))
        for load, chain in reached(loads)
        for link in chain.node.links
        if _needs_new_runtime(context.image(chain.node.path), link.symbols) and old_version(link.node.path)
    ]
    for path, group in grouped(problems, lambda problem: problem.fault.path).items():
        note = f"{group[0].importer.name} was built by MSVC 14.40 or later, and crashes at its first std::mutex lock."
        winner, loser = package_of(context, path), group[0].load.name.partition(".")[0]
        is_order = group[0].load.session is None and winner and winner != loser
        remedies = [*([fixes.import_first(loser, winner)] if is_order else []), *newer_runtime(context, path)]
        message = f"{cannot(group)} safely, because {context.shown(path)} is too old: version {old_version(path)}"
        yield finding(context, group, "vc-runtime-too-old", message, ending="too old", notes=[note], fixes=remedies)


def conflict_findings(context: LoadContext, loads: Sequence[Load]) -> Iterator[Finding]:
    """`loads` hold each package as it loads alone. Windows lets the first DLL of a name serve every later import."""
    uses: dict[str, list[_Use]] = {}
    brought: dict[str, dict[str, Node]] = {}
    essential = (load for load in loads if load.essential and load.role != "program")
    for package, own in grouped(essential, lambda load: load.name.partition(".")[0]).items():
        for _, chain in reached(own):
            node = chain.node
            if not node.settled:
                brought.setdefault(package, {}).setdefault(node.path, node)
            wanted = [
                (link.node.name, link.node.path, link.symbols) for link in node.links if link.node.found_in != "Python"
            ]
            wanted += [
                (fault.dll, "", fault.symbols) for fault in node.faults if fault.dll.lower().startswith("msvcp140")
            ]
            for name, provider, symbols in wanted:
                uses.setdefault(name.lower(), []).append(_Use(package, node, provider, symbols))
    rivals = grouped(
        ((package, node) for package, nodes in brought.items() for node in nodes.values()),
        lambda pair: pair[1].name.lower(),
    )
    old_version = cache(partial(_old_version, context))
    for name, copies in rivals.items():
        users = uses.get(name, [])
        if len({use.provider for use in users} | {node.path for _, node in copies}) < 2:
            continue
        # One test against every importer's needs, so that many copies and many importers do not multiply.
        needed = list({symbol for use in users for symbol in use.symbols})
        clashes = [
            (package, node.path, use)
            for package, node in copies
            if (image := context.image(node.path)) and (image.exports.lacking(needed) or old_version(node.path))
            for use in _broken_by(context, node.path, image, users, old_version)
            if use.package != package
            and node.path not in brought[use.package]
            and use.importer.path not in brought[package]
        ]
        if clashes:
            yield _clash_finding(context, clashes)
    runtimes = openmp_runtimes(context, _loaded_side_by_side(brought))
    if len(runtimes) > 1:
        yield openmp_finding(context, runtimes, "warning")


def _broken_by(
    context: LoadContext, rival: str, image: Image, uses: Iterable[_Use], old_version: Callable[[str], str | None]
) -> Iterator[_Use]:
    for use in uses:
        own = context.image(use.provider)
        if use.provider == rival or (own and own.exports.lacking(use.symbols) and not own.is_wine_builtin):
            continue
        is_too_old = _needs_new_runtime(context.image(use.importer.path), use.symbols) and old_version(rival)
        if (lacking := image.exports.lacking(use.symbols)) or (is_too_old and not old_version(use.provider)):
            yield use._replace(symbols=tuple(lacking))


def _clash_finding(context: LoadContext, clashes: list[tuple[str, str, _Use]]) -> Finding:
    first, rival, use = clashes[0]
    name, old = paths.name(rival), _old_version(context, rival)
    victims = list(dict.fromkeys(each.package for package, _, each in clashes if package == first))
    evidence = [f"{context.shown(path)} ({owner_label(context, path)})" for path in (rival, use.provider) if path]
    lack = f"needs {shown_symbol(use.symbols[0])}" if use.symbols else "was built by MSVC 14.40 or later"
    evidence.append(f"{context.shown(use.importer.path)} {lack}")
    both_ways = any(package == use.package and each.package == first for package, _, each in clashes)
    remedies = [] if both_ways else [fixes.import_first(use.package, first)]
    remedies += (
        newer_runtime(context, rival)
        if old
        else [Fix(f"install releases of the two that share one {name}, or use them in separate processes")]
    )
    why = f"its {name} is version {old}, and is then used by both" if old else f"each has a different {name}"
    return Finding(
        "vc-runtime-too-old" if old else "dll-conflict", "warning", name,
        f"importing {first} before {listed(victims, 3, 'or')} will fail, because {why}",
        tuple(evidence), ("the other order fails too.",) * both_ways, tuple(remedies), (location_of(context, rival),),
    )  # fmt: skip


def _loaded_side_by_side(brought: dict[str, dict[str, Node]]) -> list[str]:
    """Of the files with one name only the first is loaded, unless another is named by its full path."""
    nodes = [node for nodes in brought.values() for node in nodes.values()]
    files: list[str] = []
    for group in grouped(nodes, lambda node: node.name.lower()).values():
        by_name = [node.path for node in group if node.found_in != "its full path"]
        files += [*by_name[:1], *(node.path for node in group if node.found_in == "its full path")]
    return files


def openmp_runtimes(context: LoadContext, files: Iterable[str]) -> list[str]:
    """The distinct Intel or LLVM OpenMP runtimes among these files."""
    runtimes: list[str] = []
    for path in dict.fromkeys(files):
        image = context.image(path) if "omp" in paths.name(path).lower() or path in context.places else None
        is_runtime = image and _OPENMP_MARK in image.exports.names and _OPENMP_MARK not in image.exports.forwarders
        if is_runtime and not any(context.are_identical(path, other) for other in runtimes):
            runtimes.append(path)
    return runtimes


def openmp_finding(context: LoadContext, runtimes: Sequence[str], severity: Severity) -> Finding:
    owners = listed(dict.fromkeys(owner_label(context, path) for path in runtimes)) or "the imported packages"
    outcome = "the process aborted" if severity == "error" else "a process that starts two of them will abort"
    return Finding(
        "openmp-duplicate", severity, paths.name(runtimes[-1]) if runtimes else "OpenMP",
        f"{owners} bring different OpenMP runtimes, and {outcome}",
        tuple(f"{context.shown(path)} ({owner_label(context, path)})" for path in runtimes), (),
        tuple(fixes.share_one_openmp()), tuple(location_of(context, path) for path in runtimes[:1]),
    )  # fmt: skip
