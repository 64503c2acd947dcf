"""Whether an extension module's name and architecture fit a Python."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal, NamedTuple

from buildcheck.analysis.loader.module_names import linked_runtime, module_name
from buildcheck.core import paths

if TYPE_CHECKING:
    from buildcheck.analysis.loader.context import LoadContext
    from buildcheck.core.findings import Severity
    from buildcheck.environment.interpreter import Interpreter
    from buildcheck.formats.pe.image import Image


class AbiMismatch(NamedTuple):
    """A module that this Python would not look at, or could not load. `built_for` is its tag or architecture."""

    path: str
    rule: Literal["arch-mismatch", "python-mismatch"]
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
            built_for = f"{name.tag} (debug)" if is_debug_twin else name.tag or "a release Python"
            return AbiMismatch(path, "python-mismatch", built_for, "note")
    if not wrong_name:
        return None if image.loads_into(python.arch) else AbiMismatch(path, "arch-mismatch", image.arch, "error")
    tagged = name.tagged_python()
    if tagged and tagged.tag == python.tag and tagged.arch != python.arch:
        return AbiMismatch(path, "arch-mismatch", f"{tagged.arch} ({name.tag})", "error")
    return AbiMismatch(path, "python-mismatch", "a release Python" if name.fits(python) else name.tag, "error")
