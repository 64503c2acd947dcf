"""The files under inspection, seen as if they were installed together."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from buildcheck.core import paths
from buildcheck.core.progress import working_on
from buildcheck.formats.pe.image import BadImage, Image
from buildcheck.formats.pe.tables import read_image
from buildcheck.machine.archives import MountingMachine
from buildcheck.machine.base import Machine

BINARY_SUFFIXES = (".pyd", ".dll", ".exe")
SKIPPED_FOLDERS = frozenset({"__pycache__", ".git", ".hg", ".svn"})


class Item(NamedTuple):
    path: str
    is_folder: bool


class Images:
    """Each binary, read once."""

    def __init__(self, machine: Machine) -> None:
        self.machine = machine
        self._read: dict[str, Image | BadImage] = {}
        # Copies share their tables, which saves memory and makes comparing them instant.
        self._distinct: dict[Image, Image] = {}

    def __getitem__(self, path: str) -> Image | BadImage:
        if path not in self._read:
            working_on(f"reading {paths.name(path)}")
            try:
                with self.machine.open(path) as file:
                    image = read_image(file)
                    file.seek(-1, 2)
                    file.read(1)  # In an archive, reaching the end is what checks the checksum.
                self._read[path] = self._distinct.setdefault(image, image)
            except BadImage as fault:
                self._read[path] = fault.with_traceback(None)
            except OSError as error:
                self._read[path] = BadImage("unreadable", f"cannot be read: {error.strerror or error}")
        return self._read[path]

    def is_out_of_reach(self, path: str) -> bool:
        """Whether the file could not be opened, which is no fault of its own unless it lies in an archive."""
        image = self[path]
        return isinstance(image, BadImage) and image.kind == "unreadable" and not self.archive_holding(path)

    def archive_holding(self, path: str) -> str | None:
        return self.machine.archive_of(path) if isinstance(self.machine, MountingMachine) else None

    def read_side_by_side(self, files: Iterable[str]) -> None:
        """Worth it inside archives, where inflating releases the interpreter's lock."""
        from concurrent.futures import ThreadPoolExecutor

        pool = ThreadPoolExecutor(4)
        try:
            list(pool.map(self.__getitem__, files))
        finally:
            pool.shutdown(wait=False, cancel_futures=True)


class Layout:
    """`sites` are merged into one site-packages and `prefixes` into one environment; `installed` fills the gaps."""

    def __init__(
        self,
        machine: Machine,
        images: Images,
        sites: Sequence[str] = (),
        prefixes: Sequence[str] = (),
        installed: Sequence[str] = (),
    ) -> None:
        self.machine, self.images = machine, images
        self.sites, self.prefixes, self.installed = (
            list(dict.fromkeys(roots)) for roots in (sites, prefixes, installed)
        )
        self._listings: dict[str, dict[str, Item]] = {}

    def listing(self, folder: str) -> dict[str, Item]:
        """By lower-case name."""
        if folder not in self._listings:
            items = self._merged([folder])
            for roots, fallback in ((self.sites, self.installed), (self.prefixes, [])):
                below = _below(folder, roots)
                if below is not None:
                    items = self._merged(paths.join(root, below) for root in roots if len(roots) > 1) | items
                    if not (items and below):
                        items = self._merged(paths.join(root, below) for root in fallback) | items
                    break
            self._listings[folder] = items
        return self._listings[folder]

    def _merged(self, folders: Iterable[str]) -> dict[str, Item]:
        items: dict[str, Item] = {}
        for folder in folders:
            stem = paths.join(folder, "_")[:-1]
            for entry in self.machine.entries(folder):
                items.setdefault(entry.name.lower(), Item(stem + entry.name, entry.is_folder))
        return items

    def item(self, path: str) -> Item | None:
        path = paths.join(path)
        return self.listing(paths.parent(path)).get(paths.name(path).lower())

    def file_in(self, folder: str, name: str) -> str | None:
        item = self.listing(folder).get(name.lower())
        return item.path if item and not item.is_folder else None

    def files_under(self, folder: str, suffixes: tuple[str, ...], most_folders: int = 20_000) -> Iterator[str]:
        """Nearest first, on this folder's own part of the disk."""
        pending = [folder]
        seen: set[str] = set()
        for current in pending:
            if len(seen) >= most_folders:
                return
            if (real := self.machine.real_path(current)) not in seen:
                seen.add(real)
                for name, is_folder in self.machine.entries(current):
                    if is_folder and name.lower() not in SKIPPED_FOLDERS:
                        pending.append(paths.join(current, name))
                    elif not is_folder and name.lower().endswith(suffixes):
                        yield paths.join(current, name)

    def shown(self, path: str) -> str:
        """Short where that is unambiguous: relative to its site-packages, in Windows' spelling."""
        for roots in (self.sites, self.installed, self.prefixes):
            if below := _below(path, roots):
                return below.replace("/", "\\")
        return path


def _below(path: str, roots: Sequence[str]) -> str | None:
    """The path relative to the innermost root that holds it."""
    relatives = (paths.relative(path, root) for root in roots)
    return min((relative for relative in relatives if relative is not None), key=len, default=None)
