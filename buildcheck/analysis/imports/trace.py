"""What happened in the child process, read from the tracer's record."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from buildcheck.core import paths

THEN = "--then"


@dataclass(eq=False)
class NativeLoad:
    """One extension import or ctypes load, with the state of the process as it began."""

    number: int
    # A full path, or for ctypes perhaps a bare name.
    target: str
    flags: int
    # The extension's dotted name; empty for ctypes.
    module: str
    # The Python module that was being imported.
    importer: str
    added_folders: tuple[str, ...]
    path: tuple[str, ...]
    # How many of the trace's DLLs were loaded by then.
    dlls_before: int
    call_site: int
    # The failed loads whose exception was being handled.
    handling: tuple[int, ...]
    finished: bool = False
    failed: bool = False
    code: int = 0
    message: str = ""


class Raised(NamedTuple):
    # Its class, then that one's bases.
    kinds: list[str]
    message: str
    frames: list[tuple[str, int]]
    has_code: bool

    @property
    def headline(self) -> str:
        return ": ".join(filter(None, (self.kinds[0], *self.message.strip().splitlines()[:1])))

    @property
    def is_exit(self) -> bool:
        return "SystemExit" in self.kinds


class Crash(NamedTuple):
    code: int
    # The DLL at each address, the faulting one first.
    stack: list[str]
    # For a failed delay load, the DLL that it wanted.
    wanted: str


@dataclass
class Step:
    """One module's import, the `--then` statement, or (with no name) the interpreter's start-up."""

    name: str
    loads: list[NativeLoad] = field(default_factory=list)
    # The modules that were looked for in vain, each with the folders that were searched.
    absent: dict[str, list[str]] = field(default_factory=dict)
    # The exception, then its causes; and the failed loads among them.
    errors: list[Raised] = field(default_factory=list)
    blamed_loads: list[int] = field(default_factory=list)
    finished: bool = False

    @property
    def kind(self) -> str:
        return "statement" if self.name == THEN else "import" if self.name else "start-up"

    @property
    def doing(self) -> str:
        """The subject of a sentence about it."""
        others = {"statement": "the --then statement", "start-up": "Python's start-up"}
        return others.get(self.kind, f"importing {self.name}")


@dataclass
class Trace:
    steps: list[Step] = field(default_factory=list)
    dlls: list[str] = field(default_factory=list)
    search_path: list[str] = field(default_factory=list)
    # The modules being imported when the record ends, outermost first, with their files.
    importing: list[tuple[str, str]] = field(default_factory=list)
    crash: Crash | None = None
    # In a run that tries suspects one by one, the last that was tried; empty if all of them loaded.
    suspect: str | None = None
    started: bool = False
    done: bool = False

    @property
    def loads(self) -> list[NativeLoad]:
        return [load for step in self.steps for load in step.loads]


def read_trace(record: str) -> Trace:
    trace, step = Trace(), Step("")
    folders: list[str] = []
    loads: dict[int, NativeLoad] = {}
    for event, facts in _events(record):
        trace.dlls += (path.removeprefix("\\\\?\\") for path in facts.get("dlls", ()) if path)
        match event:
            case "started" | "done":
                setattr(trace, event, True)
            case "step":
                trace.steps.append(step := Step(facts["name"]))
            case "finished":
                step.finished, trace.search_path = True, facts["search_path"]
            case "raised":
                step.errors, step.blamed_loads = [Raised(**error) for error in facts["errors"]], facts["loads"]
            case "enter":
                trace.importing.append((facts["name"], facts["file"]))
            case "leave":
                trace.importing = [entry for entry in trace.importing if entry[0] != facts["name"]]
            case "absent":
                step.absent[facts["name"]] = facts["folders"]
            case "add":
                folders.insert(0, facts["folder"])
            case "remove" if facts["folder"] in folders:
                folders.remove(facts["folder"])
            case "load":
                importer = next((name for name, _ in reversed(trace.importing) if name != facts["module"]), step.name)
                load = loads[facts["number"]] = NativeLoad(
                    facts["number"], facts["target"], facts["flags"], facts["module"], importer, tuple(folders),
                    tuple(paths.split_list(facts["path"])), len(trace.dlls), facts["call_site"],
                    tuple(facts["handling"]),
                )  # fmt: skip
                step.loads.append(load)
            case "loaded" if facts["number"] in loads:
                load = loads[facts["number"]]
                load.finished, load.failed, load.code, load.message = (
                    True,
                    facts["failed"],
                    facts["code"],
                    facts["message"],
                )
            case "crash":
                trace.crash = Crash(**facts)
            case "suspect":
                trace.suspect = facts["path"]
    return trace


def _events(record: str) -> Iterator[tuple[str, dict[str, Any]]]:
    for line in record.splitlines():
        try:
            event, facts = ast.literal_eval(line)
        except (SyntaxError, ValueError, TypeError):  # A crash can cut the last line short.
            continue
        yield event, facts


def unrecovered(step: Step, trace: Trace) -> list[NativeLoad]:
    """The step's failed loads that no fallback made up for; of several tries at one file, the last."""
    every = trace.loads
    failures = {paths.key(load.target): load for load in step.loads if load.failed}.values()
    return [load for load in failures if not _was_made_up_for(load, every)]


def _was_made_up_for(failure: NativeLoad, every: list[NativeLoad]) -> bool:
    later = [load for load in every if load.number > failure.number and load.finished and not load.failed]
    name = paths.name(failure.target).lower()
    if any(paths.name(load.target).lower() == name or failure.number in load.handling for load in later):
        return True
    # A loop over candidates stops at its first success; a loop over all of a package's libraries does not.
    tries = [load for load in every if load.call_site == failure.call_site]
    return tries[-1] in later and all(load.failed for load in tries[:-1])
