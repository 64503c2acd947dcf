"""Which package and distribution a file belongs to."""

from __future__ import annotations

from functools import cache, cached_property, partial
from typing import NamedTuple

from buildcheck.analysis.loader.layout import Layout
from buildcheck.core import paths
from buildcheck.environment.distributions import (
    Distribution,
    canonical_name,
    conda_packages,
    installed_distributions,
    recorded_files,
)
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
        self.of = cache(self._locate)
        self._is_site, self._is_package = cache(partial(is_site, machine)), cache(partial(is_package, machine))

    def _locate(self, folder: str) -> PackageLocation:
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
    """The distributions in sight. Their metadata is read only when a finding needs it."""

    def __init__(self, layout: Layout, python: Interpreter) -> None:
        self._layout, self._python = layout, python

    @cached_property
    def distributions(self) -> list[Distribution]:
        sites = dict.fromkeys([*self._layout.sites, *self._layout.installed])
        return installed_distributions(self._layout.machine, sites)

    def named(self, name: str) -> Distribution | None:
        return self._by_name.get(canonical_name(name))

    def that_lost(self, dll: str) -> Distribution | None:
        """The distribution that installed a file of this name, which is no longer there."""
        recorded = self._recorded_by_name.get(dll.lower(), ())
        return next(
            (owner for path, owner in recorded if owner.installer and not self._layout.machine.is_file(path)), None
        )

    @cached_property
    def _by_name(self) -> dict[str, Distribution]:
        return {found.key: found for found in reversed(self.distributions)}

    @cached_property
    def _recorded_by_name(self) -> dict[str, list[tuple[str, Distribution]]]:
        index: dict[str, list[tuple[str, Distribution]]] = {}
        for path, owner in self._binaries.items():
            index.setdefault(paths.name(path), []).append((path, owner))
        return index

    def of(self, path: str) -> Distribution | None:
        if owner := self._binaries.get(paths.key(path)):
            return owner
        if self._python.origin == "conda" and paths.relative(path, self._python.base_prefix):
            return self._conda_binaries.get(paths.key(path))
        # Without a RECORD, the folder's name is the only tie.
        top = self._layout.shown(path).split("\\")[0].removesuffix(".libs")
        return self.named(top)

    @cached_property
    def _binaries(self) -> dict[str, Distribution]:
        return self._index(self.distributions)

    @cached_property
    def _conda_binaries(self) -> dict[str, Distribution]:
        return self._index(conda_packages(self._layout.machine, self._python.base_prefix))

    def _index(self, distributions: list[Distribution]) -> dict[str, Distribution]:
        return {
            paths.key(paths.join(distribution.site, file)): distribution
            for distribution in distributions
            for file in recorded_files(self._layout.machine, distribution)
            if file.lower().endswith((".pyd", ".dll", ".exe"))
        }
