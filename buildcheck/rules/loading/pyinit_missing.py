"""An extension module does not export its init function.

To import `name.pyd`, Python calls its export `PyInit_name`: `PyInitU_` and punycode for a name that is not
ASCII, the package's name for `__init__.pyd`, and on 3.15 and later `PyModExport_name` if it is there. The
usual causes are a module that was renamed without its function, a C++ function without `extern "C"`, and a
plain library built as an `Extension`.

A .pyd that has no init export and imports no Python DLL gets a warning at most: it may be loaded with ctypes.

What to do: Make the names agree: the last part of the `Extension`'s name, and the name in `PyInit_`, `PYBIND11_MODULE`
or `NB_MODULE`. Declare a hand-written function with `PyMODINIT_FUNC`, which exports it with C linkage.
"""

from __future__ import annotations

import re

from buildcheck.analysis.fixes.loading import export_init_function
from buildcheck.analysis.logs.matching import Cause
from buildcheck.core.findings import Fix
from buildcheck.core.rule import Rule

RULE = Rule(follows_any_failure=True)


def no_init_function(function: str) -> Cause:
    module = re.sub(r"^(?:PyInitU?_|PyModExportU?_|init)", "", function)
    message = f"the module is named {module}, but its sources define no {function}"
    fixes = export_init_function(module) if function.startswith("PyInit_") else [Fix(f"define {function}")]
    return Cause("pyinit-missing", module, message, fixes)
