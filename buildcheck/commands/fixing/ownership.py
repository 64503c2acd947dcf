"""Whether something other than the user's installer is in charge of an environment."""

from __future__ import annotations

from buildcheck.commands.fixing.plan import Plan
from buildcheck.core import paths
from buildcheck.core.steps import ChangePackages, Run, Step
from buildcheck.environment.interpreter import Interpreter
from buildcheck.knowledge.lock_files import LOCK_TOOLS, PYPI_OPTION
from buildcheck.machine.base import Machine


def externally_managed_marker(machine: Machine, python: Interpreter) -> str:
    """PEP 668's file, as uv's and MSYS2's Pythons have it. It does not bind a virtual environment."""
    if python.prefix != python.base_prefix:
        return ""
    libraries = ("Lib", "lib/python{}.{}".format(*python.version))
    return next(
        filter(machine.is_file, (paths.join(python.prefix, each, "EXTERNALLY-MANAGED") for each in libraries)), ""
    )


def lock_file(machine: Machine, python: Interpreter) -> str:
    """That of the project which holds the environment or, since some tools keep it elsewhere, the current folder."""
    holder = paths.parent(python.prefix)
    folders = [paths.join(holder, "..", "..") if paths.name(paths.parent(holder)) == ".pixi" else holder]
    folder = machine.cwd
    while python.prefix != python.base_prefix and folder not in folders[1:]:
        folders.append(folder)
        folder = paths.parent(folder)
    return next(filter(machine.is_file, (paths.join(folder, name) for folder in folders for name in LOCK_TOOLS)), "")


def lock_tool_steps(lock: str, plan: Plan) -> tuple[Step, ...]:
    tool = LOCK_TOOLS[paths.name(lock)]
    is_conda = any(isinstance(step, ChangePackages) and step.installer == "conda" for step in plan.steps)
    removed = [each.name for each in plan.changes if not each.new]
    pins = [f"{each.name}=={each.new}" for each in plan.changes if each.new not in ("", each.old)]
    steps: list[Step] = [
        Run((*(word for word in command if not (is_conda and word == PYPI_OPTION)), *words))
        for command, words in ((tool.remove, removed), (tool.add, pins))
        if words
    ]
    again = [each.name for each in plan.changes if each.new == each.old]
    if again and not tool.reinstall:  # The same release again leaves the lock true, so pip's command will do.
        return (*steps, *(step for step in plan.steps if isinstance(step, ChangePackages) and step.install))
    if again:
        options = [word for name in again for word in (tool.reinstall_option, name) if tool.reinstall_option]
        steps.append(Run((*tool.reinstall, *options)))
    return tuple(steps)
