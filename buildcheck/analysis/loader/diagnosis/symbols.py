"""Findings for a DLL that is found but lacks what is imported from it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from buildcheck.analysis.fixes import loading as fixes
from buildcheck.analysis.fixes.pairing import reconcile, unmet_requirement
from buildcheck.analysis.loader.context import LoadContext
from buildcheck.analysis.loader.diagnosis.describing import (
    cannot,
    finding,
    grouped,
    is_on_this_windows,
    leading,
    owner_label,
    package_of,
)
from buildcheck.analysis.loader.loads import Problem
from buildcheck.analysis.loader.system import ships_with_windows
from buildcheck.core import paths
from buildcheck.core.findings import Finding, Fix
from buildcheck.core.wording import counted, first_of, listed, shortened
from buildcheck.environment.interpreter import runtime_named
from buildcheck.formats.pe.demangle import readable
from buildcheck.formats.pe.image import Symbol
from buildcheck.knowledge.dll_owners import owner_of

_SYMBOLS_SHOWN = 5


def symbol_findings(context: LoadContext, problems: Sequence[Problem]) -> Iterator[Finding]:
    def cause(problem: Problem) -> object:
        """Two distributions that disagree are one cause, however many of their DLLs show it."""
        dependant, provider = context.ownership.of(problem.importer.path), context.ownership.of(problem.fault.path)
        return (dependant, provider) if dependant and provider and dependant != provider else problem.fault.path

    for group in grouped(problems, cause).values():
        yield _finding(context, leading(group))


def shown_symbol(symbol: Symbol) -> str:
    return f"ordinal {symbol}" if isinstance(symbol, int) else shortened(readable(symbol), 160)


def _finding(context: LoadContext, problems: list[Problem]) -> Finding:
    first = problems[0]
    providers = list(dict.fromkeys(paths.name(problem.fault.path) for problem in problems))
    symbols = list(dict.fromkeys(symbol for problem in problems for symbol in problem.fault.symbols))
    what = (
        shortened(shown_symbol(symbols[0]), 70)
        if len(symbols) == 1
        else counted(len(symbols), "symbol") + " that it needs"
    )
    details = first_of(symbols, _SYMBOLS_SHOWN, lambda symbol: f"missing: {shown_symbol(symbol)}")
    rule, (notes, remedies) = "symbol-missing", _explain(context, first)
    if conflict := _conflict(context, first):
        rule, (notes, remedies) = "dll-conflict", conflict
    message = f"{cannot(problems)}, because {listed(providers, 3)} {'lacks' if len(providers) == 1 else 'lack'} {what}"
    return finding(
        context,
        problems,
        rule,
        message,
        ending="found, but another build",
        details=details,
        notes=notes,
        fixes=remedies,
    )


def _conflict(context: LoadContext, problem: Problem) -> tuple[list[str], list[Fix]] | None:
    """Another package's copy was loaded first, and hides the one that this package would have found."""
    found, name = problem.fault.path, paths.name(problem.fault.path)
    winner, loser = package_of(context, found), package_of(context, problem.load.node.path)
    searched = (
        context.layout.file_in(directory.folder, name) for directory in problem.importer.search if directory.folder
    )
    own = next((path for path in searched if path and path != found), "")
    image = context.image(own)
    if not (winner and loser and winner != loser and image) or image.exports.lacking(problem.fault.symbols):
        return None
    note = (
        f"{context.shown(found)} ({owner_label(context, found)}) was loaded first, because {winner} was imported "
        f"before {loser}. It hides {context.shown(own)} ({owner_label(context, own)}), which has what is needed."
    )
    return [note], [fixes.import_first(loser, winner), Fix(f"install releases of the two that share one {name}")]


def _explain(context: LoadContext, problem: Problem) -> tuple[list[str], list[Fix]]:
    found, python, load = problem.fault.path, context.python, problem.load
    name, importer = paths.name(found), problem.importer.name
    dependant, provider = context.ownership.of(problem.importer.path), context.ownership.of(found)
    owner = owner_of(name)
    if runtime_named(name):
        return [f"{importer} was built for another release of Python."], [
            Fix(f"rebuild it for {python.label}, or use the Python that it was built for")
        ]
    if owner and owner.kind == "vc-runtime":
        return [f"{context.shown(found)} is older than the compiler that built {importer}."], newer_runtime(
            context, found
        )
    good = next((copy for copy in context.copies(name, load.process.arch, problem.fault.symbols, load.node.path)), None)
    if good:
        link = next(link for link in problem.importer.links if link.node.path == found)
        notes = [
            f"{context.shown(good)} has what is needed, but {context.shown(found)} is found first "
            f"({link.node.found_in})."
        ]
        if link.node.found_in == "Windows" and is_on_this_windows(context, good):
            return notes, [fixes.add_dll_directory(paths.parent(good))]
        if (provider and provider != dependant) or not is_on_this_windows(context, found):
            return notes, [
                Fix(f"replace {context.shown(found)} with {context.shown(good)}, or load that one first with ctypes")
            ]
        searched = paths.key(paths.parent(good)) in (
            paths.key(directory.folder) for directory in problem.importer.search
        )
        remedy = fixes.set_aside(found, "take the stale copy out of the way")
        steps = remedy.steps + (() if searched else fixes.add_dll_directory(paths.parent(good)).steps)
        return notes, [Fix(remedy.summary + ", and add the other's folder in Python" * (not searched), steps)]
    if dependant and provider and dependant != provider:
        requirement = unmet_requirement(dependant, provider, python)
        note = (
            f"{dependant.label} requires {requirement}, and {provider.label} is installed."
            if requirement
            else f"{dependant.label} was built against another build of {provider.name} than {provider.version}."
        )
        return [note], reconcile(dependant, provider, context.ownership.distributions, python)
    if not provider and ships_with_windows(name) and paths.relative(found, context.system.root or "?"):
        return [f"{importer} was built for a newer Windows."], [
            Fix("update Windows, or use an older release of the package")
        ]
    remedies = [Fix(f"use the {name} that {importer} was linked against, or rebuild {importer} against this one")]
    if dependant and dependant.installer and not dependant.is_local and dependant == provider:
        remedies.insert(0, fixes.reinstall(python, dependant))
    return [], [*remedies, *(fixes.obtain(owner, [name], python) if owner and owner.kind == "driver" else ())]


def newer_runtime(context: LoadContext, old: str) -> list[Fix]:
    """Fixes for a Visual C++ runtime DLL that is too old, by where it is."""
    python = context.python
    if python.origin == "conda" and paths.key(paths.parent(old)) in map(
        paths.key, (python.base_prefix, *python.conda_dll_folders)
    ):
        return [fixes.update_conda_runtime(python)]
    update = fixes.install_redistributable(python.arch, update=True)
    if not context.system.is_clean and paths.relative(old, context.system.root):
        return [update]
    why = f"take {context.shown(old)} out of the way, so that the Redistributable's is used"
    return [fixes.set_aside(old, why) if is_on_this_windows(context, old) else Fix(why)]
