"""The process died during an import.

Native code crashed, aborted or ended the process, so Python printed no traceback. The exit status tells how: 0xC0000005
is an access violation, 0xC000001D an instruction that the processor lacks, 0xC0000409 an abort.

What to do: `buildcheck import` names the module that was loading and the DLL at fault. Reinstall or rebuild that
package against the versions that are installed.
"""

from __future__ import annotations

import re

from buildcheck.analysis.fixes import loading as fixes
from buildcheck.analysis.logs.context import LogContext
from buildcheck.analysis.logs.matching import PACKAGE_IN_PATH, Cause, Match, log_pattern
from buildcheck.core.rule import Rule

RULE = Rule(
    follows_from=("dll-init-failed", "dll-not-found", "numpy-abi", "openmp-duplicate", "symbol-missing"),
    follows_any_failure=True,
    follows_compile_error=True,
)


@log_pattern(r"Windows fatal exception: access violation", r"Fatal Python error: Segmentation fault")
def crash_in_import(match: Match, log: LogContext) -> Cause | None:
    if not re.search(r"in (?:create_module|exec_module|_load_dll_libraries)", match.after[:500]):
        return None
    packages = PACKAGE_IN_PATH.findall(match.after)
    name = packages[0] if packages else ""
    remedies = [fixes.diagnose_import(name), fixes.install_redistributable(update=True)]
    return Cause("import-crash", name or "import", f"Python crashed while it imported {name or 'a module'}", remedies)
