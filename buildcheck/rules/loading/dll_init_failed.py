"""A DLL was found, but its initialisation failed.

Error 1114: a DLL's DllMain returned FALSE, or one of its static constructors crashed. Common causes are an old
msvcp140.dll (see `vc-runtime-too-old`), a processor without the instructions that the DLL uses, and a missing driver or
licence.

What to do: `buildcheck import` names the DLL. Update the Visual C++ Redistributable, try the import first in a fresh
process, and check what that DLL needs of the machine.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from buildcheck.analysis.fixes import loading as fixes
from buildcheck.analysis.imports.hooks import refused_load
from buildcheck.core.findings import Finding

if TYPE_CHECKING:
    from buildcheck.analysis.imports.failure import RefusedLoad


@refused_load()
def initialisation_failed(refused: RefusedLoad) -> Finding:
    """Besides 1114, a DllMain that crashes gives the code of its exception."""
    return refused.finding(
        "dll-init-failed",
        f"the initialisation of {refused.shown} failed",
        fixes=[fixes.install_redistributable(refused.context.python.arch, update=True), refused.replacement()],
        notes=["its DllMain refused or crashed. It may need a newer runtime, a driver, or a newer processor."],
    )
