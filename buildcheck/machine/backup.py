"""Keep the files that an installer is about to replace, in one archive that can restore them by itself."""

from __future__ import annotations

import inspect
import json
import os
import shutil
import sys
import tempfile
import time
import zipfile
from collections.abc import Iterable, Sequence

from buildcheck.core import paths
from buildcheck.machine import restore


class Backup:
    """Of an environment in the folder `root`. Every method but `discard` may raise OSError.

    Files that appear below `watched`, except below `skipped`, are taken for the installer's.
    """

    def __init__(self, root: str, watched: Iterable[str], skipped: Iterable[str] = ()) -> None:
        self._plain_root, self._root = root, _without_length_limit(root)
        self._watched, self._skipped = self._relative(watched), self._relative(skipped)
        self._before: set[str] = set()
        self._added: set[str] | None = None
        self.path = os.path.join(tempfile.mkdtemp(prefix="buildcheck-undo-"), "undo.pyz")

    def _relative(self, files: Iterable[str]) -> list[str]:
        """What lies outside the environment is no part of it."""
        inside = (paths.relative(path, self._plain_root) for path in files)
        return list(dict.fromkeys(path for path in inside if path is not None))

    def _listing(self) -> set[str]:
        return set(restore.listing(self._root, self._watched, self._skipped))

    def save(self, files: Sequence[str], install_seconds: float) -> None:
        with zipfile.ZipFile(self.path, "w", strict_timestamps=False) as archive:
            for path in self._relative(files):
                if "__pycache__" not in path and os.path.isfile(full := os.path.join(self._root, path)):
                    archive.write(full, restore.FILES + path)
            self._before = self._listing()
            manifest = {
                "root": self._root,
                "watched": self._watched,
                "skipped": self._skipped,
                "before": sorted(self._before),
                "until": time.time() + install_seconds,
            }
            archive.writestr(restore.MANIFEST, json.dumps(manifest))
            archive.writestr("__main__.py", inspect.getsource(restore))

    def note_added_files(self) -> None:
        """Once the installer has ended, so that an undo leaves what the user's program writes afterwards."""
        self._added = self._listing() - self._before

    def restore(self) -> None:
        restore.restore(self.path, self._added)

    def discard(self) -> None:
        shutil.rmtree(os.path.dirname(self.path), ignore_errors=True)


def copy_file(source: str, folder: str) -> str:
    """Returns the copy's path."""
    target = os.path.join(folder, os.path.basename(source))
    return target if source == target else shutil.copyfile(source, target)


def _without_length_limit(folder: str) -> str:
    is_on_a_drive = sys.platform == "win32" and folder[1:2] == ":"
    return "\\\\?\\" + folder if is_on_a_drive else folder
