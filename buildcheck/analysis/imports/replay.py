"""Put the loader model in the state that the real process was in, and repeat its loads there."""

from __future__ import annotations

from dataclasses import replace

from buildcheck.analysis.imports.trace import THEN, NativeLoad, Trace
from buildcheck.analysis.loader.context import LoadContext
from buildcheck.analysis.loader.graph import Node
from buildcheck.analysis.loader.layout import Images, Layout
from buildcheck.analysis.loader.loads import Load
from buildcheck.analysis.loader.packages import PackageLocation
from buildcheck.analysis.loader.process import Process
from buildcheck.analysis.loader.system import System
from buildcheck.core import paths
from buildcheck.environment.interpreter import Interpreter
from buildcheck.machine.base import Machine


class Replay:
    def __init__(self, machine: Machine, python: Interpreter, trace: Trace) -> None:
        self.trace, self._machine = trace, machine
        searched = [
            folder
            for step in trace.steps
            for name, folders in step.absent.items()
            if "." not in name
            for folder in folders
        ]
        self._search_path = list(dict.fromkeys([*trace.search_path, *searched, *python.site_folders]))
        places = {path: self.place_of(path) for load in trace.loads if (path := self.file_of(load))}
        raised_in = [file for step in trace.steps for error in step.errors for file, _ in error.frames]
        sites = (self.place_of(file).site for file in (*places, *filter(paths.is_absolute, raised_in)))
        own = (site for site in sites if site in self._search_path and paths.relative(site, python.base_prefix) is None)
        layout = Layout(machine, Images(machine), installed=[*python.site_folders, *own])
        self.context = LoadContext(layout, System.of(machine), python, places)

    def file_of(self, load: NativeLoad) -> str | None:
        """The file that was named by its path, if it exists."""
        path = self._machine.absolute(load.target.removeprefix("\\\\?\\"))
        if paths.name(load.target) == load.target:
            return None
        return next(filter(self._machine.is_file, (path, path + ".dll")), None)

    def place_of(self, path: str) -> PackageLocation:
        folder = paths.parent(path)
        sites = [site for site in self._search_path if paths.relative(folder, site) is not None]
        return PackageLocation.below(max(sites, key=len, default=folder), folder)

    def process_before(self, load: NativeLoad) -> Process:
        process = self._fresh_process()
        self._set_search(process, load)
        system = self.context.system
        system32, own_system32 = paths.key(paths.join(system.root, "System32")), process.system_folder
        for path in self.trace.dlls[: load.dlls_before]:
            name = paths.name(path)
            if paths.relative(path, system.root) is None:
                process.note_loaded(path)
            else:
                # A 32-bit process says System32 for SysWOW64. What a manifest picked from WinSxS is taken on trust.
                is_plain = paths.key(paths.parent(path)) in (system32, paths.key(own_system32))
                process.note_loaded(paths.join(own_system32, name) if is_plain else "", name, "Windows")
        return process

    def process_at_end(self) -> Process:
        return self.process_before(replace(self.trace.loads[-1], dlls_before=len(self.trace.dlls)))

    def repeat(self, load: NativeLoad, process: Process | None = None, *, name: str = "") -> Load:
        process, file = process or self.process_before(load), self.file_of(load)
        name = name or load.module or ("the --then statement" if load.importer == THEN else load.importer)
        if file:
            node = process.load(file, load.flags)
        else:
            dll = paths.name(load.target)
            node = process.load_by_name(name, dll if "." in dll else dll + ".dll", load.flags)
        place = self.place_of(file) if file else PackageLocation(self._machine.cwd, ())
        return Load(node, name, "module" if load.module else "library", True, process, place)

    def apart(self) -> list[Load]:
        """Each package's loads as if it had been imported alone, which shows what another order would do."""
        processes: dict[str, Process] = {}
        loads = []
        for load in self.trace.loads:
            if load.finished and not load.failed and (file := self.file_of(load)):
                top = self.place_of(file).top
                process = processes[top] = processes.get(top) or self._fresh_process()
                self._set_search(process, load)
                loads.append(self.repeat(load, process))
        return loads

    def _fresh_process(self) -> Process:
        return Process.of_python(self.context.layout, self.context.system, self.context.python)

    def _set_search(self, process: Process, load: NativeLoad) -> None:
        process.added = self._fresh_process().added
        for folder in reversed(load.added_folders):
            process.add_folder(folder)
        process.path = tuple(filter(paths.is_absolute, load.path))


def dependencies_deepest_first(root: Node) -> list[str]:
    """The files that a load brings in, in an order in which each one's own needs are already met."""
    order: list[str] = []
    seen, stack = {root}, [(root, iter(root.links))]
    while stack:
        node, links = stack[-1]
        link = next((link for link in links if link.node not in seen and not link.node.settled), None)
        if link:
            seen.add(link.node)
            stack.append((link.node, iter(link.node.links)))
        elif stack.pop() and node is not root:
            order.append(node.path)
    return order
