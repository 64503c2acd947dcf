"""A modelled interpreter that has imported some packages."""

from __future__ import annotations

import ast
import builtins
import copy
import sys
from collections.abc import Sequence

from buildcheck.analysis.loader.startup import library
from buildcheck.analysis.loader.startup.effects import Effects, Unresolved
from buildcheck.analysis.loader.startup.expressions import TooMuchWork
from buildcheck.analysis.loader.startup.sources import Sources, parse
from buildcheck.analysis.loader.startup.statements import Statements
from buildcheck.analysis.loader.startup.values import (
    GAP,
    UNKNOWN,
    AddedFolder,
    Call,
    Function,
    Method,
    Module,
    Name,
    PathObject,
    Scope,
    Value,
    as_path,
    as_text,
)
from buildcheck.core import paths
from buildcheck.environment.interpreter import Interpreter

_MAX_FILES = 150
_MAX_IMPORT_DEPTH = 6
# Where NumPy, SciPy and scikit-learn let a wheel's builder load DLLs.
_HOOK = "_distributor_init"


class Session(Statements):
    """Follows the packages that it is told to import, if they mention DLL loading.

    With `thorough` set to a package's name, it also follows what they import, and all of that package's files.
    """

    def __init__(self, effects: Effects, sources: Sources, python: Interpreter, search_path: Sequence[str]) -> None:
        self.effects, self.python, self.thorough = effects, python, ""
        self._sources, self._layout = sources, effects.process.layout
        self._search_path = list(search_path)
        self._prefix = python.prefix or next(iter(self._layout.prefixes), GAP)
        self._modules: dict[str, Module | None] = {}
        self._import_depth, self._in_pth_file = 0, False
        # The files that were followed, and the functions in them that were called.
        self.followed: set[str] = set()
        self.called: set[ast.AST] = set()

    def fork(self) -> Session:
        twin = copy.copy(self)
        twin.effects, twin._modules, twin._search_path = (
            self.effects.fork(),
            dict(self._modules),
            list(self._search_path),
        )
        twin.followed, twin.called, twin.steps = set(self.followed), set(self.called), 0
        return twin

    def process_pth_files(self, site: str) -> None:
        self._in_pth_file = True
        for name, item in self._layout.listing(site).items():
            if name.endswith(".pth") and not item.is_folder:
                for line in self._sources.text(item.path).splitlines()[:1000]:
                    if line.startswith(("import ", "import\t")):
                        with self.doubting():
                            self._follow(Module("", item.path, variables={"sitedir": site}), parse(line))
                    elif line.strip() and not line.startswith("#") and GAP not in line:
                        self._search_path.append(paths.join(site, line.strip()))
        self._in_pth_file = False

    def import_module(self, dotted: str, importer: str = "") -> Module | None:
        if dotted in self._modules:
            return self._modules[dotted]
        module = self._find(dotted, importer)
        if dotted in self._modules:  # Its package has just imported it.
            return self._modules[dotted]
        self._modules[dotted] = module
        if module is None:
            return None
        module.variables |= {"__name__": dotted, "__file__": module.file or None}
        module.variables["__package__"] = dotted if module.folder else dotted.rpartition(".")[0]
        module.variables |= {"__path__": [module.folder]} if module.folder else {}
        if module.file.lower().endswith(".pyd"):
            del self._modules[dotted]  # A failed import can be tried again, after a folder is added.
            self.effects.load_file(module.file, self.effects.process.import_flags, importer, not self.doubt)
        elif module.file and self._is_worth_following(module):
            self._follow(module, self._sources.tree(module.file))
        return module

    def _find(self, dotted: str, importer: str) -> Module | None:
        package_name = dotted.rpartition(".")[0]
        if not package_name:
            is_standard = dotted in sys.stdlib_module_names
            return None if is_standard else self._sources.find(dotted, self._search_path, self.python)
        package = self.import_module(package_name, importer)
        return self._sources.find(dotted, [package.folder], self.python) if package and package.folder else None

    def _is_worth_following(self, module: Module) -> bool:
        if not self.thorough:
            if self._import_depth == 0 and _HOOK in self._sources.text(module.file):
                return True
            is_first = self._import_depth == 0 or self._in_pth_file or module.name.endswith(_HOOK)
            return is_first and self._sources.mentions_loading(module.file)
        is_own = module.name.partition(".")[0] == self.thorough
        is_near = (is_own and self._import_depth < _MAX_IMPORT_DEPTH) or (
            "." not in module.name and self._import_depth < 3
        )
        if self._import_depth == 0 or (is_near and len(self.followed) < _MAX_FILES):
            return True
        return self._import_depth < 2 * _MAX_IMPORT_DEPTH and self._sources.mentions_loading(module.file)

    def _follow(self, module: Module, tree: ast.Module | None) -> None:
        self.followed.add(module.file)
        saved = self.doubt, self._import_depth
        self._import_depth += 1
        understood = tree is not None
        for statement in tree.body if tree else ():
            try:
                self.execute([statement], Scope(module, module.variables))
            except (TooMuchWork, RecursionError):
                understood = False
        self.doubt, self._import_depth = saved
        if not understood and (tree is None or self._sources.mentions_loading(module.file)):
            self.effects.unresolved.append(Unresolved(module.file))

    def execute_import(self, node: ast.Import | ast.ImportFrom, scope: Scope) -> None:
        source = scope.module.file
        if isinstance(node, ast.Import):
            for alias in node.names:
                self.import_module(alias.name, source)
                bound = alias.name if alias.asname else alias.name.partition(".")[0]
                scope.variables[alias.asname or bound] = self._modules.get(bound) or Name(bound)
            return
        dotted = self._absolute(node.module or "", node.level, scope)
        origin = self.import_module(dotted, source) or Name(dotted)
        for alias in node.names:
            if isinstance(origin, Module) and alias.name == "*":
                scope.variables.update({name: value for name, value in origin.variables.items() if name[0] != "_"})
            elif alias.name == "*":
                scope.variables |= {name: self.attribute(origin, name) for name in library.STAR_NAMES.get(dotted, ())}
            elif isinstance(origin, Module) and alias.name not in origin.variables:
                scope.variables[alias.asname or alias.name] = (
                    self.import_module(f"{dotted}.{alias.name}", source) or UNKNOWN
                )
            else:
                scope.variables[alias.asname or alias.name] = self.attribute(origin, alias.name)

    def _absolute(self, name: str, level: int, scope: Scope) -> str:
        package = as_text(scope.module.variables.get("__package__", "")).split(".")
        return ".".join(filter(None, [*package[: max(0, len(package) - level + 1)], name])) if level else name

    def attribute(self, owner: Value, name: str) -> Value:
        if isinstance(owner, Name):
            dotted = name if owner.dotted == "builtins" else f"{owner.dotted}.{name}".replace("ntpath.", "os.path.")
            return library.constant(dotted, self.python, self._prefix)
        if isinstance(owner, Module):
            return owner.variables.get(name, self._modules.get(f"{owner.name}.{name}") or UNKNOWN)
        if isinstance(owner, PathObject):
            return library.path_attribute(owner, name)
        if isinstance(owner, list) and name in ("major", "minor"):  # sys.version_info
            return owner[name == "minor"]
        return Method(owner, name) if isinstance(owner, str | list | AddedFolder) else UNKNOWN

    def set_environment(self, name: Value, value: Value) -> None:
        self.effects.set_variable(name, value)

    def lose_track(self, scope: Scope) -> None:
        self.effects.unresolved.append(Unresolved(scope.module.file))

    def call(self, function: Value, arguments: list[Value], keywords: dict[str, Value], scope: Scope) -> Value:
        call = Call(arguments, keywords, lambda inner, values: self.call(inner, values, {}, scope))
        if isinstance(function, Function):
            self.called.add(function.node)
            return self.call_function(function, arguments, keywords)
        if isinstance(function, Method) and isinstance(function.owner, AddedFolder):
            if function.name == "close" and not self.doubt:
                self.effects.process.remove_folder(function.owner.folder)
            return UNKNOWN
        if isinstance(function, Method):
            return library.call_method(function, call, self._layout)
        if not (isinstance(function, Name) and _is_standard(function.dotted)):
            self.effects.hand_over([*arguments, *keywords.values()], scope.module.file)
        return self._call_named(function.dotted, call, scope) if isinstance(function, Name) else UNKNOWN

    def _call_named(self, dotted: str, call: Call, scope: Scope) -> Value:
        first = call.get(0, "name", UNKNOWN)
        if dotted in ("os.getenv", "os.environ.get"):
            return self.effects.get_variable(first, call.get(1, "default"))
        if dotted in ("importlib.import_module", "__import__", "importlib.resources.files") and GAP not in as_text(
            first
        ):
            name = as_text(first).lstrip(".")
            module = self.import_module(self._absolute(name, len(as_text(first)) - len(name), scope), scope.module.file)
            if dotted.endswith("files"):
                return PathObject(module.folder) if module and module.folder else UNKNOWN
            return module or Name(name)
        if dotted == "importlib.util.find_spec" and (found := self._find(as_text(first), scope.module.file)):
            locations = [found.folder] if found.folder else None
            return Module("", "", variables={"origin": found.file or None, "submodule_search_locations": locations})
        if dotted == "sysconfig.get_path" and first in ("platlib", "purelib"):
            return self._search_path[0]
        if dotted == "site.getsitepackages":
            return [self._prefix, self._search_path[0]]
        if dotted in ("sys.path.append", "sys.path.insert") and paths.is_absolute(
            folder := as_path(call.arguments[-1])
        ):
            self._search_path += [paths.join(folder)] * (GAP not in folder)
            return None
        if dotted in ("exec", "eval") and self._sources.mentions_loading(scope.module.file):
            self.lose_track(scope)
        result = self.effects.call(dotted, call, scope.module.file, not self.doubt)
        return library.call_function(dotted, call, self._layout) if result is None else result


def _is_standard(dotted: str) -> bool:
    return dotted.partition(".")[0] in sys.stdlib_module_names or hasattr(builtins, dotted)
