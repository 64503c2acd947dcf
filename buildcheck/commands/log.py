"""`log`: why did this build fail?"""

from __future__ import annotations

from collections.abc import Sequence

from buildcheck.analysis.logs.diagnosis import read_log
from buildcheck.analysis.logs.grouping import findings_of
from buildcheck.analysis.logs.inputs import find_logs
from buildcheck.core.errors import BuildcheckError
from buildcheck.core.findings import Check, Report
from buildcheck.core.wording import counted
from buildcheck.environment.interpreter import Interpreter
from buildcheck.formats.logs.unpacking import text_chunks
from buildcheck.machine.base import Machine


def diagnose_logs(machine: Machine, paths: Sequence[str], python: Interpreter | None = None) -> Report:
    """A log that cannot be read leaves the verdict open, and does not stop the rest."""
    logs, failures = find_logs(machine, paths)
    results, checks = [], []
    for log in logs:
        gaps: list[str] = []
        try:
            with log.open() as stream:
                conclusions, last_line = read_log(
                    log.name, text_chunks(stream, gaps, inflation=log.inflation), None, python
                )
        except OSError as error:
            gaps, last_line = [error.strerror or str(error)], 0
        if not last_line:
            # CI keeps an empty file for a step that printed nothing.
            gaps = gaps or ["it is empty"] * log.is_named
            failures += [f"{log.name} cannot be read: {gap}" for gap in gaps]
            continue
        failures += [f"{log.name} was read only to line {last_line:,}: {gap}" for gap in gaps]
        results.append((log.name, conclusions))
        has_error = any(each.severity == "error" for each in conclusions)
        checks.append(Check(log.name, "failed" if has_error else "passed", counted(last_line, "line")))
    if not results:
        raise BuildcheckError("; ".join(failures[:10]) or "every log is empty")
    checks += [Check("input", "skipped", failure, essential=True) for failure in failures]
    target = results[0][0] if len(results) == 1 else counted(len(results), "log")
    return Report("log", target, tuple(findings_of(results)), tuple(checks))
