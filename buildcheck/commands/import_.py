"""`import`: why does this import fail?"""

from __future__ import annotations

import io
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from buildcheck.analysis.fixes import loading as fixes
from buildcheck.analysis.fixes.pairing import unmet_requirement
from buildcheck.analysis.imports.child import Child
from buildcheck.analysis.imports.endings import explain_ending
from buildcheck.analysis.imports.exceptions import doing, explain_exception, for_other_pythons
from buildcheck.analysis.imports.failed_loads import explain_failed_load
from buildcheck.analysis.imports.replay import Replay
from buildcheck.analysis.imports.trace import THEN, NativeLoad, Step, Trace, unrecovered
from buildcheck.analysis.loader.conflicts import (
    conflict_findings,
    old_runtime_findings,
    openmp_finding,
    openmp_runtimes,
)
from buildcheck.analysis.loader.diagnosis.hazards import bundled_drivers, delay_loads, present_debug_runtimes
from buildcheck.analysis.logs.diagnosis import diagnose_stream
from buildcheck.core import paths
from buildcheck.core.errors import BuildcheckError
from buildcheck.core.findings import Check, Finding, Report, Section, Severity
from buildcheck.core.progress import working_on
from buildcheck.core.wording import listed
from buildcheck.environment.interpreter import Interpreter
from buildcheck.machine.base import Machine, Outcome

DEFAULT_TIMEOUT = 90.0
# A library that loads its parts by itself, as cuDNN does, leaves only its own complaint. These are the ones to trust.
_COMPLAINTS = ("cuda-", "cudnn-", "torch-cpu-only", "out-of-memory")


def diagnose_imports(
    machine: Machine,
    python: Interpreter,
    modules: Sequence[str],
    *,
    then: str = "",
    timeout: float = DEFAULT_TIMEOUT,
    search_path: Sequence[str] = (),
) -> Report:
    _check_request(python, modules, timeout)
    child = Child(machine, python, modules, then, timeout, search_path)
    working_on(f"importing {listed(modules)}")
    trace, outcome = child.run()
    working_on("explaining the import")
    replay = Replay(machine, python, trace)
    findings = [finding for step in trace.steps for finding in _explain_step(replay, child, step, outcome)]
    findings += _hazards(replay, findings)
    own = tuple(dict.fromkeys(path for path in trace.dlls if not paths.relative(path, machine.system_root)))
    sections = (Section("Loaded DLLs, besides Windows' own:", own, verbose_only=True, is_block=True),)
    checks = tuple(_checks(trace, [*modules, *[THEN] * bool(then)]))
    return Report("import", python.executable, _merged(findings), checks, sections)


def _check_request(python: Interpreter, modules: Sequence[str], timeout: float) -> None:
    if python.version < (3, 8):
        raise BuildcheckError(
            f"{python.executable} is Python {python.release}; `import` needs 3.8 or later. Try `inspect`"
        )
    if not modules:
        raise BuildcheckError("name at least one module to import")
    if not 0 < timeout < 1e6:
        raise BuildcheckError("the timeout must be a number of seconds above 0 and under 1,000,000")
    for module in modules:
        if not re.fullmatch(r"[\w-]+(\.[\w-]+)*", module) or paths.suffix(module) in (".pyd", ".dll", ".whl"):
            raise BuildcheckError(f"'{module}' is not a module's name, such as pkg._core. For a file, use `inspect`")


def _explain_step(replay: Replay, child: Child, step: Step, outcome: Outcome) -> list[Finding]:
    failures = unrecovered(step, replay.trace)
    fatal = _fatal_failure(replay, step, failures)
    hidden = [finding for load in failures if load is not fatal for finding in _hidden_failure(replay, child, load)]
    if step.finished and not step.errors:
        lost = (for_other_pythons(replay, name, folders) for name, folders in step.absent.items() if "." in name)
        return [*hidden, *(_as_hidden(finding, "warning") for findings in lost for finding in findings)]
    if fatal and (found := explain_failed_load(replay, child, fatal)):
        return [*found, *hidden]
    output = child.output(outcome)
    if "OMP: Error #15" in output:
        return [openmp_finding(replay.context, openmp_runtimes(replay.context, replay.trace.dlls), "error")]
    visible = (
        [explain_exception(replay, step, output)] if step.finished else explain_ending(replay, child, step, outcome)
    )
    if visible[0].rule in ("python-error", "import-crash"):
        causes = [each for each in hidden if each.severity == "error"] or _complaints(replay, step, output)
        if causes:  # What the user saw follows from this.
            said = (line for line in visible[0].evidence if line.startswith("output: "))
            first = replace(causes[0], evidence=(*causes[0].evidence, f"as a result, {visible[0].message}", *said))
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


def _complaints(replay: Replay, step: Step, output: str) -> list[Finding]:
    context = replay.context
    text = "\n".join([output[-5000:], *(f"{error.kinds[0]}: {error.message}" for error in reversed(step.errors))])
    found = diagnose_stream(
        doing(step), io.BytesIO(text.encode("utf-8", "replace")), failed=True, python=context.python
    )
    causes = []
    for finding in found:
        if finding.severity == "error" and finding.rule.startswith(_COMPLAINTS):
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


def _checks(trace: Trace, names: list[str]) -> Iterator[Check]:
    steps = {step.name: step for step in trace.steps}
    for name in names:
        title = name if name == THEN else f"import {name}"
        if step := steps.get(name):
            yield Check(title, "passed" if step.finished and not step.errors else "failed")
        else:
            yield Check(title, "skipped", "an earlier import failed or ended the process", essential=True)
