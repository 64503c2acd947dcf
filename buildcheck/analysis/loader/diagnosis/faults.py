"""Sort the faults of some loads into findings, leaving out those that follow from another."""

from __future__ import annotations

from collections.abc import Sequence

from buildcheck.analysis.loader.context import LoadContext
from buildcheck.analysis.loader.diagnosis.files import file_findings
from buildcheck.analysis.loader.diagnosis.missing import missing_findings
from buildcheck.analysis.loader.diagnosis.symbols import symbol_findings
from buildcheck.analysis.loader.diagnosis.uncertainty import Uncertainty
from buildcheck.analysis.loader.loads import Load, problems_of
from buildcheck.core.findings import Finding
from buildcheck.knowledge.dll_owners import owner_of


def fault_findings(context: LoadContext, loads: Sequence[Load]) -> list[Finding]:
    uncertainty = Uncertainty(context)
    problems = [
        problem._replace(doubt=uncertainty.may_avoid(problem))
        for problem in problems_of(loads)
        if not context.is_supplied(problem.fault.dll)
    ]
    # A build for another Python needs that Python's runtime too; rebuilding it mends both.
    for_other_python = {problem.load for problem in problems if problem.fault.kind == "python"}
    missing = [
        problem
        for problem in problems
        if problem.fault.kind == "missing" and not (problem.load in for_other_python and _is_runtime(problem.fault.dll))
    ]
    return [
        *file_findings(context, [problem for problem in problems if problem.fault.kind in ("bad", "arch", "python")]),
        *missing_findings(context, uncertainty, missing),
        *symbol_findings(context, [problem for problem in problems if problem.fault.kind == "symbols"]),
    ]


def _is_runtime(dll: str) -> bool:
    owner = owner_of(dll)
    return owner is not None and owner.kind in ("vc-runtime", "debug-runtime")
