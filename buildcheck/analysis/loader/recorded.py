"""Hold the given wheels and folders against their RECORD files, which show a binary that is absent or cut short."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from buildcheck.analysis.loader.grouping import grouped
from buildcheck.core import paths
from buildcheck.environment.distributions import Distribution, installed_distributions
from buildcheck.environment.records import changed_files, read_record

if TYPE_CHECKING:
    from buildcheck.analysis.loader.inputs import Input
    from buildcheck.machine.base import Machine

# PyInstaller and cx_Freeze copy a distribution's metadata, and only those of its files that the program needs.
FROZEN_LIBRARIES = ("base_library.zip", "library.zip")


def changed_distributions(machine: Machine, inputs: Sequence[Input]) -> Iterator[Distribution]:
    """Those with a binary, inside what was given, that is not as RECORD says."""
    for site, given in grouped((each for each in inputs if not each.is_file), lambda each: each.site).items():
        if any(machine.is_file(paths.join(site, name)) for name in FROZEN_LIBRARIES):
            continue
        by_name = grouped(machine.glob(site, "*.dist-info"), lambda path: paths.name(path).partition("-")[0].lower())
        # Of two RECORDs for one name, there is no telling which is of the release that is there.
        changed = {path for path, *stale in by_name.values() if not stale and _has_changed(machine, site, path, given)}
        if changed:
            yield from (each for each in installed_distributions(machine, [site]) if each.metadata_path in changed)


def _has_changed(machine: Machine, site: str, dist_info: str, given: list[Input]) -> bool:
    binaries = read_record(machine, dist_info, (".pyd", ".dll"))
    changed = (paths.join(site, file.path) for file in changed_files(machine, site, binaries))
    return any(paths.relative(path, each.path) is not None for path in changed for each in given)
