"""Explanations that belong in the file of the rule that each names."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from buildcheck.analysis.fixes import loading as fixes
from buildcheck.analysis.imports.failure import ImportFailure, RefusedLoad
from buildcheck.analysis.imports.hooks import caught_import, failed_import, refused_load
from buildcheck.analysis.loader.conflicts import old_runtime_findings, openmp_finding, openmp_runtimes
from buildcheck.analysis.loader.context import LoadContext
from buildcheck.analysis.loader.diagnosis.faults import fault_findings
from buildcheck.analysis.loader.diagnosis.modules import mismatch_findings, mismatch_of
from buildcheck.analysis.loader.graph import Fault, Node
from buildcheck.analysis.loader.loads import Load
from buildcheck.analysis.loader.module_names import module_name
from buildcheck.analysis.loader.process import PLAIN
from buildcheck.core import paths
from buildcheck.core.findings import Finding


# dll_not_found.py
@refused_load(126)
def module_not_found(refused: RefusedLoad) -> Finding:
    return refused.unexplained("dll-not-found")


# symbol_missing.py
@refused_load(127, 182)
def procedure_not_found(refused: RefusedLoad) -> Finding:
    return refused.unexplained("symbol-missing")


# symbol_missing.py
@failed_import
def call_of_a_wine_stub(failure: ImportFailure) -> list[Finding]:
    """Where Windows refuses a file that lacks a function, Wine loads it, and raises this at the call."""
    return fault_findings(failure.context, failure.recent_loads) if failure.status == 0x80000100 else []


# bad_image.py
@refused_load(193)
def bad_format(refused: RefusedLoad) -> Finding:
    return refused.unexplained("bad-image")


# arch_mismatch.py
@refused_load(216)
def machine_type_mismatch(refused: RefusedLoad) -> Finding:
    return refused.unexplained("arch-mismatch")


# vc_runtime_too_old.py
@failed_import
def crash_under_an_old_runtime(failure: ImportFailure) -> Iterator[Finding]:
    if failure.status == 0xC0000005:
        yield from old_runtime_findings(failure.context, failure.recent_loads)


# openmp_duplicate.py
@failed_import
def abort_for_a_second_runtime(failure: ImportFailure) -> Iterator[Finding]:
    if "OMP: Error #15" in failure.output:
        yield openmp_finding(failure.context, openmp_runtimes(failure.context, failure.replay.trace.dlls), "error")


# delay_load_missing.py
@failed_import
def crash_at_a_delay_load(failure: ImportFailure) -> Iterator[Finding]:
    context, replay, trace = failure.context, failure.replay, failure.replay.trace
    if not (trace.crash and trace.crash.wanted and trace.loads):
        return
    wanted, caller = trace.crash.wanted, failure.faulting_dll
    process = replay.process_at_end()
    image = context.image(caller)
    delayed = {dll.lower(): symbols for dll, symbols in (image.delay_imports if image else ())}
    node = process.load_by_name(caller, wanted, PLAIN, delayed.get(wanted.lower(), ()))
    if not node.broken:
        node = Node(node.name, caller, "the caller", faults=[Fault("missing", wanted)], broken=True)
    name, place = paths.name(caller) or failure.step.name, replay.place_of(caller or context.machine.cwd)
    note = (
        "it is delay-loaded, so the first call into it ends the process. A delay load searches PATH, not added folders."
    )
    on_path = [fixes.put_on_path(paths.parent(copy)) for copy in context.copies(wanted, context.python.arch)[:1]]
    for each in fault_findings(context, [Load(node, name, "library", True, process, place)]):
        yield replace(each, rule="delay-load-missing", notes=(note,), fixes=(*on_path, *each.fixes)[:2])


# python_mismatch.py
@failed_import
def module_for_another_python(failure: ImportFailure) -> list[Finding]:
    name = failure.absent_module
    return list(passed_over(failure.context, name, failure.step.absent[name]))[:1] if name else []


# python_mismatch.py
@caught_import
def passed_over(context: LoadContext, name: str, folders: list[str]) -> Iterator[Finding]:
    """A .pyd for the module of that name, which this Python does not look at."""
    last = name.rpartition(".")[2]
    for folder in folders:
        for file, item in context.layout.listing(folder).items():
            if file.endswith(".pyd") and module_name(item.path).stem in (last, last + "_d"):
                image = context.image(item.path)
                mismatch = image and mismatch_of(context, item.path, image, context.python)
                if mismatch and mismatch.severity == "error":
                    yield from mismatch_findings(context, [mismatch], context.python)
