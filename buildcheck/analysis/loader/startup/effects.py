"""The calls with which start-up code changes the DLL search, applied to a modelled process."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import NamedTuple

from buildcheck.analysis.loader.graph import Fault, Node
from buildcheck.analysis.loader.process import DEFAULT_FOLDERS, OWN_FOLDER, PLAIN, Process
from buildcheck.analysis.loader.startup.mentions import CTYPES_CLASSES, CTYPES_INDEXES, is_loader_name
from buildcheck.analysis.loader.startup.values import GAP, UNKNOWN, AddedFolder, Call, Name, Value, as_path, as_text
from buildcheck.core import paths
from buildcheck.formats.pe.image import Image

_CTYPES_LOADERS = (
    *(f"ctypes.{name}" for name in CTYPES_CLASSES),
    *(f"ctypes.{name}.LoadLibrary" for name in CTYPES_INDEXES),
)
_KERNEL32 = "ctypes.windll.kernel32"


class Preload(NamedTuple):
    """A file that start-up code loads. It is `required` if the code is sure to, and would not survive a failure."""

    node: Node
    required: bool
    # The Python file that loads it.
    source: str


class Unresolved(NamedTuple):
    """A folder or library that `source` names in a way that cannot be evaluated. GAP marks the unknown parts."""

    source: str
    pattern: str = GAP


@dataclass
class Effects:
    process: Process
    preloads: list[Preload] = field(default_factory=list)
    unresolved: list[Unresolved] = field(default_factory=list)
    variables: dict[str, Value] = field(default_factory=dict)

    def fork(self) -> Effects:
        return Effects(self.process.fork(), list(self.preloads), list(self.unresolved), dict(self.variables))

    def call(self, dotted: str, call: Call, source: str, required: bool) -> Value | None:
        """None if `dotted` is not such a call."""
        target = as_path(call.get(0, "name", call.keywords.get("path", UNKNOWN)))
        if dotted in ("os.add_dll_directory", f"{_KERNEL32}.AddDllDirectory", f"{_KERNEL32}.SetDllDirectoryW"):
            return self._add_folder(target, source)
        if dotted in _CTYPES_LOADERS:
            if target.lower() in ("kernel32", "kernel32.dll"):
                return Name(_KERNEL32)
            python = self.process.python
            default = PLAIN if python and python.version < (3, 8) else OWN_FOLDER | DEFAULT_FOLDERS
            winmode = call.keywords.get("winmode")
            self._load(target, winmode if isinstance(winmode, int) else default, source, required)
        elif dotted.startswith(f"{_KERNEL32}.LoadLibrary"):
            flags = call.get(2, "", PLAIN)
            self._load(target, flags if isinstance(flags, int) else OWN_FOLDER | DEFAULT_FOLDERS, source, required)
        elif is_loader_name(dotted.rpartition(".")[2]):  # Such as NumPy's or cffi's own.
            self.unresolved.append(Unresolved(source))
        else:
            return None
        return UNKNOWN

    def hand_over(self, values: list[Value], source: str) -> None:
        """Code that is not followed gets these values, and may add or load the paths among them."""
        for value in values:
            for item in value[:100] if isinstance(value, list) else [value]:
                if GAP not in (path := as_path(item)) and paths.is_absolute(path):
                    self.unresolved.append(Unresolved(source, paths.join(path)))

    def _add_folder(self, folder: str, source: str) -> Value:
        if GAP in folder or not paths.is_absolute(folder):
            self.unresolved.append(Unresolved(source, folder if GAP in folder else GAP))
            return UNKNOWN
        self.process.add_folder(folder := paths.join(folder), f"a folder added by {self.process.layout.shown(source)}")
        return AddedFolder(folder)

    def _load(self, target: str, flags: int, source: str, required: bool) -> None:
        target += ".dll" * ("." not in paths.name(target) and not target.endswith(GAP))
        if GAP in target or (target != paths.name(target) and not paths.is_absolute(target)):
            self.unresolved.append(Unresolved(source, target if GAP in target else GAP))
        elif not paths.is_absolute(target):
            caller = self.process.load_by_name(source, target, flags & ~OWN_FOLDER)
            self.preloads += [Preload(link.node, required, source) for link in caller.links if not link.node.settled]
        elif item := self.process.layout.item(target):
            self.load_file(item.path, flags, source, required)
        elif required and not paths.is_absolute(self.process.layout.shown(target)):
            missing = Fault("missing", paths.name(target))
            caller = Node(paths.name(source), source, "the caller", faults=[missing], broken=True)
            self.preloads.append(Preload(caller, required, source))

    def load_file(self, path: str, flags: int, source: str, required: bool) -> None:
        image = self.process.layout.images[path]
        if isinstance(image, Image) and image.loads_into(self.process.arch):
            node = self.process.load(path, flags)
        else:
            fault = Fault("arch" if isinstance(image, Image) else "bad", paths.name(path), path)
            node = Node(paths.name(source), source, "the caller", faults=[fault], broken=True)
        self.preloads.append(Preload(node, required, source))

    def get_variable(self, name: Value, default: Value) -> Value:
        name = as_text(name).upper()
        if name == "PATH":
            return ";".join([*self.process.path, *[GAP] * self.process.system.is_clean])
        if name in self.variables:
            return self.variables[name]
        if self.process.system.is_clean or GAP in name:  # Some user's machine may have it.
            return UNKNOWN
        return self.process.layout.machine.environment.get(name, default)

    def set_variable(self, name: Value, value: Value) -> None:
        self.variables[as_text(name).upper()] = value
        if as_text(name).upper() == "PATH":
            folders = [
                folder
                for folder in map(as_path, as_text(value).split(";"))
                if GAP not in folder and paths.is_absolute(folder)
            ]
            self.process.path = tuple(dict.fromkeys([*map(paths.join, folders), *self.process.path]))
