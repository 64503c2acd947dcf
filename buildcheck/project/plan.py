"""Find the project that a path belongs to, and read its build files."""

from __future__ import annotations

import re
from dataclasses import replace

from buildcheck.core import paths
from buildcheck.machine.base import Machine
from buildcheck.project.compile_commands import MAX_DATABASE_BYTES, read_database
from buildcheck.project.declared import read_pyproject
from buildcheck.project.folders import is_beside_the_build, is_for_another_platform
from buildcheck.project.selection import Selection
from buildcheck.project.setup_script.reading import MAX_SCRIPT_BYTES, read_setup_script
from buildcheck.project.targets import Plan, UnreadableBuildFile
from buildcheck.project.tree import Tree

_PROJECT_MARKS = frozenset(("setup.py", "pyproject.toml", ".git"))
_OTHER_COMPILER = re.compile(r"(?m)^compiler *[=:] *(?!msvc)(\w{1,20})")


def project_root(machine: Machine, path: str) -> str:
    """The nearest folder that holds a project; failing that, the current folder if the path is in it."""
    start = folder = path if machine.is_folder(path) else paths.parent(path)
    # A home folder that is kept in git is no project.
    homes = {paths.key(home) for name in ("HOME", "USERPROFILE") if (home := machine.environment.get(name))}
    while paths.parent(folder) != folder and (folder == start or paths.key(folder) not in homes):
        if any(name in _PROJECT_MARKS for name, _ in machine.entries(folder)):
            return folder
        folder = paths.parent(folder)
    if paths.name(path) == "compile_commands.json" and not machine.glob(start, "CMakeLists.txt"):
        is_output = machine.glob(start, "CMakeCache.txt") or "build" in paths.name(start).lower()
        return paths.parent(start) if is_output else start
    is_near = paths.relative(start, machine.cwd) and machine.glob(machine.cwd, "CMakeLists.txt")
    return machine.cwd if is_near else start


def read_plan(tree: Tree, selection: Selection) -> Plan:
    plan = Plan()
    files = list(dict.fromkeys(tree.build_files))
    projects = {paths.parent(path) for path in files if not path.endswith(".json")}
    for path in files:
        relative, folder = tree.relative(path), paths.parent(path)
        is_nested = not path.endswith(".json") and folder != tree.root and tree.root in projects
        if not selection.names(path) and (is_beside_the_build(relative) or is_for_another_platform(relative)):
            continue
        try:
            found = _read(tree, path)
        except UnreadableBuildFile as error:
            (tree.not_text if is_nested else tree.unread)[path] = str(error)
            continue
        if is_nested:
            doubt = f"{relative} is not the project's own build file, and may not be used"
            found.targets = [replace(target, doubt=doubt) for target in found.targets]
        if not path.endswith(".json") and (compiler := other_compiler(tree.machine, folder)):
            found = Plan(summaries={path: f"setup.cfg chooses the compiler {compiler}, not MSVC"})
        if found.targets or not is_nested:
            plan.add(found)
    return plan


def other_compiler(machine: Machine, folder: str) -> str | None:
    chosen = _OTHER_COMPILER.search(machine.read_text(paths.join(folder, "setup.cfg"), MAX_SCRIPT_BYTES) or "")
    return chosen[1] if chosen else None


def _read(tree: Tree, path: str) -> Plan:
    is_database = path.endswith(".json")
    text = tree.text(path, MAX_DATABASE_BYTES if is_database else MAX_SCRIPT_BYTES)
    if text is None:
        return Plan(is_partial=True)
    if is_database:
        return read_database(tree, path, text)
    return read_pyproject(path, text) if path.endswith(".toml") else read_setup_script(tree.machine, path, text)
