"""Check an extension module as a file: its name, its architecture and its init function."""

from __future__ import annotations

from collections.abc import Iterator
from glob import escape
from typing import NamedTuple

from buildcheck.analysis.fixes import loading as fixes
from buildcheck.analysis.loader.context import LoadContext
from buildcheck.analysis.loader.diagnosis.describing import grouped, is_on_this_windows, location_of
from buildcheck.analysis.loader.diagnosis.files import rebuild_for
from buildcheck.analysis.loader.diagnosis.uncertainty import Uncertainty
from buildcheck.analysis.loader.loads import Load
from buildcheck.analysis.loader.module_names import linked_runtime, module_name
from buildcheck.core import paths
from buildcheck.core.findings import Finding, Fix, Severity
from buildcheck.core.steps import RenameFile, Snippet
from buildcheck.core.wording import counted, listed
from buildcheck.environment.interpreter import Interpreter
from buildcheck.formats.pe.demangle import readable
from buildcheck.formats.pe.image import Image


class AbiMismatch(NamedTuple):
    """A module that this Python would not look at, or could not load. `built_for` is its tag or architecture."""

    path: str
    rule: str
    built_for: str
    severity: Severity


def mismatch_of(context: LoadContext, path: str, image: Image, python: Interpreter) -> AbiMismatch | None:
    name, runtime = module_name(path), linked_runtime(image)
    is_debug_twin = bool(runtime and runtime.debug and name.stem.endswith("_d"))
    wrong_name = not name.fits(python) or (python.debug and not name.stem.endswith("_d"))
    if wrong_name or (is_debug_twin and not python.debug):
        stem = name.stem.removesuffix("_d") if is_debug_twin else name.stem
        suffixes = (python.extension_suffix, "_d.pyd" if python.debug else ".pyd")
        if any(context.layout.file_in(paths.parent(path), stem + suffix) for suffix in suffixes):
            return AbiMismatch(
                path, "python-mismatch", name.tag + " (debug)" * is_debug_twin or "a release Python", "note"
            )
    if wrong_name:
        tagged = name.tagged_python()
        is_arch = tagged is not None and tagged.tag == python.tag and tagged.arch != python.arch
        built_for = f"{tagged.arch} ({name.tag})" if tagged and is_arch else name.tag
        built_for = built_for if not name.fits(python) else "a release Python"
        return AbiMismatch(path, "arch-mismatch" if is_arch else "python-mismatch", built_for, "error")
    return None if image.loads_into(python.arch) else AbiMismatch(path, "arch-mismatch", image.arch, "error")


def _cause(mismatch: AbiMismatch) -> tuple[str, str, Severity]:
    return mismatch.rule, "" if mismatch.severity == "note" else mismatch.built_for, mismatch.severity


def mismatch_findings(context: LoadContext, mismatches: list[AbiMismatch], python: Interpreter) -> Iterator[Finding]:
    for (rule, built_for, severity), group in grouped(mismatches, _cause).items():
        built_for = built_for or listed(dict.fromkeys(mismatch.built_for for mismatch in group), 4)
        path, name = group[0].path, module_name(group[0].path)
        who = context.shown(path) + (f" and {counted(len(group) - 1, 'more module')} are" if len(group) > 1 else " is")
        remedies = rebuild_for(context, path, python)
        notes = [f"this Python imports only names that end in {python.extension_suffix} or {'_d' * python.debug}.pyd."]
        if severity == "note":
            message = f"{who} for {built_for}, and will be passed over for the one beside it"
            remedies, notes = [Fix("remove it if no other Python uses this folder")], []
        elif name.tag.startswith("abi3"):
            message = f"{who} named for the stable ABI as on Linux, so no Windows Python finds it"
            steps = (RenameFile(path, f"{name.stem}.pyd"),) * is_on_this_windows(context, path)
            remedies = [Fix(f"name it {name.stem}.pyd", steps)]
        else:
            message = f"{who} built for {built_for}, and cannot be imported by {python.label}"
            notes = notes if not name.fits(python) or python.debug else []
        locations = tuple(dict.fromkeys(location_of(context, mismatch.path) for mismatch in group[:20]))
        yield Finding(rule, severity, paths.name(path), message, (), tuple(notes), tuple(remedies), locations)


