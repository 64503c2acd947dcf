"""Load errors that are on their way to their rules' files."""

from __future__ import annotations

from buildcheck.analysis.fixes import loading as fixes
from buildcheck.analysis.logs.load_errors import FailedLoad, load_error
from buildcheck.analysis.logs.matching import Cause
from buildcheck.core.findings import Fix
from buildcheck.knowledge import loader_messages as windows


@load_error(windows.INIT)
def initialisation_failed(failed: FailedLoad) -> Cause:
    remedies = [failed.ask_the_machine(), fixes.install_redistributable(update=True)]
    note = "The usual cause is an old msvcp140.dll, which another package, such as PyQt5, loaded first."
    return failed.cause("dll-init-failed", "a DLL failed as it started", remedies, [note])


@load_error(windows.SIDE_BY_SIDE)
def assembly_absent(failed: FailedLoad) -> Cause:
    why = "its manifest names an assembly that is absent, most often an old Visual C++ runtime"
    return failed.cause("side-by-side", why, [fixes.install_redistributable(version="2008")])


@load_error(windows.BLOCKED)
def refused(failed: FailedLoad) -> Cause:
    fix = Fix("look in Windows Security for what blocked it: Smart App Control, a policy or the virus scan")
    return failed.cause("dll-blocked", "Windows' security settings refuse the file", [fix])
