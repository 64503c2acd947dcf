"""Which package and distribution a file belongs to."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache, cached_property, partial
from typing import TYPE_CHECKING, NamedTuple

from buildcheck.analysis.loader.grouping import grouped
from buildcheck.analysis.loader.layout import BINARY_SUFFIXES, Layout
from buildcheck.core import paths
from buildcheck.environment.distributions import (
    Distribution,
    canonical_name,
    conda_packages,
    installed_distributions,
    recorded_files,
)

if TYPE_CHECKING:
    from buildcheck.environment.interpreter import Interpreter
    from buildcheck.machine.base import Machine

# A folder such as torch\lib has no __init__.py, so its package is looked for this far above the input.
_LEVELS_ABOVE_INPUT = 3


class PackageLocation(NamedTuple):
    """A folder as Python sees it: the sys.path entry above it, and the folder names from there down."""

    site: str
    parts: tuple[str, ...]

    @classmethod
    def below(cls, site: str, folder: str) -> PackageLocation:
        return cls(site, tuple(filter(None, (paths.relative(folder, site) or "").replace("\\", "/").split("/"))))

    @property
    def top(self) -> str:
        """The top-level package's folder, or the site for a file that lies directly in it."""
        return paths.join(self.site, *self.parts[:1])


def is_package(machine: Machine, folder: str) -> bool:
    return machine.is_file(paths.join(folder, "__init__.py")) or bool(machine.glob(folder, "__init__.*pyd"))


def is_site(machine: Machine, folder: str) -> bool:
    return paths.name(folder).lower() == "site-packages" or bool(machine.glob(folder, "*.dist-info"))


class PackageLocator:
    """Where Python would see the folders inside one input folder."""

    def __init__(self, machine: Machine, given: str) -> None:
        self._given = given
        self._is_site, self._is_package = cache(partial(is_site, machine)), cache(partial(is_package, machine))

    def of(self, folder: str) -> PackageLocation:
        site, current, spare = self._given, folder, _LEVELS_ABOVE_INPUT
        while (above := paths.parent(current)) != current:
            is_inside, name = paths.relative(current, self._given) is not None, paths.name(current).lower()
            if name in ("platlib", "purelib") or self._is_site(current):
                site = current if is_inside or name == "site-packages" else site
                break
            if self._is_package(current):
                site, spare = above, 0
            elif not is_inside and (spare := spare - 1) < 0 and "site-packages" not in current.lower():
                break
            current = above
        return PackageLocation.below(site, folder)


class Ownership:
    """The distributions in sight. Their metadata is read only when a finding needs it, unless it is `known`."""

    def __init__(self, layout: Layout, python: Interpreter, known: Sequence[Distribution] | None = None) -> None:
        self._layout, self._python, self._known = layout, python, known
        self.files_of = cache(partial(recorded_files, layout.machine))
        self._binaries_of = cache(self._read_binaries)

    @cached_property
    def distributions(self) -> Sequence[Distribution]:
        if self._known is not None:
            return self._known
        sites = dict.fromkeys([*self._layout.sites, *self._layout.installed])
        return installed_distributions(self._layout.machine, sites)

    def named(self, name: str) -> Distribution | None:
        return self._by_name.get(canonical_name(name))

    def of(self, path: str) -> Distribution | None:
        if owner := self.that_lists(path):
            return owner
        if self._python.origin == "conda" and paths.relative(path, self._python.base_prefix):
            return self._conda_binaries.get(paths.key(path))
        return self._namesake(path)  # Without a RECORD, the folder's name is the only tie.

    def that_lists(self, path: str) -> Distribution | None:
        """The one whose RECORD holds this binary. Most often that is its folder's namesake, and no other is read."""
        namesake, key = self._namesake(path), paths.key(path)
        return namesake if namesake and key in self._binaries_of(namesake) else self._binaries.get(key)

    def that_lost(self, dll: str) -> Distribution | None:
        """The one that installed a file of this name, which is no longer there."""
        recorded, is_file = self._recorded_by_name.get(dll.lower(), ()), self._layout.machine.is_file
        return next((owner for path, owner in recorded if owner.installer and not is_file(path)), None)

    def _namesake(self, path: str) -> Distribution | None:
        return self.named(self._layout.shown(path).split("\\")[0].removesuffix(".libs"))

    def _read_binaries(self, distribution: Distribution) -> set[str]:
        files = self.files_of(distribution, BINARY_SUFFIXES)
        return {paths.key(paths.join(distribution.site, file)) for file in files}

    def _index(self, distributions: Sequence[Distribution]) -> dict[str, Distribution]:
        return {path: distribution for distribution in distributions for path in self._binaries_of(distribution)}

    @cached_property
    def _by_name(self) -> dict[str, Distribution]:
        return {found.key: found for found in reversed(self.distributions)}

    @cached_property
    def _binaries(self) -> dict[str, Distribution]:
        return self._index(self.distributions)

    @cached_property
    def _conda_binaries(self) -> dict[str, Distribution]:
        return self._index(conda_packages(self._layout.machine, self._python.base_prefix))

    @cached_property
    def _recorded_by_name(self) -> dict[str, list[tuple[str, Distribution]]]:
        return grouped(self._binaries.items(), lambda pair: paths.name(pair[0]))
