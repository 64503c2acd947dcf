"""Model how each given binary gets loaded: by an import, by start-up code, as a plugin or as a program."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from buildcheck.analysis.loader.context import LoadContext
from buildcheck.analysis.loader.graph import Node, chains
from buildcheck.analysis.loader.loads import Load, problems_of
from buildcheck.analysis.loader.module_names import linked_runtime, module_name
from buildcheck.analysis.loader.packages import PackageLocation
from buildcheck.analysis.loader.process import PLAIN, Process
from buildcheck.analysis.loader.startup.effects import Effects, Preload
from buildcheck.analysis.loader.startup.session import Session
from buildcheck.core import paths
from buildcheck.core.progress import working_on
from buildcheck.environment.interpreter import Interpreter
from buildcheck.knowledge.dll_owners import owner_of
from buildcheck.knowledge.package_loading import implied_imports


class LoadPlanner:
    def __init__(self, context: LoadContext, dll_folders: Sequence[str], python_was_named: bool) -> None:
        self._context, self._dll_folders, self._python_was_named = context, dll_folders, python_was_named
        self._sessions: dict[tuple[Interpreter, PackageLocation, str, tuple[str, ...]], Session] = {}

    def loads(self, modules: dict[str, Interpreter]) -> list[Load]:
        """`modules` are the .pyd files that a Python would go on to load, each with that Python."""
        packages: dict[str, list[str]] = {}
        for path, place in self._context.places.items():
            packages.setdefault(place.top, []).append(path)
        loads: list[Load] = []
        for top, files in packages.items():
            working_on(f"following the imports of {paths.name(top)}")
            found = self._import_package(files, modules, thorough=False)
            loads += self._import_package(files, modules, thorough=True) if self._is_in_doubt(found, files) else found
        loads += self._programs()
        return [*loads, *self._other_libraries(loads)]

    def _session(self, python: Interpreter, place: PackageLocation, thorough: str, after: tuple[str, ...]) -> Session:
        """An interpreter that has imported the packages `after`, and then every package down to `place`."""
        key = (python, place, thorough, after)
        if key not in self._sessions:
            if place.parts:
                session = self._session(python, PackageLocation(place.site, place.parts[:-1]), thorough, after).fork()
                session.import_module(".".join(place.parts))
            elif thorough or after:
                session = self._session(python, place, "", ()).fork()
                for package in after:
                    session.import_module(package)
                session.thorough = thorough
            else:
                session = self._start_python(python, place.site)
            self._sessions[key] = session
        return self._sessions[key]

    def _start_python(self, python: Interpreter, site: str) -> Session:
        context = self._context
        process = Process.of_python(context.layout, context.system, python)
        sites = list(dict.fromkeys([site, *context.layout.sites, *context.layout.installed]))
        session = Session(Effects(process), context.sources, python, sites)
        session.process_pth_files(site)
        for folder in reversed(self._dll_folders):
            process.add_folder(folder, "--dll-dir")
        process.path = (*self._dll_folders, *process.path)
        return session

    def _implied_imports(self, files: list[str]) -> tuple[str, ...]:
        images = filter(None, map(self._context.image, files))
        return implied_imports({dll for image in images for dll, _ in image.imports})

    def _import_package(self, files: list[str], modules: dict[str, Interpreter], *, thorough: bool) -> list[Load]:
        context, after = self._context, self._implied_imports(files)
        processes: dict[Session, Process] = {}
        loads: list[Load] = []
        preloaded: dict[str, Load] = {}
        for path in files:
            if paths.suffix(path) == ".exe" or not self._context.belongs_to_python(path):
                continue
            place, python = context.places[path], modules.get(path, context.python)
            session = self._session(python, place, place.parts[0] if thorough and place.parts else "", after)
            if session not in processes:
                processes[session] = session.effects.process.fork()
                preloaded = {load.node.path: load for load in self._preloaded(session, place)} | preloaded
            if path in modules:
                process = processes[session]
                early = (each.node for each in session.effects.preloads if each.required and each.node.path == path)
                node = next(early, None) or process.load(path, process.import_flags)
                name = module_name(path)
                dotted = ".".join(place.parts if name.stem == "__init__" else (*place.parts, name.stem))
                loads.append(Load(node, dotted, "module", not name.is_variant, process, place, session))
        return [*preloaded.values(), *loads]

    def _preloaded(self, session: Session, place: PackageLocation) -> Iterator[Load]:
        """The libraries that the package's own start-up code loads. Of several tries at one, the best counts."""
        tries: dict[tuple[str, str], list[Preload]] = {}
        for preload in session.effects.preloads:
            file = preload.node.path if preload.node.path != preload.source else preload.node.faults[0].dll
            if paths.relative(preload.source, place.top) and place.parts and paths.suffix(file) != ".pyd":
                tries.setdefault((file, preload.source), []).append(preload)
        for attempts in tries.values():
            nodes = dict.fromkeys(attempt.node for attempt in attempts)
            best = min(
                nodes, key=lambda node: sum(len(chain.node.faults) for chain in chains([node], broken_only=True))
            )
            required = any(attempt.required for attempt in attempts)
            name = place.parts[0] if required else best.name
            yield Load(best, name, "library", required, session.effects.process, place, session)

    def _is_in_doubt(self, loads: list[Load], files: list[str]) -> bool:
        """Whether start-up code that the quick pass skipped could change the verdict."""
        context = self._context
        for problem in problems_of(loads):
            owner = owner_of(problem.fault.dll) if problem.fault.kind == "missing" else None
            if not (owner and owner.kind == "vc-runtime") or self._has_own_copy(problem.fault.dll, files):
                return True
        reached = {chain.node.path: chain.node for chain in chains(load.node for load in loads)}
        in_use = {node.name.lower(): path for path, node in reached.items() if path}
        return any(
            paths.suffix(path) == ".dll"
            and path not in reached
            and context.image(path) != context.image(in_use.get(paths.name(path).lower(), ""))
            for path in files
        )

    def _has_own_copy(self, dll: str, files: list[str]) -> bool:
        return not set(files).isdisjoint(self._context.given_by_name.get(dll.lower(), ()))

    def _program_process(self, arch: str, folder: str) -> Process:
        system = self._context.system
        return Process(self._context.layout, replace(system, path=(*self._dll_folders, *system.path)), arch, folder)

    def _programs(self) -> Iterator[Load]:
        processes: dict[tuple[str, str], Process] = {}
        for path, place in self._context.places.items():
            if (image := self._context.image(path)) and not image.is_dll and paths.suffix(path) != ".pyd":
                key = (image.arch, paths.parent(path))
                process = processes[key] = processes.get(key) or self._program_process(*key)
                essential = path in self._context.named or not self._context.belongs_to_python(path)
                yield Load(process.load(path, PLAIN), paths.name(path), "program", essential, process, place)

    def _other_libraries(self, loads: list[Load]) -> Iterator[Load]:
        """The DLLs that nothing above reached."""
        context = self._context
        seen: set[Node] = {chain.node for chain in chains(load.node for load in loads)}
        reached = {node.path for node in seen}
        in_use = {node.name.lower(): node.path for node in seen}
        processes: dict[tuple[str, str, bool], Process] = {}
        has_programs = any(load.role == "program" for load in loads)
        # Those that others import go last, and by then have mostly been reached.
        for path in sorted(context.places, key=lambda path: paths.name(path).lower() in context.imported_names):
            image, place, name = context.image(path), context.places[path], paths.name(path)
            if path in reached or paths.suffix(path) == ".pyd" or image is None or image.is_managed:
                continue
            if path not in context.named and in_use.get(name.lower(), "").lower().startswith(place.top.lower()):
                continue  # A spare copy of one that is in use.
            is_pythons = (
                self._context.belongs_to_python(path) or self._python_was_named or linked_runtime(image) is not None
            )
            key = (image.arch, paths.parent(path), is_pythons and image.loads_into(context.python.arch))
            session = self._session(context.python, place, "", self._implied_imports([path])) if key[2] else None
            if key not in processes:
                processes[key] = session.effects.process.fork() if session else self._program_process(*key[:2])
            process = processes[key]
            node = process.load(path, process.import_flags if session else PLAIN)
            reached.update(chain.node.path for chain in chains([node], skip=seen))
            # Beside programs, a library that none of them imports is a plugin.
            stands_alone = not self._context.belongs_to_python(path) and not has_programs
            yield Load(node, name, "library", path in context.named or stands_alone, process, place, session)
