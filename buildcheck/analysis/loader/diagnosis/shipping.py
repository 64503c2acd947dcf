"""Trace an absent DLL to what should have shipped it."""

from __future__ import annotations

import re
from typing import NamedTuple

from buildcheck.analysis.fixes import loading as fixes
from buildcheck.analysis.fixes.cuda import install_cuda_torch
from buildcheck.analysis.fixes.pairing import move_torch, reconcile, requirement_on
from buildcheck.analysis.loader.context import LoadContext
from buildcheck.analysis.loader.diagnosis.describing import grouped
from buildcheck.analysis.loader.diagnosis.uncertainty import Uncertainty
from buildcheck.analysis.loader.loads import Load, Problem
from buildcheck.core import paths
from buildcheck.core.findings import Fix
from buildcheck.core.wording import listed
from buildcheck.environment.distributions import Distribution, canonical_name, recorded_files
from buildcheck.environment.installers import install_command
from buildcheck.knowledge.dll_owners import Owner, owner_of, product_of, shipped_with


class ExternalDependency(NamedTuple):
    """Why a working package could lack this DLL on a clean machine. `needs` completes "will load only with"."""

    needs: str
    fixes: tuple[Fix, ...] = ()


def external_dependency(
    context: LoadContext, uncertainty: Uncertainty, load: Load, dll: str
) -> ExternalDependency | None:
    owner = owner_of(dll)
    if owner and owner.kind == "python" and load.session:
        return ExternalDependency("Python's own module imported first")
    if not context.system.is_clean:
        return None
    if owner and owner.kind in ("driver", "windows"):
        return ExternalDependency(owner.product)
    dependant = context.ownership.of(load.node.path)
    for name in _required_names(dependant):
        if not dependant or context.ownership.named(name):
            continue
        if name in map(canonical_name, owner.distributions) if owner else _takes_dlls_from(uncertainty, load, name):
            requirement = requirement_on(dependant, name, context.python)
            pin = f"{name}{requirement.specifier}" if requirement else name
            fix = Fix(
                "install it, or give it to buildcheck too, to have it checked",
                (install_command(context.python, [pin]),),
            )
            return ExternalDependency(f"{name}, which was not given", (fix,))
    if owner and any(context.ownership.named(name) for name in owner.distributions):
        return None
    if owner and owner.kind == "distribution" and not _is_given(context, owner):
        return ExternalDependency(f"{owner.product}, which was not given")
    if owner and owner.clues and uncertainty.mentions(load, *owner.clues):
        return ExternalDependency(f"{owner.product} installed where the package looks for it")
    return None


def _is_given(context: LoadContext, owner: Owner) -> bool:
    """Without metadata, a package folder of the distribution's name shows that it is there."""
    tops = {paths.name(place.top).lower() for place in context.places.values()}
    return owner.distributions[0].lower() in tops


def _required_names(distribution: Distribution | None) -> list[str]:
    matches = (re.match(r"[\w.-]+", line) for line in (distribution.requires if distribution else ()))
    return [canonical_name(match[0]) for match in matches if match]


def _takes_dlls_from(uncertainty: Uncertainty, load: Load, distribution: str) -> bool:
    """A distribution that supplies one of the missing DLLs may supply the others too, unless its DLLs are known."""
    is_namesake = any(
        _is_named_after(dll, distribution) and not owner_of(dll) for dll in uncertainty.missing_from(load)
    )
    return is_namesake or distribution in uncertainty.looked_up_by(load)


def _is_named_after(dll: str, distribution: str) -> bool:
    """As with libfoo2.dll or foo_core.dll and the distribution foo, pyfoo or foo-libs."""
    stem = re.sub(r"[^a-z0-9]", "", dll.lower().rpartition(".")[0]).removeprefix("lib")
    words = [word.removeprefix("lib") for word in distribution.split("-")]
    names = {"".join(words), words[0], words[0].removeprefix("py"), words[-1]} - {"python", "core", "runtime"}
    return any(len(name) >= 3 and stem.startswith(name) for name in names)


def explain_absence(context: LoadContext, problems: list[Problem], dlls: list[str]) -> tuple[list[str], list[Fix]]:
    """Notes and fixes, from the most that is known: a published fault, a lost file, the DLL's owner."""
    first = problems[0]
    dependant = context.ownership.of(first.importer.path)
    notes: list[str] = []
    remedies: list[Fix] = []
    for owner, owned in grouped(dlls, product_of).items():
        if owner:
            notes.append(
                f"{listed(owned, 4)} {'comes' if len(owned) == 1 else 'come'} with {shipped_with(owner, owned)}."
            )
            remedies += fixes.obtain(owner, owned, first.load.process.python, first.load.process.arch)
    if first.load.role != "program" and first.load.essential and not notes:
        notes.append(f"Windows' message names {first.load.node.name}, which is present.")
    if dependant and dependant.key == "torch" and dependant.version.startswith("2.4.0") and "libomp140" in dlls[0]:
        move = move_torch("2.4.1", dependant, context.ownership.distributions, context.python)
        notes.insert(0, "torch's message names fbgemm.dll, which is present.")
        return notes, [Fix(f"torch 2.4.0 was published without it; {move.summary}", move.steps)]
    if loser := _distribution_that_lost(context, dlls[0]):
        notes.append(f"{loser.label} installed it, and it has since been removed. Check the antivirus's quarantine.")
        return notes, [fixes.reinstall(context.python, loser)]
    if provider := _installed_provider(context, dlls[0]):
        if provider.key == "torch" and "cuda" in dlls[0].lower():
            notes.append(f"{provider.label} is a CPU-only build, and {first.load.name} was built for a CUDA one.")
            return notes, [install_cuda_torch("", context.python, provider)]
        notes.append(f"{provider.label} is installed, but has no such file.")
        if dependant and dependant != provider:
            return notes, reconcile(dependant, provider, context.ownership.distributions, context.python)
    return notes, remedies[:4]


def _installed_provider(context: LoadContext, dll: str) -> Distribution | None:
    owner = owner_of(dll)
    names = owner.distributions if owner and owner.kind == "distribution" else ()
    return next(filter(None, map(context.ownership.named, names)), None)


def _distribution_that_lost(context: LoadContext, dll: str) -> Distribution | None:
    for distribution in context.ownership.distributions:
        for file in recorded_files(context.machine, distribution) if distribution.installer else ():
            if paths.name(file).lower() == dll.lower() and not context.machine.is_file(
                paths.join(distribution.site, file)
            ):
                return distribution
    return None
