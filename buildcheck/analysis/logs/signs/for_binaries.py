"""On their way to the rule files named above each function."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from buildcheck.analysis.logs.matching import (
    Cause,
    Match,
    log_diagnostic,
    log_pattern,
)
from buildcheck.core import paths
from buildcheck.core.findings import Fix
from buildcheck.rules.loading.arch_mismatch import mixed_architectures, mixed_machine_types
from buildcheck.rules.loading.pyinit_missing import no_init_function

if TYPE_CHECKING:
    from buildcheck.analysis.logs.context import LogContext
    from buildcheck.analysis.logs.diagnostics import Diagnostic


# In 32-bit code every C name has an underscore in front. These have no private twin that is spelled so.
_32_BIT_IMPORT = (
    r"__imp__Py(?:Module_Create2|Err_(?:SetString|Occurred|Clear)|BaseObject_Type|Exc_\w+|Tuple_New|Long_FromLong"
    r"|Import_ImportModule|Type_Ready|Unicode_FromString|Object_GetAttrString|_BuildValue|Arg_ParseTuple)\b"
)


# arch_mismatch.py
@log_diagnostic
def linker_meets_two_architectures(error: Diagnostic, log: LogContext) -> Cause | None:
    if error.code == "LNK1112" or error.says(r"machine type \w+ conflicts|is incompatible with i386"):
        return mixed_machine_types(error.text, log)
    if error.code == "C1905":
        return mixed_architectures("a library was compiled for another processor", log)
    if error.missing_library and not error.unopened_file and error.missing_library in log["machine_conflict"]:
        return mixed_machine_types("", log)
    if error.undefined_symbol and log["machine_conflict"]:
        return mixed_machine_types(log["machine_conflict"], log)
    if error.undefined_symbol.startswith("__imp__Py") and re.search(_32_BIT_IMPORT, error.match.surroundings):
        return mixed_architectures("32-bit code is linked, and Python's library does not fit it", log)
    return None


# arch_mismatch.py
@log_pattern(r"Python is (32|64)-bit, chosen compiler is (32|64)-bit")
def compiler_and_python_differ(match: Match, log: LogContext) -> Cause:
    return mixed_architectures("Python is {}-bit, and the compiler {}-bit".format(*match.groups), log)


# bad_image.py
@log_diagnostic
def linker_cannot_read(error: Diagnostic, log: LogContext) -> Cause | None:
    if error.code not in ("LNK1107", "LNK1136", "LNK1127"):
        return None
    found = re.search(r"[\w.+-]{1,120}\.(?:dll|pyd|lib|obj|a|so)\b", error.match.lead[-400:], re.IGNORECASE)
    name = found[0] if found else "an input"
    fix = Fix("fetch or build it again, for Windows; in a Git checkout, run `git lfs pull`")
    if paths.suffix(name) in (".dll", ".pyd"):
        fix = Fix(f"link {name}'s import library (.lib), not the DLL itself")
    return Cause("bad-image", name, f"the linker cannot read {name} as a library or an object", [fix])


# pyinit_missing.py
@log_diagnostic
def init_function_undefined(error: Diagnostic, log: LogContext) -> Cause | None:
    # LNK2019 also names the function that needs the symbol, and that is often the init function.
    if not error.undefined_symbol or error.code == "LNK2019":
        return None
    found = re.search(r"(?<![A-Za-z])(PyInitU?_\w+)", error.text if error.code else error.bare_symbol)
    return no_init_function(found[1]) if found else None
