"""Will a build work in this shell? The entry points of `env`, and of what `run` does before a build."""

from __future__ import annotations

from collections.abc import Mapping

from buildcheck.analysis.toolchain.activation import activate
from buildcheck.analysis.toolchain.checks import run_checks
from buildcheck.analysis.toolchain.inventory import describe
from buildcheck.analysis.toolchain.plan import plan_build
from buildcheck.core.findings import Report
from buildcheck.environment.facts import Facts
from buildcheck.environment.gather import gather_facts
from buildcheck.environment.interpreter import Interpreter
from buildcheck.machine.base import Machine
from buildcheck.project.requirements import BuildRequirements


def check_environment(machine: Machine, python: Interpreter, requirements: BuildRequirements) -> Report:
    facts = gather_facts(machine, python)
    report = check_facts(facts, requirements)
    if requirements.trial:
        from buildcheck.analysis.toolchain.trial import with_trial

        return with_trial(machine, plan_build(facts, requirements), report)
    return report


def solved_environment(machine: Machine, python: Interpreter, requirements: BuildRequirements) -> Mapping[str, str]:
    """The whole environment in which the build works. Raises BuildcheckError if nothing installed will do."""
    return machine.environment.changed(activate(machine, python, requirements).variables)


def check_facts(facts: Facts, requirements: BuildRequirements) -> Report:
    """The same report on any machine, whether the facts were just gathered or come from a snapshot."""
    build = plan_build(facts, requirements)
    findings, checks = run_checks(build)
    target = f"a {build.backend.name} build with {build.python.executable}"
    return Report("env", target, tuple(findings), tuple(checks), tuple(describe(build)))
