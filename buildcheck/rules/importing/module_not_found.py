"""A module is not installed for this Python.

Python found no module of that name. Often it is installed for another interpreter, or the import ran in the project's
source folder, whose unbuilt package hides the installed one. A .pyd that is there but tagged for another Python is
reported as `python-mismatch`.

What to do: Install it with this Python. If a source folder hides it, import from another folder, or build in place.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from buildcheck.analysis.fixes import loading as fixes
from buildcheck.analysis.fixes.pairing import requirement_on
from buildcheck.analysis.imports.hooks import failed_import
from buildcheck.core import paths
from buildcheck.core.findings import Finding, Fix
from buildcheck.core.rule import Rule
from buildcheck.environment.installers import install_command
from buildcheck.knowledge.module_names import DISTRIBUTION_OF_MODULE

if TYPE_CHECKING:
    from buildcheck.analysis.imports.failure import ImportFailure

RULE = Rule(follows_from=("arch-mismatch", "python-mismatch"))


@failed_import
def absent_module(failure: ImportFailure) -> Iterator[Finding]:
    if name := failure.absent_module:
        yield _lost_submodule(failure, name) if "." in name else _not_installed(failure, name)


def _not_installed(failure: ImportFailure, name: str) -> Finding:
    python, frames = failure.context.python, failure.step.errors[0].frames
    message = f"{name} is not installed for this Python"
    if frames and failure.step.kind == "import":
        message += f", and {failure.step.name} needs it"
    importer = failure.context.ownership.of(frames[-1][0]) if frames else None
    known = DISTRIBUTION_OF_MODULE.get(name)
    if importer and (requirement := requirement_on(importer, known or name, python)):
        known = f"{requirement.name}{requirement.specifier}"
    steps = (install_command(python, [known]),) if known else ()
    remedy = Fix("install its distribution with this Python, or name the Python that has it with --python", steps)
    return failure.finding("module-not-found", message, subject=name, fixes=[remedy])


def _lost_submodule(failure: ImportFailure, name: str) -> Finding:
    context, (*packages, last) = failure.context, name.split(".")
    folder = next(iter(failure.step.absent[name]), "")
    editable = (install_command(context.python, ["-e", "."]),)

    def namesakes(where: str) -> list[str]:
        listing = context.layout.listing(where)
        return [item.path for file, item in listing.items() if file.partition(".")[0] == last.lower()]

    others = (paths.join(site, *packages) for site in failure.replay.trace.search_path)
    if other := next((each for each in others if paths.key(each) != paths.key(folder) and namesakes(each)), None):
        notes = [f"{folder} is imported in place of {other}, which has it: a source tree shadows the installed one."]
        remedies = [
            Fix("import it from another folder, with the source tree off PYTHONPATH"),
            Fix("build the source tree in place, from its root", editable),
        ]
    else:
        unusable = [path for path in namesakes(folder) if path.endswith((".so", ".dll", ".pyd", ".pyx", ".c", ".cpp"))]
        notes = [f"{context.shown(path)} is there, but is no name that Python on Windows imports." for path in unusable]
        owner = context.ownership.named(packages[0])
        if owner and not owner.is_local:
            remedies = [fixes.reinstall(context.python, owner)]
        else:
            remedies = [Fix("if it is an extension, build it in place, from the project's root", editable)]
    message = f"{failure.step.doing} failed, because {packages[0]} has no module {name}"
    return failure.finding("module-not-found", message, subject=name, fixes=remedies, notes=notes[:1])
