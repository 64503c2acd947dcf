"""A debug build needs a debug Python.

`/MDd` defines `_DEBUG`, which makes pyconfig.h ask for python3XX_d.lib. The module is then named `name_d.pyd` and loads
in python_d.exe only, where every other extension must be a debug build too. python.org's installer offers these files
as an option. conda, uv, the Microsoft Store and the Python install manager have none.

What to do: To step through your own code, build RelWithDebInfo: it has symbols and runs in the ordinary Python.
Otherwise build the library in Debug without its Python binding, or install python.org's debug binaries.
"""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from buildcheck.analysis.fixes import python
from buildcheck.analysis.logs.matching import Cause, log_diagnostic
from buildcheck.core import paths
from buildcheck.core.rule import Rule

if TYPE_CHECKING:
    from buildcheck.analysis.logs.context import LogContext
    from buildcheck.analysis.logs.diagnostics import Diagnostic

RULE = Rule(on_machine="settled", implies=("debug",))


@log_diagnostic
def debug_python_not_linked(error: Diagnostic, log: LogContext) -> Cause | None:
    debug_only = r"_Py_(?:NegativeRefcount|RefTotal|(?:IN|DE)CREF_(?:In|De)cRefTotal)|Create2TraceRefs"
    if re.search(debug_only, error.bare_symbol):
        message = f"a debug build needs {error.bare_symbol}, which only a debug Python has"
        return Cause("debug-python-missing", "Py_DEBUG", message, [python.build_with_symbols(log.backend)])
    if not (found := re.fullmatch(r"python(\d)\.?(\d*t?)_d(?:\.lib)?", error.library_key)):
        return None
    release = f"{found[1]}.{found[2]}" if found[2].rstrip("t") else log.python_release
    name = paths.name(error.missing_library)
    fixes = [python.build_with_symbols(log.backend), python.install_debug_python(release)]
    return Cause("debug-python-missing", name, f"a debug build needs {name}, which only a debug Python has", fixes)
