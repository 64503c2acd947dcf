"""An installed package lacks what it requires.

A package's metadata names the releases of other packages that it works with. `pip install --no-deps`, a later install
of something else, or mixing pip and conda can leave those unmet. An absent requirement fails when it is imported. A
release outside the range often works, unless native code was built against the one that is required.

What to do: Install the release that is required, or move the package that requires it to one that accepts what is
installed.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from buildcheck.analysis.packages.hooks import package_check
from buildcheck.core.findings import Finding, Fix
from buildcheck.core.rule import Rule
from buildcheck.core.wording import first_of, listed
from buildcheck.environment.installers import install_command
from buildcheck.environment.requirements import accepts
from buildcheck.knowledge.distribution_families import family_of

if TYPE_CHECKING:
    from buildcheck.analysis.packages.installed import Dependency, InstalledPackages
    from buildcheck.environment.distributions import Distribution

RULE = Rule(follows_from=("torch-mismatch", "numpy-abi"))


@package_check("requirements")
def unmet_requirements(installed: InstalledPackages) -> Iterator[Finding]:
    absent: dict[Distribution, list[Dependency]] = {}
    for name, dependencies in installed.dependencies.items():
        provider = installed.named(name)
        judged = [each for each in dependencies if installed.is_judged(each.dependant)]
        if provider is None:
            for dependency in judged if not _has_a_substitute(installed, name) else ():
                absent.setdefault(dependency.dependant, []).append(dependency)
        elif unmet := [each for each in judged if not accepts(each.requirement, provider.version)]:
            yield _other_release(installed, provider, unmet)
    for dependant, dependencies in absent.items():
        if finding := _absent(installed, dependant, dependencies):
            yield finding


def _has_a_substitute(installed: InstalledPackages, name: str) -> bool:
    """Another of its family, or its package without metadata, as conda and frozen applications leave it."""
    return any(map(installed.named, family_of(name))) or name.replace("-", "_") in installed.top_level_names


def _absent(installed: InstalledPackages, dependant: Distribution, dependencies: list[Dependency]) -> Finding | None:
    from buildcheck.analysis.packages.sure_imports import absent_imports

    imports = absent_imports(installed, dependant)
    if dependant.installer == "conda" and not imports:
        return None  # conda goes by its own list of requirements, which often leaves some of these out.
    names = list(dict.fromkeys(each.requirement.name for each in dependencies))
    wanted = [_all_ranges(installed, name) for name in names]
    # By the same installer, but not from the index of the dependant's build variant.
    step = install_command(installed.python, wanted, like=replace(dependant, version=""))
    fix = Fix(f"install {listed(names)}", (step,))
    lack = f"requires {listed(names)}, which {'is' if len(names) == 1 else 'are'} not installed"
    if not imports:
        note = "whatever part of it uses that will fail."
        message = f"{dependant.label} {lack}"
        return Finding("requirement-unmet", "warning", dependant.name, message, notes=(note,), fixes=(fix,))
    evidence = first_of(list(imports.items()), 4, lambda pair: f"{pair[1]} imports {pair[0]}".replace("/", "\\"))
    message = f"{dependant.label} cannot be imported: it {lack}"
    return Finding("requirement-unmet", "error", dependant.name, message, tuple(evidence), fixes=(fix,))


def _other_release(installed: InstalledPackages, provider: Distribution, unmet: list[Dependency]) -> Finding:
    dependants = list(dict.fromkeys(each.dependant for each in unmet))
    names = [each.name for each in dependants]
    upgrade = install_command(installed.python, names, like=dependants[0], upgrade=True)
    fixes = [Fix(f"move {listed(names)} to a release that may accept {provider.label}", (upgrade,))]
    notes = []
    if _can_all_be_met(installed.dependencies[provider.key]):
        step = install_command(installed.python, [_all_ranges(installed, provider.name)], like=provider)
        fixes.insert(0, Fix(f"install a {provider.name} that every package here accepts", (step,)))
    else:
        notes.append(f"no release of {provider.name} suits all the packages here that require it.")
    evidence = first_of(
        unmet, 6, lambda each: f"{each.dependant.label} requires {provider.name}{each.requirement.specifier}"
    )
    return Finding(
        "requirement-unmet",
        "warning",
        ", ".join(names),
        f"{provider.label} is installed, and {listed(each.label for each in dependants)} asked for another release",
        evidence=tuple(evidence),
        notes=tuple(notes),
        fixes=tuple(fixes),
    )


def _all_ranges(installed: InstalledPackages, name: str) -> str:
    """A requirement that holds what every distribution asks of this one, so that meeting it breaks no other."""
    requirements = [each.requirement for each in installed.dependants_of(name)]
    bounds = sorted({str(bound) for each in requirements for bound in each.specifier})
    extras = sorted({extra for each in requirements for extra in each.extras})
    return name + (f"[{','.join(extras)}]" if extras else "") + ",".join(bounds)


def _can_all_be_met(dependencies: list[Dependency]) -> bool:
    """If any version is in every range, so is one of the bounds, or one just past a bound."""
    bounds = [bound.version.removesuffix(".*") for each in dependencies for bound in each.requirement.specifier]
    candidates = ["0", *bounds, *(bound + ".0.0.1" for bound in bounds if bound.replace(".", "").isdecimal())]
    return any(all(accepts(each.requirement, version) for each in dependencies) for version in candidates)
