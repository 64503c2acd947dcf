"""`import`: why does this import fail?"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from buildcheck.analysis.imports.child import Child
from buildcheck.analysis.imports.diagnosis import diagnose_trace
from buildcheck.analysis.imports.replay import Replay
from buildcheck.analysis.imports.trace import THEN, Trace
from buildcheck.core import paths
from buildcheck.core.errors import BuildcheckError
from buildcheck.core.findings import Check, Report, Section
from buildcheck.core.progress import working_on
from buildcheck.core.wording import listed
from buildcheck.environment.interpreter import Interpreter
from buildcheck.machine.base import Machine

DEFAULT_TIMEOUT = 90.0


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
    findings = diagnose_trace(Replay(machine, python, trace), child, outcome)
    own = tuple(dict.fromkeys(path for path in trace.dlls if not paths.relative(path, machine.system_root)))
    sections = (Section("Loaded DLLs, besides Windows' own:", own, verbose_only=True, is_block=True),)
    checks = tuple(_checks(trace, [*modules, THEN] if then else list(modules)))
    return Report("import", python.executable, findings, checks, sections)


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


def _checks(trace: Trace, names: list[str]) -> Iterator[Check]:
    steps = {step.name: step for step in trace.steps}
    for name in names:
        title = name if name == THEN else f"import {name}"
        if step := steps.get(name):
            yield Check(title, "passed" if step.finished and not step.errors else "failed")
        else:
            yield Check(title, "skipped", "an earlier import failed or ended the process", essential=True)
