"""Python source files: finding them as `import` would, and parsing each once."""

from __future__ import annotations

import ast
import warnings
from collections.abc import Sequence

from buildcheck.analysis.loader.layout import Layout
from buildcheck.analysis.loader.startup.mentions import LOADING_WORDS
from buildcheck.analysis.loader.startup.values import Module
from buildcheck.core import paths
from buildcheck.environment.interpreter import Interpreter

MAX_SOURCE_BYTES = 1 << 20


class Sources:
    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self._texts: dict[str, str] = {}
        self._trees: dict[str, ast.Module | None] = {}

    def text(self, file: str) -> str:
        if file not in self._texts:
            self._texts[file] = self._layout.machine.read_text(file, MAX_SOURCE_BYTES) or ""
        return self._texts[file]

    def mentions_loading(self, file: str) -> bool:
        return any(word in self.text(file) for word in LOADING_WORDS)

    def tree(self, file: str) -> ast.Module | None:
        """None if it does not parse, as code for a newer Python than this one may not."""
        if file not in self._trees:
            self._trees[file] = parse(self.text(file))
        return self._trees[file]

    def find(self, dotted: str, folders: Sequence[str], python: Interpreter) -> Module | None:
        name, namespace = dotted.rpartition(".")[2], None
        suffixes = (python.extension_suffix, "_d.pyd" if python.debug else ".pyd", ".py")
        for folder in folders:
            item = self._layout.listing(folder).get(name.lower())
            if item and item.is_folder and paths.name(item.path) == name:
                inits = (self._layout.file_in(item.path, "__init__" + suffix) for suffix in suffixes)
                if init := next(filter(None, inits), None):
                    return Module(dotted, init, item.path)
                namespace = namespace or Module(dotted, "", item.path)
            for suffix in suffixes:
                if (file := self._layout.file_in(folder, name + suffix)) and paths.name(file).startswith(name):
                    return Module(dotted, file)
        return namespace


def parse(text: str) -> ast.Module | None:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # Another project's invalid escapes are not ours to print.
            return ast.parse(text)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None
