"""Everything that a load is judged against."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from fnmatch import fnmatchcase
from functools import cache, cached_property, partial

from buildcheck.analysis.loader.layout import Layout
from buildcheck.analysis.loader.packages import Ownership, PackageLocation, is_package, is_site
from buildcheck.analysis.loader.startup.sources import Sources
from buildcheck.analysis.loader.system import System
from buildcheck.core import paths
from buildcheck.environment.interpreter import Interpreter
from buildcheck.formats.pe.image import Image, Symbol
from buildcheck.formats.pe.resources import file_version

# How far to look around a folder that is no site-packages, and may be someone's whole home folder.
_FOLDERS_NEARBY = 300


class LoadContext:
    """`places` holds the binaries that were given.

    `named` are those given one by one, which are meant to load whatever else would load them. `supplied` are patterns
    for DLLs that users bring themselves.
    """

    def __init__(
        self,
        layout: Layout,
        system: System,
        python: Interpreter,
        places: Mapping[str, PackageLocation],
        *,
        supplied: Sequence[str] = (),
        named: Iterable[str] = (),
    ) -> None:
        self.layout, self.system, self.python, self.places = layout, system, python, places
        self.machine, self.images, self.shown = layout.machine, layout.images, layout.shown
        self.ownership, self.sources = Ownership(layout, python), Sources(layout)
        self._supplied = [pattern.lower() for pattern in supplied]
        self.named = set(named)
        self.file_version = cache(partial(file_version, self.machine))
        self._is_site = cache(partial(is_site, self.machine))
        self._is_package = cache(partial(is_package, self.machine))

    def belongs_to_python(self, path: str) -> bool:
        """Whether a given file is part of a Python package, rather than of a folder of programs and libraries."""
        place = self.places[path]
        return place.site in self._module_sites or self._is_site(place.site) or self._is_package(place.top)

    @cached_property
    def _module_sites(self) -> set[str]:
        return {place.site for path, place in self.places.items() if paths.suffix(path) == ".pyd"}

    @cached_property
    def imported_names(self) -> set[str]:
        """In lower case, the DLLs that any given file imports."""
        images = filter(None, map(self.image, self.places))
        return {dll.lower() for image in images for dll, _ in (*image.imports, *image.delay_imports)}

    def is_supplied(self, dll: str) -> bool:
        return any(fnmatchcase(dll.lower(), pattern) for pattern in self._supplied)

    def image(self, path: str) -> Image | None:
        image = self.images[path] if path else None
        return image if isinstance(image, Image) else None

    def are_identical(self, first: str, second: str) -> bool:
        if self.image(first) != self.image(second):
            return False
        try:
            with self.machine.open(first) as one, self.machine.open(second) as other:
                while (block := one.read(1 << 20)) == other.read(1 << 20):
                    if not block:
                        return True
        except OSError:
            pass
        return False

    @cached_property
    def given_by_name(self) -> dict[str, list[str]]:
        return _by_name(self.places)

    @cached_property
    def _nearby_by_name(self) -> dict[str, list[str]]:
        return _by_name(self._nearby())

    def _nearby(self) -> Iterator[str]:
        suffixes = (".dll", ".pyd")
        for top in dict.fromkeys(place.top for place in self.places.values() if place.parts):
            yield from self.layout.files_under(top, suffixes)
        for site in dict.fromkeys([*self.layout.sites, *self.layout.installed]):
            yield from self.layout.files_under(
                site, suffixes, 20_000 if is_site(self.machine, site) else _FOLDERS_NEARBY
            )

    @cached_property
    def _folders_on_machine(self) -> list[str]:
        """Where DLLs commonly are, though Python does not look there."""
        roots = [*self.layout.prefixes, self.python.prefix, self.python.base_prefix]
        folders = [paths.join(root, part) for root in roots if root for part in ("Library/bin", "bin", "DLLs")]
        if self.system.is_clean:
            return folders
        environment, glob = self.machine.environment, self.machine.glob
        programs = environment.get("ProgramFiles", "C:\\Program Files")
        toolkits = [
            value for name, value in environment.items() if name.upper().startswith(("CUDA_", "CUDNN_", "NVTOOLSEXT_"))
        ]
        toolkits += reversed(glob(programs, "NVIDIA GPU Computing Toolkit/CUDA/v*"))
        toolkits += glob(programs, "NVIDIA Corporation/NvToolsExt")
        folders += [*self.system.path, self.system.cwd]
        folders += [
            paths.join(root, part) for root in filter(paths.is_absolute, toolkits) for part in ("bin", "bin/x64")
        ]
        folders += [*glob(programs, "NVIDIA/CUDNN/v*/bin/*"), *glob(programs, "NVIDIA/CUDNN/v*/bin/*/x64")]
        if conda := environment.get("CONDA_PREFIX"):
            folders += [conda, paths.join(conda, "Library/bin")]
        return folders

    def copies(self, dll: str, arch: str, symbols: Iterable[Symbol] = (), near: str = "") -> list[str]:
        """Sound files of this name that have these symbols, wherever they are; those closest to `near` first."""
        found = [*self.given_by_name.get(dll.lower(), ()), *self._nearby_by_name.get(dll.lower(), ())]
        found.sort(key=lambda path: -_shared_length(path, near))
        found += filter(None, (self.layout.file_in(folder, dll) for folder in self._folders_on_machine))
        wanted = list(symbols)
        unique = {paths.key(path): path for path in reversed(found)}
        return [
            path
            for path in dict.fromkeys(unique[paths.key(path)] for path in found)
            if (image := self.image(path)) and image.loads_into(arch) and not image.exports.lacking(wanted)
        ]


def _by_name(files: Iterable[str]) -> dict[str, list[str]]:
    index: dict[str, list[str]] = {}
    for path in files:
        index.setdefault(paths.name(path).lower(), []).append(path)
    return index


def _shared_length(first: str, second: str) -> int:
    pairs = enumerate(zip(first.lower(), second.lower(), strict=False))
    return next((index for index, (one, other) in pairs if one != other), min(len(first), len(second)))
