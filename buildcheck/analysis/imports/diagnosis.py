"""From the trace of a process to its findings."""

from __future__ import annotations

import io
import re
from collections.abc import Iterator
from dataclasses import replace

from buildcheck.analysis.fixes import loading as fixes
from buildcheck.analysis.fixes.pairing import unmet_requirement
from buildcheck.analysis.imports import unmoved  # noqa: F401
from buildcheck.analysis.imports.child import Child
from buildcheck.analysis.imports.failed_loads import explain_failed_load
from buildcheck.analysis.imports.failure import ImportFailure
from buildcheck.analysis.imports.hooks import caught_import, failed_import
from buildcheck.analysis.imports.replay import Replay
from buildcheck.analysis.imports.trace import NativeLoad, Step, unrecovered
from buildcheck.analysis.loader.conflicts import (
    conflict_findings,
    old_runtime_findings,
    openmp_finding,
    openmp_runtimes,
)
from buildcheck.analysis.loader.diagnosis.hazards import bundled_drivers, delay_loads, present_debug_runtimes
from buildcheck.analysis.logs.diagnosis import diagnose_stream
from buildcheck.analysis.root_causes import root_causes
from buildcheck.core import paths
from buildcheck.core.findings import Finding, Severity
from buildcheck.core.rule import rule_named
from buildcheck.machine.base import Outcome


def diagnose_trace(replay: Replay, child: Child, outcome: Outcome) -> tuple[Finding, ...]:
    findings = [finding for step in replay.trace.steps for finding in _explain_step(replay, child, step, outcome)]
    findings += _hazards(replay, findings)
    return _merged(findings)


def _explain_step(replay: Replay, child: Child, step: Step, outcome: Outcome) -> list[Finding]:
    failures = unrecovered(step, replay.trace)
    fatal = _fatal_failure(replay, step, failures)
    hidden = [finding for load in failures if load is not fatal for finding in _hidden_failure(replay, child, load)]
    if step.finished and not step.errors:
        submodules = [(name, folders) for name, folders in step.absent.items() if "." in name]
        lost = (explain(replay.context, *each) for each in submodules for explain in caught_import.entries())
        return [*hidden, *(_as_hidden(finding, "warning") for findings in lost for finding in findings)]
    if fatal and (found := explain_failed_load(replay, child, fatal)):
        return [*found, *hidden]
    failure = ImportFailure(replay, child, step, outcome)
    visible = root_causes(finding for explain in failed_import.entries() for finding in explain(failure))
    if specific := [each for each in visible if not rule_named(each.rule).is_generic]:
        return [*specific, *hidden]
    if causes := [each for each in hidden if each.severity == "error"] or _complaints(failure):
        output = [] if failure.error else failure.last_output()
        first = replace(causes[0], evidence=(*causes[0].evidence, f"as a result, {visible[0].message}", *output))
        return [first, *(each for each in hidden if each is not causes[0])]
    return [*visible, *hidden]


def _fatal_failure(replay: Replay, step: Step, failures: list[NativeLoad]) -> NativeLoad | None:
    """The load that the step's exception is about."""
    blamed = [load for load in step.loads if load.number in step.blamed_loads]
    if blamed:  # Of several candidates that were tried, one that exists says the most.
        return next((load for load in reversed(blamed) if replay.file_of(load)), blamed[-1])
    if not (failures and step.errors):
        return None
    # A package may raise its own error, after the handler or from a bare error code.
    error, last = step.errors[0], failures[-1]
    is_its_own = "ImportError" in error.kinds and "ModuleNotFoundError" not in error.kinds and last is step.loads[-1]
    return (
        last
        if error.has_code or paths.name(last.target) in error.message or (is_its_own and replay.file_of(last))
        else None
    )


def _hidden_failure(replay: Replay, child: Child, load: NativeLoad) -> list[Finding]:
    """Trying a name that is not there is how packages look for optional libraries, and is no finding."""
    context, file = replay.context, replay.file_of(load)
    if file is None and not replay.repeat(load).node.links:
        return []
    findings = explain_failed_load(replay, child, load, name=load.module or context.shown(file or load.target))
    dependant = context.ownership.of(file) if file else None
    # Packages do without optional parts, but not when they are installed beside a release that they rule out.
    is_mismatched = dependant and any(
        unmet_requirement(dependant, provider, context.python)
        for each in findings
        for chain in each.chains
        for provider in filter(None, [context.ownership.named(chain[-1].partition("\\")[0])])
    )
    return [_as_hidden(each, "error" if is_mismatched else "warning", load.importer) for each in findings]


def _as_hidden(finding: Finding, severity: Severity, catcher: str = "") -> Finding:
    note = f"{catcher.partition('.')[0] or 'the package'} caught this failure, and goes on without that code."
    return replace(finding, severity=severity, notes=(note, *finding.notes))


def _complaints(failure: ImportFailure) -> list[Finding]:
    """A library that loads its parts by itself, as cuDNN does, leaves only its own complaint."""
    context, text = failure.context, f"{failure.output[-5000:]}\n{failure.error_text}"
    found = diagnose_stream(
        failure.step.doing, io.BytesIO(text.encode("utf-8", "replace")), failed=True, python=context.python
    )
    causes = []
    for finding in found:
        if finding.severity == "error" and rule_named(finding.rule).explains_import_failure:
            names = re.findall(r"[\w.+-]{1,100}\.dll", finding.subject)
            copies = [copy for name in names for copy in context.copies(name, context.python.arch)[:1]]
            notes = tuple(f"{copy} exists, but the library does not look there." for copy in copies)
            remedies = [fixes.put_on_path(paths.parent(copy)) for copy in copies]
            causes.append(
                replace(
                    finding, evidence=(), notes=finding.notes + notes, fixes=(*remedies, *finding.fixes), locations=()
                )
            )
    return causes


def _hazards(replay: Replay, findings: list[Finding]) -> Iterator[Finding]:
    """What did not fail this time, but may in another order or at a later call."""
    context, trace = replay.context, replay.trace
    hazards = [*bundled_drivers(context, trace.dlls)]
    if len(runtimes := openmp_runtimes(context, trace.dlls)) > 1:
        hazards.append(openmp_finding(context, runtimes, "warning"))
    loads = [replay.repeat(load) for load in trace.loads if load.finished and not load.failed and replay.file_of(load)]
    hazards += (replace(each, severity="warning") for each in old_runtime_findings(context, loads))
    hazards += present_debug_runtimes(context, loads)
    hazards += delay_loads(context, loads, {paths.name(path).lower() for path in trace.dlls})
    hazards += conflict_findings(context, replay.apart())
    reported = {finding.rule for finding in findings}
    for hazard in hazards:
        if hazard.rule not in reported or hazard.rule == "dll-conflict":
            reported.add(hazard.rule)
            yield hazard


def _merged(findings: list[Finding]) -> tuple[Finding, ...]:
    """Several modules that fail for one cause are one finding."""
    merged: dict[tuple[str, str], Finding] = {}
    for finding in sorted(findings, key=lambda each: each.severity != "error"):
        key = (finding.rule, finding.subject.lower())
        first = merged.setdefault(key, finding)
        extra = [line for line in finding.evidence[:1] if line not in first.evidence and len(first.evidence) < 12]
        merged[key] = replace(first, evidence=(*extra, *first.evidence)) if extra else first
    return tuple(merged.values())
