"""Checks of pip's targets that are on their way to their rules' files."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from buildcheck.analysis.fixes.targets import ask_for, build_anyway, build_faults
from buildcheck.analysis.fixes.wheels import use_python
from buildcheck.analysis.targets.hooks import target_check
from buildcheck.core.findings import Finding, Fix
from buildcheck.core.steps import Snippet
from buildcheck.core.versions import numbers
from buildcheck.core.wording import first_of, listed

if TYPE_CHECKING:
    from buildcheck.analysis.targets.installation import Installation
    from buildcheck.analysis.targets.missing_wheels import MissingWheel


# python_too_new
@target_check
def releases_without_a_wheel(installation: Installation) -> Iterator[Finding]:
    """One finding for them all, since one choice of releases, or one Python, has to suit them all."""
    if not (missing := installation.missing_for("new python")):
        return
    evidence = []
    for each in missing:
        evidence += [*first_of(each.askers, 2), *(each.alternatives.evidence() if each.alternatives else ())]
        if each.requires_python:
            evidence.append(f"{each.label} requires Python {each.requires_python}")
    notes = build_faults(missing)
    if unbuildable := [each.label for each in missing if not each.source]:
        notes.insert(0, f"there is no source that the installer could build for {listed(unbuildable)}.")
    will_fail = any(each.will_fail for each in missing)
    if not will_fail:
        notes.append("the installer will compile instead. That is slow, and old sources often fail on a new Python.")
    labels = listed(each.label for each in missing)
    yield Finding(
        "python-too-new",
        "error" if will_fail else "warning",
        ", ".join(each.name for each in missing),
        f"{labels} {'has' if len(missing) == 1 else 'have'} no wheel for {installation.python.label}",
        evidence=tuple(first_of(evidence, 30)),
        notes=tuple(notes),
        fixes=tuple(_ways_to_wheels(installation, missing)),
    )


def _ways_to_wheels(installation: Installation, missing: list[MissingWheel]) -> list[Fix]:
    python, fixes = installation.python, []
    found = [each.alternatives for each in missing if each.alternatives]
    nearest = {each.name: each.nearest for each in found if each.nearest}
    if len(nearest) == len(found) and installation.repinned is not None:
        fixes.append(ask_for(installation, installation.repinned, "the nearest with a wheel for this Python"))
    common = set.intersection(*(set(each.pythons) for each in found))
    if older := [release for release in common if numbers(release) <= python.version[:2]]:
        fixes.append(use_python(max(older, key=numbers), python, "the newest with a wheel for what was asked for"))
    if all(each.other_architecture for each in found):
        fixes.append(use_python(python.release, python, "which has the wheels", found[0].other_architecture))
    if nearest and not fixes:
        fixes.append(ask_for(installation, nearest, "the nearest with a wheel; other pins may have to move too"))
    return fixes + build_anyway(missing) or [Fix("use an older Python, or releases that were made for this one")]


# python_mismatch
@target_check
def release_for_another_python(installation: Installation) -> Iterator[Finding]:
    python = installation.python
    for each in installation.missing_for("old python"):
        assert each.alternatives
        nearest, pythons = each.alternatives.nearest, each.alternatives.pythons
        fixes = [ask_for(installation, {each.name: nearest}, "the nearest that runs on this Python")] if nearest else []
        if pythons:
            fixes.append(use_python(pythons[0], python, f"the oldest that {each.label} has a wheel for"))
        needed = each.requires_python or listed(pythons, joiner="or")
        message = f"{each.label} needs Python {needed}, and this is {python.release}"
        fixes = fixes or [Fix(f"use Python {needed}")]
        yield Finding("python-mismatch", "error", each.name, message, tuple(each.askers), fixes=tuple(fixes))
    for wheel in installation.foreign_wheels:
        if any(tag.platform in ("any", python.platform_tag) for tag in wheel.tags):
            fix = Fix(f"get the wheel of {wheel.name} for {python.label}, which has {python.tag} in its name")
            message = f"{wheel.filename} is not for Python {python.release}"
            evidence = (f"it requires Python {wheel.requires_python}",) if wheel.requires_python else ()
            yield Finding("python-mismatch", "error", wheel.name, message, evidence, fixes=(fix,))


# arch_mismatch
@target_check
def wheel_for_another_platform(installation: Installation) -> Iterator[Finding]:
    python = installation.python
    if missing := installation.missing_for("architecture"):
        yield Finding(
            "arch-mismatch",
            "error" if any(each.will_fail for each in missing) else "warning",
            ", ".join(each.name for each in missing),
            f"this Python is {python.arch}, and only x64 has a wheel of {listed(each.label for each in missing)}",
            evidence=tuple(first_of([line for each in missing for line in each.askers], 6)),
            notes=tuple(build_faults(missing)),
            fixes=(use_python(python.release, python, "which has the wheels", "x64"), *build_anyway(missing)),
        )
    for wheel in installation.foreign_wheels:
        platforms = sorted({tag.platform for tag in wheel.tags})
        if "any" not in platforms and python.platform_tag not in platforms:
            fix = Fix(f"get the wheel of {wheel.name} that has {python.platform_tag} in its name")
            message = f"{wheel.filename} is for {listed(platforms)}, and this Python is for {python.platform_tag}"
            yield Finding("arch-mismatch", "error", wheel.name, message, fixes=(fix,))


# windows_unsupported
@target_check
def published_for_other_systems(installation: Installation) -> Iterator[Finding]:
    if not (missing := installation.missing_for("platform")):
        return
    lines = [f'{each.name}{each.demands[0].specifier}; sys_platform != "win32"' for each in missing]
    fixes = [Fix("install it under WSL")]
    if not any(demand.parent for each in missing for demand in each.demands):
        fixes.insert(0, Fix("if the program runs without it, leave it out on Windows", tuple(map(Snippet, lines))))
    yield Finding(
        "windows-unsupported",
        "error",
        ", ".join(each.name for each in missing),
        f"there is no wheel for Windows, and no source, of {listed(each.label for each in missing)}",
        evidence=tuple(first_of([line for each in missing for line in each.askers], 6)),
        fixes=tuple(fixes),
    )


# requirement_unmet
@target_check
def unavailable_releases(installation: Installation) -> Iterator[Finding]:
    for each in installation.missing_for("conflict"):
        fix = Fix(
            f"loosen one of these, or move a package that requires {each.name} to a release that accepts the rest"
        )
        message = f"no release of {each.name} meets all that is asked of it"
        yield Finding("requirement-unmet", "error", each.name, message, tuple(first_of(each.askers, 8)), fixes=(fix,))
    for each in installation.missing_for("no release"):
        settings, evidence = each.releases.settings, each.askers
        evidence += [f"looked in {place}" for place in (*settings.indexes, *settings.find_links)]
        if usable := each.releases.candidates_near(each.demands[0].specifier, installation.python):
            evidence.append(f"the nearest releases for this Python are {listed(str(file.version) for file in usable)}")
        message = (
            f"the index has no release for {each.wanted}" if each.releases.files else f"the index has no {each.name}"
        )
        fixes = _ways_to_a_release(installation, each, str(usable[0].version) if usable else "")
        yield Finding("requirement-unmet", "error", each.name, message, tuple(evidence), fixes=tuple(fixes))


def _ways_to_a_release(installation: Installation, missing: MissingWheel, nearest: str) -> Iterator[Fix]:
    from buildcheck.knowledge.module_names import DISTRIBUTION_OF_MODULE
    from buildcheck.knowledge.package_sources import variant_index

    for bound in (bound for demand in missing.demands for bound in demand.specifier):
        if (url := variant_index(missing.name, bound.version)) and url not in missing.releases.settings.indexes:
            yield Fix(
                "add the index that serves this build, to the command or the file",
                (Snippet(f"--extra-index-url {url}"),),
            )
    if missing.alternatives:
        yield Fix("let the installer take both wheels and sources: leave out --only-binary and --no-binary")
    elif nearest and not any(demand.parent for demand in missing.demands):
        yield ask_for(installation, {missing.name: nearest}, "which exists")
    elif meant := DISTRIBUTION_OF_MODULE.get(missing.name):
        yield Fix(f"{missing.name} is a module's name; ask for {meant}")
    else:
        yield Fix("check the name and the version, or add the index that has it with --extra-index-url")