def misnamed_module(context: LoadContext, path: str) -> Finding | None:
    """A module that kept the .dll that CMake and most compilers give it."""
    image, stem = context.image(path), paths.name(path).partition(".")[0]
    if paths.suffix(path) != ".dll" or image is None or fixes.init_function(stem) not in image.exports.names:
        return None
    if context.machine.glob(paths.parent(path), f"{escape(stem)}*.py*"):  # A .pyd or a .py stands in for it.
        return None
    steps = (RenameFile(path, f"{stem}.pyd"),) * is_on_this_windows(context, path)
    message = f"{context.shown(path)} is an extension module, but Python imports only files named .pyd"
    remedies = (Fix(f"name it {stem}.pyd", steps),)
    return Finding(
        "python-mismatch", "warning", paths.name(path), message, fixes=remedies, locations=(location_of(context, path),)
    )


def init_finding(
    context: LoadContext, load: Load, uncertainty: Uncertainty | None, is_linked_to: bool = False
) -> Finding | None:
    """Without `doubts`, the file is known to have been imported as a module."""
    path, python = load.node.path, load.process.python or context.python
    image, module = context.image(path), load.name.rpartition(".")[2]
    module = module.removesuffix("_d") if python.debug and uncertainty else module
    wanted, hook = fixes.init_function(module), fixes.init_function(module, "PyModExport")
    names = image.exports.names if image else frozenset()
    if image is None or wanted in names or (hook in names and python.version >= (3, 15)):
        return None
    if python.version < (3,) and f"init{module}" in names:
        return None
    others = sorted(name for name in names if "PyInit" in name or "PyModExport" in name or name == f"init{module}")
    severity: Severity = "error" if load.essential else "warning"
    notes, remedies = _explain_init(module, others, python)
    if uncertainty and not others and (is_linked_to or uncertainty.mentions(load, module)):
        return None  # A library that happens to be named .pyd.
    if uncertainty and not others and linked_runtime(image) is None:
        severity = "warning"
        notes = ["it imports no Python DLL either, so it may be meant to be loaded as a plain library."]
    exported = listed(map(readable, others or sorted(names)), 5) if names else "nothing by name"
    return Finding(
        "pyinit-missing", severity, paths.name(path),
        f"{load.name} cannot be imported, because {paths.name(path)} does not export {wanted}",
        (f"{context.shown(path)} exports {exported}",), tuple(notes), tuple(remedies), (location_of(context, path),),
    )  # fmt: skip


def _explain_init(module: str, others: list[str], python: Interpreter) -> tuple[list[str], list[Fix]]:
    wanted = fixes.init_function(module)
    if any(name.startswith(("?", "_Z")) and wanted in name for name in others):
        declaration = Snippet(f'extern "C" __declspec(dllexport) PyObject *{wanted}(void)')
        return ["the function is there, under a C++ name."], [
            Fix(
                'give it C linkage: declare it with PyMODINIT_FUNC, which stands for extern "C" as here', (declaration,)
            )
        ]
    if fixes.init_function(module, "PyModExport") in others:
        return [f"PyModExport is a hook of Python 3.15 and later, and this is {python.release}."], [
            Fix(f"use Python 3.15 or later, or also define {wanted}")
        ]
    if f"init{module}" in others:
        return [f"init{module} is Python 2's name for it."], fixes.export_init_function(module)
    written_for = [name.removeprefix("PyInit_") for name in others if name.startswith("PyInit_")]
    if len(written_for) == 1:
        note = f"its code is for a module named {written_for[0]}: one of the two was renamed without the other."
        return [note], fixes.export_init_function(module, written_for[0])
    return [], fixes.export_init_function(module)
