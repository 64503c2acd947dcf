"""Explain a native load that Windows refused."""

from __future__ import annotations

import re
from dataclasses import replace

from buildcheck.analysis.fixes import loading as fixes
from buildcheck.analysis.fixes.system import use_short_folder
from buildcheck.analysis.imports.child import Child
from buildcheck.analysis.imports.replay import Replay, dependencies_deepest_first
from buildcheck.analysis.imports.trace import NativeLoad
from buildcheck.analysis.loader.conflicts import old_runtime_findings
from buildcheck.analysis.loader.context import LoadContext
from buildcheck.analysis.loader.diagnosis.faults import fault_findings
from buildcheck.analysis.loader.diagnosis.files import damaged_files
from buildcheck.analysis.loader.diagnosis.modules import AbiMismatch, init_finding, mismatch_findings
from buildcheck.analysis.loader.graph import chains
from buildcheck.analysis.loader.loads import Load
from buildcheck.core import paths
from buildcheck.core.findings import Finding, Fix, Location
from buildcheck.core.steps import Run
from buildcheck.core.wording import listed
from buildcheck.formats.pe.image import BadImage
from buildcheck.formats.pe.resources import manifests

_ASK_ADMINISTRATOR = Fix("install the package from its official source; on a managed machine, ask to have it allowed")
_PAGE_FILE = Fix("let Windows manage the paging file, or enlarge it", (Run(("SystemPropertiesPerformance.exe",)),))
_FEWER = Fix("close other programs, or start fewer worker processes: each one commits the CUDA DLLs' gigabytes again")
_POLICY = ("dll-blocked", "an App Control policy, such as Smart App Control, blocks {}", (_ASK_ADMINISTRATOR,))
_MEMORY = ("out-of-memory", "Windows has no memory or paging file left to map {}", (_FEWER, _PAGE_FILE))
# The errors that no file's contents predict: the rule, the cause (with the DLL in it) and the fixes.
_BY_CODE: dict[int, tuple[str, str, tuple[Fix, ...]]] = {
    5: (
        "dll-blocked",
        "access to {} is denied",
        (Fix("give this user Read & execute on it, and check the antivirus's history"),),
    ),
    8: _MEMORY,
    32: (
        "file-locked",
        "another program holds {} open",
        (Fix("wait for the build, copy or scan that holds it, and try again"),),
    ),
    206: ("path-too-long", "the path of {} is too long for the loader, even with long paths on", (use_short_folder(),)),
    225: (
        "dll-blocked",
        "the antivirus takes {} for malware",
        (Fix("see why in Windows Security's protection history"), _ASK_ADMINISTRATOR),
    ),
    577: _POLICY,
    1260: _POLICY,
    1455: _MEMORY,
    4551: _POLICY,
}
_SIDE_BY_SIDE = 14001
_UNEXPLAINED = {
    126: "dll-not-found",
    127: "symbol-missing",
    182: "symbol-missing",
    193: "bad-image",
    216: "arch-mismatch",
}
_RUNTIME_YEARS = {"VC80": "2005", "VC90": "2008"}


def explain_failed_load(replay: Replay, child: Child, native: NativeLoad, name: str = "") -> list[Finding]:
    context = replay.context
    load = replay.repeat(native, name=name)
    if native.code not in (*_BY_CODE, _SIDE_BY_SIDE) and (found := predicted_faults(replay, native, load)):
        return found
    if native.message.startswith("dynamic module does not"):
        return list(filter(None, [init_finding(context, replace(load, name=native.module), None)]))
    culprit = (
        child.first_to_fail(native, dependencies_deepest_first(load.node)) or replay.file_of(native) or native.target
    )
    return [explain_error_code(context, load, native.code, culprit, native.message)]


def predicted_faults(replay: Replay, native: NativeLoad, load: Load) -> list[Finding]:
    """What the files themselves show."""
    context, file = replay.context, replay.file_of(native)
    image = context.images[file] if file else None
    if file and isinstance(image, BadImage):
        return [damaged_files(context, [file], image, "error")]
    if file and image and not isinstance(image, BadImage) and not image.loads_into(context.python.arch):
        return list(
            mismatch_findings(context, [AbiMismatch(file, "arch-mismatch", image.arch, "error")], context.python)
        )
    return fault_findings(context, [load]) or list(old_runtime_findings(context, [load]))


def explain_error_code(context: LoadContext, load: Load, code: int, culprit: str, message: str) -> Finding:
    shown, notes = context.shown(culprit), []
    if code in _BY_CODE:
        rule, cause, remedies = _BY_CODE[code]
    elif code == _SIDE_BY_SIDE:
        rule, (cause, remedies) = "side-by-side", _missing_assembly(context, culprit)
    elif code in _UNEXPLAINED:
        rule, cause, remedies = _UNEXPLAINED[code], "Windows refuses {}", (_reinstall(context, culprit),)
        notes.append("every import in its chain resolves, so the cause is one that the files do not show.")
    else:
        rule, cause = "dll-init-failed", "the initialisation of {} failed"
        remedies = (fixes.install_redistributable(context.python.arch, update=True), _reinstall(context, culprit))
        notes.append("its DllMain refused or crashed. It may need a newer runtime, a driver, or a newer processor.")
    route = next((each for each in chains([load.node]) if each.node.path == culprit), None)
    chain = (context.shown(load.node.path), *(node.name for node in route.nodes()[1:])) if route else (shown,)
    return Finding(
        rule, "error", paths.name(culprit),
        f"{load.name} cannot load, because {cause.replace('{}', shown)}",
        (f"{' -> '.join(chain)} (error {code or 'unknown'})", *message.splitlines()[:1]),
        tuple(notes), remedies, (Location(culprit),), (chain,),
    )  # fmt: skip


def _reinstall(context: LoadContext, path: str) -> Fix:
    owner = context.ownership.of(path)
    is_published = owner and not owner.is_local
    return (
        fixes.reinstall(context.python, owner)
        if owner and is_published
        else Fix(f"rebuild or reinstall {paths.name(path)}")
    )


def _missing_assembly(context: LoadContext, path: str) -> tuple[str, tuple[Fix, ...]]:
    text = b"".join(manifests(context.machine, path)).decode("utf-8", "replace").partition("<dependency")[2]
    names = re.findall(r"""\bname=["']([^"']{1,200})""", text)
    years = [year for mark, year in _RUNTIME_YEARS.items() if any(mark in name for name in names)]
    remedies = [fixes.install_redistributable(context.python.arch, year) for year in years]
    cause = f"names {listed(names)}, which is not installed" if names else "is not valid"
    return f"the manifest of {{}} {cause}", (
        *remedies,
        Fix("rebuild it with a current compiler, or install that assembly"),
    )
