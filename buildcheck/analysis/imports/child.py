"""Run the import tracer in the target Python."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from buildcheck.analysis.imports.trace import NativeLoad, Trace, read_trace
from buildcheck.core import paths
from buildcheck.core.errors import BuildcheckError
from buildcheck.environment.interpreter import Interpreter
from buildcheck.machine.base import Machine, Outcome
from buildcheck.machine.probes import probe_path
from buildcheck.machine.text import decode


@dataclass(frozen=True)
class Child:
    machine: Machine
    python: Interpreter
    modules: Sequence[str]
    then: str
    timeout: float
    # In place of the one that the Python would work out for itself.
    search_path: Sequence[str] = ()

    def run(self) -> tuple[Trace, Outcome]:
        trace, outcome = self._run(0, ())
        if not trace.started:
            reason = outcome.failure or f"exited with status {outcome.status}: {''.join(self.last_output(outcome, 1))}"
            raise BuildcheckError(f"{self.python.executable} did not get as far as importing: it {reason}")
        return trace, outcome

    def first_to_fail(self, load: NativeLoad, suspects: Sequence[str]) -> str | None:
        """Run again up to `load`, then load `suspects` one by one. None if they all load, or it cannot be told."""
        return self._run(load.number, suspects)[0].suspect or None if suspects else None

    def output(self, outcome: Outcome) -> str:
        return decode(outcome.stdout[-100_000:] + b"\n" + outcome.stderr[-100_000:], self.machine.console_encoding)

    def last_output(self, outcome: Outcome, count: int) -> list[str]:
        return [line.strip()[:300] for line in self.output(outcome).splitlines() if line.strip()][-count:]

    def _run(self, suspect_load: int, suspects: Sequence[str]) -> tuple[Trace, Outcome]:
        # An embedded Python's ._pth file decides whether site runs.
        run_site = self.python.origin != "embedded"
        with self.machine.scratch_folder() as folder:
            plan_path, record = paths.join(folder, "plan"), paths.join(folder, "record")
            plan = {
                "record": record,
                "run_site": run_site,
                "modules": list(self.modules),
                "then": self.then,
                "search_path": list(self.search_path),
                "suspect_load": suspect_load,
                "suspects": list(suspects),
            }
            self.machine.write(plan_path, ascii(plan).encode())
            flags = ["-B", "-u", *["-S"] * run_site]
            outcome = self.machine.run(
                [self.python.executable, *flags, probe_path("import_tracer.py"), plan_path], timeout=self.timeout
            )
            return read_trace(self.machine.read_text(record) or ""), outcome
