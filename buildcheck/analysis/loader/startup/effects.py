"""What start-up code does to the DLL search of a modelled process."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import NamedTuple

from buildcheck.analysis.loader.graph import Fault, Node
from buildcheck.analysis.loader.process import OWN_FOLDER, Process
from buildcheck.core import paths
from buildcheck.formats.pe.image import Image
from buildcheck.formats.python.values import GAP, UNKNOWN, Value, as_path, as_text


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

    def add_folder(self, folder: str, source: str) -> str | None:
        if GAP in folder or not paths.is_absolute(folder):
            self.unresolved.append(Unresolved(source, folder if GAP in folder else GAP))
            return None
        self.process.add_folder(folder := paths.join(folder), f"a folder added by {self.process.layout.shown(source)}")
        return folder

    def load(self, target: str, flags: int, source: str, required: bool) -> None:
        if "." not in paths.name(target) and not target.endswith(GAP):
            target += ".dll"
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

    def get_variable(self, name: str) -> Value:
        """Some user's machine may have any variable that a clean one lacks."""
        is_clean = self.process.system.is_clean
        if name == "PATH":
            return ";".join([*self.process.path, GAP] if is_clean else self.process.path)
        return self.variables.get(name, UNKNOWN if is_clean else self.process.layout.machine.environment.get(name))

    def set_variable(self, name: str, value: Value) -> None:
        self.variables[name] = value
        if name == "PATH":
            folders = [each for each in map(as_path, as_text(value).split(";")) if GAP not in each]
            added = map(paths.join, filter(paths.is_absolute, folders))
            self.process.path = tuple(dict.fromkeys([*added, *self.process.path]))
