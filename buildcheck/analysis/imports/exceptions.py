"""Explain an import that raised, when no native load is to blame."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace

from buildcheck.analysis.fixes import loading as fixes
from buildcheck.analysis.fixes.pairing import requirement_on
from buildcheck.analysis.imports.replay import Replay
from buildcheck.analysis.imports.trace import THEN, Raised, Step
from buildcheck.analysis.loader.diagnosis.modules import mismatch_findings, mismatch_of
from buildcheck.analysis.loader.module_names import module_name
from buildcheck.core import paths
from buildcheck.core.findings import Finding, Fix, Location
from buildcheck.core.wording import shortened
from buildcheck.environment.distributions import canonical_name
from buildcheck.environment.installers import install_command

_OLDER_NUMPY = re.compile(r"compiled against (?:API version|NumPy C-API version)")
_NUMPY_ABI = re.compile(
    r"numpy\._?core\.(?:multiarray|umath) failed to import|_ARRAY_API not found|numpy\.\w+ size changed"
    r"|compiled using NumPy 1\.x|compiled against ABI version"
)
# Where a distribution's name is not its module's. No other name is guessed: it might be a stranger's package.
_DISTRIBUTIONS = {
    "cv2": "opencv-python", "PIL": "pillow", "sklearn": "scikit-learn", "skimage": "scikit-image", "yaml": "pyyaml",
    "win32api": "pywin32", "win32com": "pywin32", "pythoncom": "pywin32", "zmq": "pyzmq", "numpy": "numpy",
    "scipy": "scipy", "pandas": "pandas",
}  # fmt: skip


def doing(step: Step) -> str:
    return (
        "the --then statement" if step.name == THEN else f"importing {step.name}" if step.name else "Python's start-up"
    )


def explain_exception(replay: Replay, step: Step, output: str) -> Finding:
    error = step.errors[0]
    if absent := _absent_module(step):
        return next(for_other_pythons(replay, absent, step.absent[absent]), None) or _not_installed(
            replay, step, absent
        )
    text = "\n".join(each.message for each in step.errors)
    if _NUMPY_ABI.search(text) or _OLDER_NUMPY.search(text):
        return _numpy_abi(replay, step, needs_newer=bool(_OLDER_NUMPY.search(text + output)))
    if "SystemExit" in error.kinds:
        message = f"{doing(step)} ended the process with sys.exit({shortened(error.message, 100)})"
        return _raised(replay, step, "import-crash", message, [Fix("see why that line exits; it may need a setting")])
    message = f"{doing(step)} raised {shortened(error.headline)}"
    return _raised(
        replay, step, "python-error", message, [Fix("mend what the traceback points at; no native load is at fault")]
    )


def traceback_lines(replay: Replay, error: Raised) -> list[str]:
    lines = [f"{replay.context.shown(file)}:{line}" for file, line in error.frames[-4:]]
    return [
        *lines,
        error.headline[:300],
        *(line[:300] for line in error.message.strip().splitlines()[1:6] if line.strip()),
    ]


def _raised(replay: Replay, step: Step, rule: str, message: str, remedies: list[Fix]) -> Finding:
    error = step.errors[0]
    causes = [f"after: {shortened(cause.headline)}" for cause in step.errors[1:3]]
    locations = tuple(Location(file, line) for file, line in error.frames[-1:] if not file.startswith("<"))
    return Finding(
        rule, "error", step.name, message, (*traceback_lines(replay, error), *causes), (), tuple(remedies), locations
    )


def _absent_module(step: Step) -> str | None:
    """The module whose absence raised. `from . import x` hides it behind "cannot import name"."""
    for error in step.errors:
        if "ImportError" not in error.kinds:
            return None
        for name in reversed(step.absent):
            package, _, last = name.rpartition(".")
            hidden = error.message.startswith(f"cannot import name '{last}'") and f"'{package}'" in error.message
            if error.message.startswith(f"No module named '{name}'") or (hidden and last.startswith("_")):
                return name
    return None


def for_other_pythons(replay: Replay, name: str, folders: list[str]) -> Iterator[Finding]:
    """A .pyd of that name which this Python passes over."""
    context, last = replay.context, name.rpartition(".")[2]
    for folder in folders:
        for file, item in context.layout.listing(folder).items():
            if file.endswith(".pyd") and module_name(item.path).stem in (last, last + "_d"):
                image = context.image(item.path)
                mismatch = image and mismatch_of(context, item.path, image, context.python)
                if mismatch and mismatch.severity == "error":
                    yield from mismatch_findings(context, [mismatch], context.python)


def _not_installed(replay: Replay, step: Step, name: str) -> Finding:
    context, (top, _, rest) = replay.context, name.partition(".")
    python, error = context.python, step.errors[0]
    notes: list[str] = []
    if rest:
        message = f"{doing(step)} failed, because {top} has no module {name}"
        folder = next(iter(step.absent[name]), "")
        notes, remedies = _lost_submodule(replay, name, folder)
    else:
        message = f"{name} is not installed for this Python" + f", and {step.name} needs it" * bool(
            error.frames and step.name != THEN
        )
        importer = context.ownership.of(error.frames[-1][0]) if error.frames else None
        wanted = _DISTRIBUTIONS.get(name, name)
        requirement = importer and requirement_on(importer, wanted, python)
        known = f"{requirement.name}{requirement.specifier}" if requirement else _DISTRIBUTIONS.get(name)
        steps = (install_command(python, [known]),) if known else ()
        remedies = [
            Fix("install its distribution with this Python, or name the Python that has it with --python", steps)
        ]
    return replace(_raised(replay, step, "module-not-found", message, remedies), subject=name, notes=tuple(notes))


def _lost_submodule(replay: Replay, name: str, folder: str) -> tuple[list[str], list[Fix]]:
    context, (*packages, last) = replay.context, name.split(".")
    for site in replay.trace.search_path:
        other = paths.join(site, *packages)
        if paths.key(other) != paths.key(folder) and any(
            file.partition(".")[0] == last.lower() for file in context.layout.listing(other)
        ):
            return [
                f"{folder} is imported in place of {other}, which has it: a source tree shadows the installed package."
            ], [
                Fix("import it from another folder, with the source tree off PYTHONPATH"),
                Fix("build the source tree in place, from its root", (install_command(context.python, ["-e", "."]),)),
            ]
    lookalikes = [
        item.path
        for file, item in context.layout.listing(folder).items()
        if file.partition(".")[0] == last.lower() and file.endswith((".so", ".dll", ".pyd", ".pyx", ".c", ".cpp"))
    ]
    notes = [
        f"{context.shown(path)} is there, but is no name that Python on Windows imports." for path in lookalikes[:1]
    ]
    owner = context.ownership.named(canonical_name(packages[0]))
    if owner and not owner.is_local:
        return notes, [fixes.reinstall(context.python, owner)]
    return notes, [
        Fix(
            "if it is an extension, build it in place, from the project's root",
            (install_command(context.python, ["-e", "."]),),
        )
    ]


def _numpy_abi(replay: Replay, step: Step, *, needs_newer: bool) -> Finding:
    context = replay.context
    extensions = [load.target for load in step.loads if load.module and not load.module.startswith("numpy.")]
    package = context.ownership.of(extensions[-1]) if extensions else None
    numpy = context.ownership.named("numpy")
    who = package.label if package else paths.name(extensions[-1]) if extensions else step.name
    message = f"{who} was built for another NumPy than {numpy.version if numpy else 'the one that is installed'}"
    return _raised(
        replay, step, "numpy-abi", message, fixes.match_numpy(context.python, package, numpy, needs_newer=needs_newer)
    )
