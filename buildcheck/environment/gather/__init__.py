"""Look at a machine and return its facts. The slow probes run side by side, each with a time limit."""

from __future__ import annotations

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

from buildcheck.core.progress import working_on
from buildcheck.environment.facts import Facts
from buildcheck.environment.gather.cuda import gather_cuda
from buildcheck.environment.gather.graphics import gather_graphics
from buildcheck.environment.gather.msvc import gather_msvc
from buildcheck.environment.gather.python import gather_python
from buildcheck.environment.gather.settings import gather_settings
from buildcheck.environment.gather.system import gather_system
from buildcheck.environment.interpreter import Interpreter
from buildcheck.machine.base import Machine
from buildcheck.project.reading import gather_project

_Group = TypeVar("_Group")


def gather_facts(machine: Machine, python: Interpreter) -> Facts:
    working_on("reading PATH")
    settings = gather_settings(machine)
    unknown: dict[str, str] = {}

    with ThreadPoolExecutor(max_workers=5) as pool:

        def start(name: str, gather: Callable[[], _Group]) -> Future[_Group | None]:
            def guarded() -> _Group | None:
                try:
                    return gather()
                except Exception as error:  # A probe that crashes costs its own facts only.
                    if machine.environment.get("BUILDCHECK_TRACEBACK"):
                        raise
                    unknown[name] = f"the probe failed with {type(error).__name__}: {error}"
                    return None

            return pool.submit(guarded)

        working_on("looking for compilers")
        msvc = start("msvc", lambda: gather_msvc(machine, python, settings))
        project = start("project", lambda: gather_project(machine))
        graphics = start("graphics", lambda: gather_graphics(machine))
        system = start("system", lambda: gather_system(machine, settings))
        cuda = start("cuda", lambda: gather_cuda(machine, python, settings, project.result()))
        groups = (msvc.result(), cuda.result(), graphics.result(), project.result(), system.result())
    return Facts(gather_python(machine, python), settings, *groups, unknown=unknown)
