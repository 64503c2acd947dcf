"""The check for GCC's options and libraries in what is passed to MSVC."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from buildcheck.analysis.fixes.sources import gcc_flags_fixes, posix_libraries_fixes
from buildcheck.core import paths
from buildcheck.core.findings import Finding, Location
from buildcheck.core.wording import counted, listed
from buildcheck.knowledge.gcc_flags import is_missed_when_ignored, msvc_equivalent, rejection
from buildcheck.knowledge.portability import is_posix_library, library_name
from buildcheck.project.folders import is_for_another_platform
from buildcheck.project.selection import Selection
from buildcheck.project.targets import Target, Word
from buildcheck.project.tree import Tree

# These have Windows ports, or names that a project may give to a library of its own.
_MAY_BE_SUPPLIED = frozenset(("pthread", "dl", "util", "c", "socket", "atomic"))


class _Fault(NamedTuple):
    kind: Literal["rejected", "ignored", "library"]
    words: tuple[str, ...]
    doubt: str


def option_findings(tree: Tree, targets: Sequence[Target], selection: Selection) -> list[Finding]:
    """Extensions that share a fault, as they do when they share a list, make one finding."""
    shared: dict[_Fault, list[tuple[Target, list[Word]]]] = defaultdict(list)
    for target in targets:
        if target.doubt and is_for_another_platform(target.module):
            continue
        for fault, words in _faults(tree, target):
            if any(selection.holds(at.file) for at in (target.location, *(word.location for word in words))):
                shared[fault].append((target, words))
    return [_finding(tree, fault, uses) for fault, uses in shared.items()]


def _faults(tree: Tree, target: Target) -> Iterator[tuple[_Fault, list[Word]]]:
    options = () if target.is_clang else target.options
    given = {"/" + word.text[1:] for word in options}
    has_standard = any(option.startswith("/std:") for option in given)
    rejected = [word for word in options if rejection(word.text)]
    ignored = [
        word
        for word in options
        if is_missed_when_ignored(word.text)
        and msvc_equivalent(word.text) not in given
        and not (has_standard and "std=" in word.text)
    ]
    if rejected:  # One fix rewrites the list, so it covers the ignored options too.
        words = [*rejected, *ignored]
        yield _Fault("rejected", _texts(words), target.doubt), words
    elif ignored and "options" not in target.incomplete:
        yield _Fault("ignored", _texts(ignored), ""), ignored
    machine = tree.machine
    folders = [*target.library_folders, *paths.split_list(machine.environment.get("LIB", "")) * machine.is_windows]
    if libraries := [
        word
        for word in target.libraries
        if is_posix_library(word.text)
        and not any(tree.find(each, f"{library_name(word.text)}.lib") for each in folders)
    ]:
        has_folders = target.library_folders or "library_folders" in target.incomplete
        may_be_ported = has_folders and {library_name(word.text) for word in libraries} <= _MAY_BE_SUPPLIED
        doubt = "one of its library folders may come to hold a library of that name" if may_be_ported else target.doubt
        yield _Fault("library", _texts(libraries), doubt), libraries


def _texts(words: list[Word]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(word.text for word in words))


def _finding(tree: Tree, fault: _Fault, uses: list[tuple[Target, list[Word]]]) -> Finding:
    first = uses[0][0]
    who = first.label if len(uses) == 1 or not first.is_extension else f"each of {counted(len(uses), 'extension')}"
    is_script = first.location.file.endswith(".py")
    fixes = gcc_flags_fixes(fault.words, "extra_compile_args" if is_script else "")
    notes = [fault.doubt] if fault.doubt else []
    if fault.kind == "library":
        files = listed(f"{library_name(word)}.lib" for word in fault.words)
        message = f"{who} links {listed(fault.words)}, but Windows has no {files} (error LNK1181)"
        fixes = posix_libraries_fixes(fault.words, is_script)
    elif fault.kind == "ignored":
        message = f"{who} passes {listed(fault.words)} to MSVC, which ignores GCC's spelling (warning D9002)"
    else:
        rejected = listed(filter(rejection, fault.words))
        message = f"{who} passes {rejected} to MSVC, which stops with error {rejection(fault.words[0])}"
        if ignored := listed(word for word in fault.words if not rejection(word)):
            notes.append(f"MSVC also ignores {ignored}")
    if first.location.file.endswith(".toml"):
        notes.append("pyproject.toml cannot choose by platform, so declare the extension in setup.py")
    places: dict[Location, dict[str, None]] = defaultdict(dict)
    for word in (word for _, words in uses for word in words):
        places[Location(tree.shown(word.location.file), word.location.line)][word.text] = None
    evidence = [f"{at.file}{f':{at.line}' if at.line else ''}: {' '.join(words)}" for at, words in places.items()]
    return Finding(
        "gcc-flag",
        "warning" if fault.doubt or fault.kind == "ignored" else "error",
        fault.words[0],
        message,
        tuple(evidence[:5]),
        tuple(notes),
        tuple(fixes),
        tuple(places),
    )
