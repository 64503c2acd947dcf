"""Which files a target's sources bring in, and which files no compiled `#include` leads to."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property

from buildcheck.core import paths
from buildcheck.formats.c.preprocessor import Include, Reading, defined_as, macro_name
from buildcheck.knowledge.msvc_macros import Macro
from buildcheck.project.folders import is_for_another_platform, windows_counterparts
from buildcheck.project.selection import Selection
from buildcheck.project.targets import Plan, Target
from buildcheck.project.tree import Tree, header_ending


class Compilation:
    """One target's view of the tree."""

    def __init__(self, tree: Tree, target: Target) -> None:
        self.tree, self.target = tree, target
        self._resolved: dict[tuple[str, str], str | None] = {}

    def resolve(self, include: Include, includer: str) -> str | None:
        key = (include.header, paths.parent(includer) if include.is_quoted else "")
        if key not in self._resolved:
            self._resolved[key] = self.tree.resolve(include, includer, self.target.include_folders)
        return self._resolved[key]

    @cached_property
    def possible(self) -> dict[str, Reading]:
        """Each of the project's files that may be compiled."""
        sources = (*self.target.sources, *self.target.possible_sources)
        return self._follow(sources, self._compiler_macros, lambda include: include.is_compiled is not False)

    @cached_property
    def certain(self) -> dict[str, Reading]:
        """Each that is sure to be."""
        macros = dict(self._compiler_macros)
        if self.target.defines:
            directives = (each for path in self.possible for each in self.tree.directives(path))
            # Files are followed one by one, so a macro that one of them changes is not carried into the others.
            changed = {macro_name(each) for each in directives if each.name in ("define", "undef")}
            for name, has_value, value in (define.partition("=") for define in self.target.defines):
                if name not in changed:
                    macros[name] = defined_as(value if has_value else "1")
        return self._follow(self.target.sources, macros, lambda include: bool(include.is_compiled))

    @property
    def _compiler_macros(self) -> dict[str, Macro]:
        return {"__clang__": Macro(True, 1)} if self.target.is_clang else {}

    def _follow(
        self, sources: Iterable[str], macros: Mapping[str, Macro], is_followed: Callable[[Include], bool]
    ) -> dict[str, Reading]:
        found: dict[str, Reading] = {}
        pending = list(filter(None, map(self.tree.on_disk, sources)))[::-1]
        while pending:
            if (path := pending.pop()) not in found:
                found[path] = reading = self.tree.reading(path, macros)
                headers = (self.resolve(each, path) for each in reading.includes if is_followed(each))
                if not reading.refusal:
                    pending += [each for each in headers if each and paths.relative(each, self.tree.root)]
        return found


class Sources:
    """One project, and what was chosen of it."""

    def __init__(self, tree: Tree, plan: Plan, selection: Selection) -> None:
        self.tree, self.plan, self.selection = tree, plan, selection
        self.compilations = [Compilation(tree, target) for target in plan.targets]

    @cached_property
    def built(self) -> set[str]:
        """The chosen files that are sure to be compiled."""
        return {path for each in self.compilations for path in each.certain if self.selection.covers(path, each.target)}

    @property
    def scanned(self) -> set[str]:
        return {*self.selection.files(self.tree), *self.built} - {*self.tree.unread, *self.tree.not_text}


class Exclusions:
    """Evidence that Windows does not build a file that no target is known to use."""

    def __init__(self, tree: Tree, plan: Plan) -> None:
        self._tree = tree
        used = {paths.key(path) for target in plan.targets for path in (*target.sources, *target.possible_sources)}
        self._left_out = {
            path for name in plan.left_out for path in tree.ending_in(name) if paths.key(path) not in used
        }
        self._verdicts: dict[str, bool] = {}
        # By the included file's path, or by how its path ends where only an include folder would tell.
        self._included_as: dict[str, list[tuple[str, bool | None]]] = defaultdict(list)

    def excludes(self, path: str) -> bool:
        """Whether it is for another platform, or only such files and guarded includes lead to it."""
        # Each file that leads to `path`, with the next one on the way there.
        leads_to: dict[str, str | None] = {path: None}
        pending = [path]
        while pending:
            current = pending.pop()
            if self._verdicts.get(current) or self._is_for_others(current):
                continue
            includers = [] if current in self._verdicts else self._includers(current)
            if not includers:
                on_the_way: str | None = current
                while on_the_way:
                    self._verdicts[on_the_way], on_the_way = False, leads_to[on_the_way]
                return False
            fresh = {each: current for each, is_compiled in includers if is_compiled and each not in leads_to}
            leads_to |= fresh
            pending += fresh
        self._verdicts |= dict.fromkeys(leads_to, True)
        return True

    def _is_for_others(self, path: str) -> bool:
        return (
            path in self._left_out
            or is_for_another_platform(self._tree.relative(path))
            or self._tree.reading(path).refusal is not None
            or any(self._tree.find(paths.parent(path), name) for name in windows_counterparts(paths.name(path)))
        )

    @cached_property
    def _mentioners(self) -> dict[str, dict[str, None]]:
        by_name: dict[str, dict[str, None]] = defaultdict(dict)
        for path in self._tree.sources:
            for header in self._tree.mentioned(path):
                by_name[paths.name(header).lower()][path] = None
        return by_name

    def _includers(self, path: str) -> list[tuple[str, bool | None]]:
        """The files that may include this one, each with whether MSVC gets to the line."""
        name = paths.name(path).lower()
        for includer in self._mentioners.pop(name, ()):
            for include in self._tree.reading(includer).includes:
                if paths.name(include.header).lower() == name:
                    beside = self._tree.resolve(include, includer, ())
                    self._included_as[beside or header_ending(include.header)].append((includer, include.is_compiled))
        parts = path.lower().replace("\\", "/").split("/")
        spellings = dict.fromkeys([path, *("/" + "/".join(parts[start:]) for start in range(1, len(parts)))])
        return [each for key in spellings for each in self._included_as.get(key, ()) if each[0] != path]
