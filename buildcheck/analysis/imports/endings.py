"""Explain a process that died or hung in the middle of an import."""

from __future__ import annotations

from dataclasses import replace

from buildcheck.analysis.fixes import loading as fixes
from buildcheck.analysis.imports.child import Child
from buildcheck.analysis.imports.exceptions import doing
from buildcheck.analysis.imports.replay import Replay, dependencies_deepest_first
from buildcheck.analysis.imports.trace import NativeLoad, Step
from buildcheck.analysis.loader.conflicts import old_runtime_findings
from buildcheck.analysis.loader.diagnosis.faults import fault_findings
from buildcheck.analysis.loader.graph import Fault, Node
from buildcheck.analysis.loader.loads import Load
from buildcheck.analysis.loader.process import PLAIN
from buildcheck.core import paths
from buildcheck.core.findings import Finding, Fix, Location
from buildcheck.environment.interpreter import runtime_named
from buildcheck.machine.base import Outcome

_STATUSES = {
    3: "an abort",
    0x40000015: "an abort",
    0x80000003: "a breakpoint or failed assertion",
    0xC0000005: "an access violation",
    0xC0000006: "a page of a file that could not be read",
    0xC0000017: "a lack of memory",
    0xC000001D: "an illegal instruction",
    0xC0000094: "a division by zero",
    0xC0000096: "a privileged instruction",
    0xC00000FD: "a stack overflow",
    0xC000013A: "Ctrl-C",
    0xC0000374: "heap corruption",
    0xC0000409: "an abort or a failed security check",
    0xC0000417: "an invalid parameter to the C runtime",
    0xC06D007E: "a delay-loaded DLL that is missing",
    0xC06D007F: "a delay-loaded function that is missing",
    0xE06D7363: "a C++ exception that nothing caught",
}
_ILLEGAL_INSTRUCTION = 0xC000001D
# Wine loads a file that lacks a function, and raises this at the call; Windows refuses the load.
_WINE_STUB = 0x80000100
_BYSTANDERS = ("_ctypes", "libffi", "ffi-", "ffi.", "ucrtbase", "vcruntime", "msvcp", "python.exe")


def explain_ending(replay: Replay, child: Child, step: Step, outcome: Outcome) -> list[Finding]:
    context, trace = replay.context, replay.trace
    status = (trace.crash.code if trace.crash else outcome.status or 0) & 0xFFFFFFFF
    unfinished = next((load for load in reversed(step.loads) if not load.finished), None)
    recent = [replay.repeat(load) for load in trace.loads[-20:] if not load.failed and replay.file_of(load)]
    if status == _WINE_STUB and (found := fault_findings(context, recent)):
        return found
    if status == 0xC0000005 and (found := list(old_runtime_findings(context, recent))):
        return found
    culprit = _faulting_dll(replay) or ("" if outcome.timed_out else _culprit_of_load(replay, child, unfinished))
    if trace.crash and trace.crash.wanted and trace.loads and (found := _delay_load(replay, step, culprit)):
        return found
    module, file = trace.importing[-1] if trace.importing else ("", "")
    inside = f", in {context.shown(culprit)}" if culprit else f", in {module}" if module and module != step.name else ""
    evidence = [f"loading: {' -> '.join(name for name, _ in trace.importing[-6:])} ({context.shown(file)})"] * bool(
        module
    )
    evidence += (
        [f"while loading {context.shown(unfinished.target)}"] if unfinished and unfinished.target != file else []
    )
    evidence += [f"output: {line}" for line in child.last_output(outcome, 4)]
    if outcome.timed_out:
        message = f"{doing(step)} {outcome.failure}{inside}"
        remedies = [Fix("if it is only slow, give it longer with --timeout; otherwise see what that module waits for")]
    else:
        code = f"0x{status:08X}" if status > 0xFFFF else f"exit status {status}"
        how = f"{_STATUSES[status]} ({code})" if status in _STATUSES else code
        message = f"{doing(step)} ended the process with {how}{inside}"
        remedies = _remedies(replay, culprit or file, status)
    subject = paths.name(culprit) or module or step.name
    locations = (Location(culprit or file),) * bool(culprit or file)
    return [Finding("import-crash", "error", subject, message, tuple(evidence), (), tuple(remedies), locations)]


def _faulting_dll(replay: Replay) -> str:
    """The first DLL on the stack that is not Windows, the C runtime or Python, which crash on others' behalf."""
    for path in replay.trace.crash.stack if replay.trace.crash else ():
        name = paths.name(path).lower()
        is_bystander = (
            name.startswith(_BYSTANDERS) or runtime_named(name) or paths.relative(path, replay.context.system.root)
        )
        if path and not is_bystander:
            return path
    return ""


def _culprit_of_load(replay: Replay, child: Child, load: NativeLoad | None) -> str:
    if load is None:
        return ""
    suspects = dependencies_deepest_first(replay.repeat(load).node)
    return child.first_to_fail(load, suspects) or replay.file_of(load) or load.target


def _delay_load(replay: Replay, step: Step, caller: str) -> list[Finding]:
    context, trace = replay.context, replay.trace
    wanted = trace.crash.wanted if trace.crash else ""
    process = replay.process_before(replace(trace.loads[-1], dlls_before=len(trace.dlls)))
    image = context.image(caller)
    symbols = next(
        (names for dll, names in (image.delay_imports if image else ()) if dll.lower() == wanted.lower()), ()
    )
    node = process.load_by_name(caller, wanted, PLAIN, symbols)
    if not node.broken:
        node = Node(node.name, caller, "the caller", faults=[Fault("missing", wanted)], broken=True)
    name = paths.name(caller) or step.name
    findings = fault_findings(
        context, [Load(node, name, "library", True, process, replay.place_of(caller or context.machine.cwd))]
    )
    note = (
        "it is delay-loaded, so the first call into it ends the process. A delay load searches PATH, not added folders."
    )
    return [
        replace(each, rule="delay-load-missing", notes=(note,), fixes=(*_on_path(replay, wanted), *each.fixes)[:2])
        for each in findings
    ]


def _on_path(replay: Replay, dll: str) -> list[Fix]:
    copies = replay.context.copies(dll, replay.context.python.arch)
    return [fixes.put_on_path(paths.parent(copy)) for copy in copies[:1]]


def _remedies(replay: Replay, path: str, status: int) -> list[Fix]:
    owner = replay.context.ownership.of(path) if path else None
    name = owner.name if owner else paths.name(path) or "the package"
    if status == _ILLEGAL_INSTRUCTION:
        return [
            Fix(f"use a build of {name} for this processor: this one needs instructions, such as AVX2, that it lacks")
        ]
    remedies = [
        Fix(f"rebuild or update {name} against the versions that are installed, or report the fault to its authors")
    ]
    return [fixes.reinstall(replay.context.python, owner), *remedies] if owner and not owner.is_local else remedies
