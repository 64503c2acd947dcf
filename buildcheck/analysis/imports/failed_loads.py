"""Explain a native load that Windows refused."""

from __future__ import annotations

from dataclasses import replace

from buildcheck.analysis.imports.child import Child
from buildcheck.analysis.imports.failure import RefusedLoad, file_at_fault
from buildcheck.analysis.imports.hooks import REFUSED_LOADS
from buildcheck.analysis.imports.replay import Replay
from buildcheck.analysis.imports.trace import NativeLoad
from buildcheck.analysis.loader.conflicts import old_runtime_findings
from buildcheck.analysis.loader.diagnosis.faults import fault_findings
from buildcheck.analysis.loader.diagnosis.files import damaged_files
from buildcheck.analysis.loader.diagnosis.modules import AbiMismatch, init_finding, mismatch_findings
from buildcheck.analysis.loader.loads import Load
from buildcheck.core.findings import Finding
from buildcheck.formats.pe.image import BadImage

# Permissions, locks, policies, memory, a long path and manifests: the loader model knows nothing of these.
_BEYOND_THE_MODEL = (5, 8, 32, 206, 225, 577, 1260, 1455, 4551, 14001)


def explain_failed_load(replay: Replay, child: Child, native: NativeLoad, name: str = "") -> list[Finding]:
    load = replay.repeat(native, name=name)
    if native.code not in _BEYOND_THE_MODEL and (found := _predicted_faults(replay, native, load)):
        return found
    if native.message.startswith("dynamic module does not"):
        return list(filter(None, [init_finding(replay.context, replace(load, name=native.module), None)]))
    refused = RefusedLoad(replay.context, load, native.code, native.message, file_at_fault(replay, child, native))
    entries = REFUSED_LOADS.entries()
    fitting = [entry for entry in entries if native.code in entry.codes] or [e for e in entries if not e.codes]
    return [fitting[0].explain(refused)]


def _predicted_faults(replay: Replay, native: NativeLoad, load: Load) -> list[Finding]:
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
