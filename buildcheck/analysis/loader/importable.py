"""Choose the given modules that a Python would go on to load."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from buildcheck.analysis.loader.diagnosis.modules import AbiMismatch, mismatch_of
from buildcheck.analysis.loader.inputs import Group, python_for
from buildcheck.analysis.loader.module_names import folder_architecture, linked_runtime
from buildcheck.analysis.loader.usage import is_leftover, is_loaded_by_path, loader_of_main_library, plain_name
from buildcheck.core import paths

if TYPE_CHECKING:
    from buildcheck.analysis.loader.context import LoadContext
    from buildcheck.analysis.loader.inputs import Group
    from buildcheck.environment.interpreter import Interpreter
    from buildcheck.formats.pe.image import Image


def importable_modules(context: LoadContext, group: Group) -> tuple[dict[str, Interpreter], list[AbiMismatch]]:
    """Each sound module with the Python to load it in, and the files that do not fit the group's Python."""
    modules, mismatches = {}, []
    for path in context.places:
        if (image := context.image(path)) is None:
            continue
        if paths.suffix(path) != ".pyd":
            if (
                image.is_dll
                and not image.loads_into(context.python.arch)
                and _is_meant_for_python(context, group, path)
            ):
                mismatches.append(AbiMismatch(path, "arch-mismatch", image.arch, "error"))
            continue
        if not _suits(image, context.python) and _has_alternative(context, path):
            continue
        python = _own_python(context, group, path)
        mismatch = _module_mismatch(context, path, image, python)
        if mismatch:
            mismatches.append(mismatch)
        if mismatch is None or mismatch.severity == "warning":
            modules[path] = python
    return modules, mismatches


def _is_meant_for_python(context: LoadContext, group: Group, library: str) -> bool:
    if group.python_is_named and library in context.named:
        return True
    is_stated = group.arch_is_stated or folder_architecture(library) == context.python.arch
    return is_stated and loader_of_main_library(context, library) is not None


def _module_mismatch(context: LoadContext, path: str, image: Image, own: Interpreter) -> AbiMismatch | None:
    mismatch = mismatch_of(context, path, image, context.python)
    if mismatch is None or mismatch.severity != "error":
        return mismatch
    if _suits(image, own) and is_loaded_by_path(context, path):
        return None
    if is_leftover(context, path):
        return mismatch._replace(severity="note")
    if own != context.python:
        # The group's Python is only a guess, so the module is judged for its own, and the mix is pointed out.
        return mismatch_of(context, path, image, own) or mismatch._replace(severity="warning")
    return mismatch


def _suits(image: Image, python: Interpreter) -> bool:
    """Whether the file would load, whatever its name."""
    runtime = linked_runtime(image)
    is_for_any = runtime is None or runtime.minor is None
    return image.loads_into(python.arch) and (
        is_for_any or python.dll_name in (dll.lower() for dll, _ in image.imports)
    )


def _has_alternative(context: LoadContext, path: str) -> bool:
    """Whether the package has a build of this module for each Python, and itself picks the one that suits."""
    name, folder = plain_name(path), paths.parent(path)
    package = context.packages[context.places[path].top]
    builds = (each for each in package if each.endswith(".pyd") and name in each.lower() and plain_name(each) == name)
    suiting = [each for each in builds if (image := context.image(each)) and _suits(image, context.python)]
    has_folder_each = any(map(str.isdigit, paths.name(folder))) and any(
        paths.parent(each) != folder for each in suiting
    )
    return path not in context.named and (has_folder_each or (bool(suiting) and is_loaded_by_path(context, path)))


def _own_python(context: LoadContext, group: Group, path: str) -> Interpreter:
    built_for = python_for(path, context.images, context.python) or context.python
    own = context.python
    if not group.version_is_stated:
        own = replace(own, version=built_for.version, free_threaded=built_for.free_threaded)
    return own if group.arch_is_stated else replace(own, arch=built_for.arch)
