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
from buildcheck.analysis.fixes.releases import another_build
from buildcheck.analysis.imports.hooks import refused_load
from buildcheck.analysis.logs.load_errors import FailedLoad, load_error
from buildcheck.core.findings import Finding
from buildcheck.knowledge.loader_messages import INIT

if TYPE_CHECKING:
    from buildcheck.analysis.imports.failure import RefusedLoad
    from buildcheck.analysis.logs.matching import Cause


@load_error(INIT)
def in_a_log(failed: FailedLoad) -> Cause:
    remedies = [failed.ask_the_machine(), fixes.install_redistributable(update=True)]
    note = "The usual cause is an old msvcp140.dll, which another package, such as PyQt5, loaded first."
    return failed.cause("dll-init-failed", "a DLL failed as it started", remedies, [note])


@refused_load()
def initialisation_failed(refused: RefusedLoad) -> Finding:
    """Besides 1114, a DllMain that crashes gives the code of its exception."""
    update = fixes.install_redistributable(refused.context.python.arch, update=True)
    return refused.finding(
        "dll-init-failed",
        f"the initialisation of {refused.shown} failed",
        fixes=[update, another_build(refused.context, refused.culprit)],
        notes=["its DllMain refused or crashed. It may need a newer runtime, a driver, or a newer processor."],
    )
