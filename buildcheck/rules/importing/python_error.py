"""The import or the program raised an ordinary Python exception, or exited with an error.

No native load is known to be behind it. The finding shows the exception and where it was raised. Where one package
asks another for a name that it no longer has, or does not have yet, it names the two releases.

What to do: Fix the code or the settings that the traceback points at. For two packages, upgrade the one that asks, or
install the release of the other that was current when it was published.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from buildcheck.analysis.fixes.releases import later_release
from buildcheck.analysis.imports.hooks import failed_import
from buildcheck.core import paths
from buildcheck.core.findings import Finding, Fix
from buildcheck.core.rule import Rule
from buildcheck.core.steps import RenameFile
from buildcheck.core.wording import shortened

if TYPE_CHECKING:
    from buildcheck.analysis.imports.failure import ImportFailure
    from buildcheck.analysis.imports.trace import Raised

RULE = Rule(is_generic=True)


@failed_import
def exception(failure: ImportFailure) -> Iterator[Finding]:
    error, step = failure.error, failure.step
    if error and not error.is_exit:
        message = f"{step.doing} raised {shortened(error.headline)}"
        notes, remedies = _between_releases(failure, error)
        remedies = remedies or [Fix("fix what the traceback points at")]
        yield failure.finding("python-error", message, fixes=remedies, notes=notes)
    elif error and step.kind == "program":
        message = f"{step.doing} ended with sys.exit({shortened(error.message, 100)})"
        yield failure.finding("python-error", message, fixes=[Fix("see the program's own output for why")])


def _between_releases(failure: ImportFailure, error: Raised) -> tuple[list[str], list[Fix]]:
    """One package asks another for a name that it lacks, though their requirements allow the pair."""
    if not (error.module_file and error.frames):
        return [], []
    replay, context = failure.replay, failure.context
    provider_package = replay.package_of(error.module_file)
    callers = [file for file, _ in error.frames if replay.package_of(file) != provider_package]
    providers = replay.distributions_of([error.module_file])
    if not providers:
        return _shadowing(failure, error.module_file)
    users = [each for each in replay.distributions_of(callers[-1:]) if each not in providers]
    if not users:
        return [f"{providers[0].label} is installed; the code may have been written for another release."], []
    note = f"{users[0].label} was written for another release of {providers[0].name} than {providers[0].version}."
    older = Fix(f"install the {providers[0].name} of the time of {users[0].label}", changes=("environment",))
    return [note], [later_release(context.python, users[0]), older]


def _shadowing(failure: ImportFailure, file: str) -> tuple[list[str], list[Fix]]:
    """A script that is named after a package is imported in its place."""
    name, layout = paths.name(file).removesuffix(".py"), failure.context.layout
    others = [site for site in failure.replay.trace.search_path if paths.key(site) != paths.key(paths.parent(file))]
    hidden = [site for site in others if {name.lower(), f"{name.lower()}.py"} & layout.listing(site).keys()]
    if name == "__init__" or not hidden:
        return [], []
    rename = Fix("give your file another name", (RenameFile(file, f"my_{name}.py"),), changes=("sources",))
    return [f"{file} is imported in place of the {name} in {hidden[0]}."], [rename]
