"""A modelled interpreter that has imported some packages."""

from __future__ import annotations

import ast
import builtins
import copy
import sys
from collections.abc import Sequence
from functools import partial

from buildcheck.analysis.loader.startup.calls import CALLS
from buildcheck.analysis.loader.startup.effects import Effects, Unresolved
from buildcheck.analysis.loader.startup.mentions import is_loader_name, names_a_loader
from buildcheck.analysis.loader.startup.sources import Sources
from buildcheck.core import paths
from buildcheck.environment.interpreter import Interpreter
from buildcheck.formats.python.evaluator import Evaluator
from buildcheck.formats.python.files import Listing, joined
from buildcheck.formats.python.source import parse
from buildcheck.formats.python.state import TooMuchWork
from buildcheck.formats.python.values import (
    GAP,
    UNKNOWN,
    Call,
    Function,
    Imported,
    Module,
    Scope,
    Value,
    Variables,
    as_path,
    certain_part,
)

_MAX_FILES = 150
_MAX_IMPORT_DEPTH = 6
# Where NumPy, SciPy and scikit-learn let a wheel's builder load DLLs.
_HOOK = "_distributor_init"
_OUTSIDE = Call([], {}, Scope(""))


class Session(Evaluator):
    """Follows the packages that it is told to import, if they mention DLL loading.

    With `thorough` set to a package's name, it also follows what they import, and all of that package's files.
    """

    def __init__(self, effects: Effects, sources: Sources, python: Interpreter, search_path: Sequence[str]) -> None:
        super().__init__("may", python.version, python.arch, search_path)
        self.effects, self.sources, self.python = effects, sources, python
        self.site: str = search_path[0]
        self.thorough = ""
        self.module_suffixes = (python.extension_suffix, "_d.pyd" if python.debug else ".pyd", ".py")
        prefix = python.prefix or next(iter(effects.process.layout.prefixes), GAP)
        self.constants |= dict.fromkeys(("sys.prefix", "sys.exec_prefix"), prefix)
        self.constants |= dict.fromkeys(("sys.base_prefix", "sys.base_exec_prefix"), python.base_prefix or prefix)
        self.constants["sys.executable"] = python.executable or joined(prefix, "python.exe")
        # The files that were followed, and those that are being followed.
        self.followed: set[str] = set()
        self._files: tuple[str, ...] = ()

    def fork(self) -> Session:
        twin = copy.copy(self)
        twin.effects, twin.modules, twin.import_path = self.effects.fork(), dict(self.modules), list(self.import_path)
        twin.followed, twin.called = set(self.followed), set(self.called)
        twin.start_afresh()
        return twin

    def process_pth_files(self, site: str) -> None:
        for name, item in self.listing(site).items():
            if name.endswith(".pth") and not item.is_folder:
                for line in self.sources.text(item.path).splitlines()[:1000]:
                    if line.startswith(("import ", "import\t")):
                        module = Module(item.path, variables=Variables(sitedir=site))
                        self.perhaps(partial(self._follow, module, parse(line)))
                    elif line.strip() and not line.startswith("#") and GAP not in line:
                        self.import_path.append(paths.join(site, line.strip()))

    def listing(self, folder: str) -> Listing:
        return self.effects.process.layout.listing(folder)

    def is_sure_of_absence(self, path: str) -> bool:
        return True

    def get_variable(self, name: str, call: Call) -> Value:
        return self.effects.get_variable(name)

    def set_variable(self, name: str, value: Value) -> None:
        self.effects.set_variable(name, value)

    def import_module(self, dotted: str, call: Call = _OUTSIDE) -> Module | None:
        return super().import_module(dotted, call)

    def load(self, module: Module, call: Call) -> None:
        if paths.suffix(module.file) == ".pyd":
            del self.modules[module.name]  # A failed import can be tried again, after a folder is added.
            flags = self.effects.process.import_flags
            self.effects.load_file(module.file, flags, call.scope.file, self._is_required("ImportError"))
        elif self._is_worth_following(module):
            self._follow(module, self.sources.tree(module.file))

    def load_library(self, target: str, flags: int, call: Call) -> Value:
        self.effects.load(target, flags, call.scope.file, self._is_required("FileNotFoundError"))
        return UNKNOWN

    def _is_required(self, error: str) -> bool:
        return self.is_certain and not self.is_forgiven(error)

    def _is_worth_following(self, module: Module) -> bool:
        depth = len(self._files)
        if not self.thorough:
            if depth == 0 and _HOOK in self.sources.text(module.file):
                return True
            is_first = depth == 0 or self._files[0].endswith(".pth") or module.name.endswith(_HOOK)
            return is_first and self.sources.mentions_loading(module.file)
        is_own = module.name.partition(".")[0] == self.thorough
        is_near = (is_own and depth < _MAX_IMPORT_DEPTH) or ("." not in module.name and depth < 3)
        if depth == 0 or (is_near and len(self.followed) < _MAX_FILES):
            return True
        return depth < 2 * _MAX_IMPORT_DEPTH and self.sources.mentions_loading(module.file)

    def _follow(self, module: Module, tree: ast.Module | None) -> None:
        self.followed.add(module.file)
        if tree is None:
            return self.lose_track(module.file)
        self._files = (*self._files, module.file)
        try:
            return self.run_module(module, tree)
        finally:
            self._files = self._files[:-1]

    def run_top_level(self, statement: ast.stmt, module: Module) -> None:
        try:
            super().run_top_level(statement, module)
        except (TooMuchWork, RecursionError):
            if self.sources.mentions_loading(module.file):
                self.lose_track(module.file)

    def lose_track(self, source: str) -> None:
        """Something that loads DLLs may be called where it cannot be followed."""
        if Unresolved(source) not in self.effects.unresolved[-1:]:
            self.effects.unresolved.append(Unresolved(source))

    def escaped(self, value: Value) -> None:
        if (
            isinstance(value, Function)
            and self.sources.mentions_loading(value.scope.file)
            and names_a_loader(value.node)
        ):
            self.lose_track(value.scope.file)
        elif isinstance(value, Imported) and is_loader_name(value.last):
            self.lose_track(self._files[-1])

    def attribute(self, owner: Value, name: str, scope: Scope) -> Value:
        value = super().attribute(owner, name, scope)
        return Imported(name) if value is UNKNOWN and is_loader_name(name) else value

    def call_imported(self, callee: Imported, call: Call) -> Value:
        if callee.name in CALLS:
            return CALLS[callee.name](self, call)
        if is_loader_name(callee.last):
            self.lose_track(call.scope.file)
        return super().call_imported(callee, call)

    def call_unknown(self, dotted: str, call: Call) -> Value:
        """Code from outside the standard library may add or load the paths that it is given."""
        if dotted.partition(".")[0] not in sys.stdlib_module_names and not hasattr(builtins, dotted):
            for value in (*call.arguments, *call.keywords.values()):
                for path in (
                    as_path(certain_part(each)) for each in (value[:100] if isinstance(value, list) else [value])
                ):
                    if GAP not in path and paths.is_absolute(path):
                        self.effects.unresolved.append(Unresolved(call.scope.file, paths.join(path)))
        return super().call_unknown(dotted, call)
