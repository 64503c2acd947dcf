"""Objects that are linked together were compiled for different C runtimes.

MSVC has four C runtimes: /MD, /MT and their debug forms /MDd and /MTd. Everything in one module must use the same one
(LNK2038, or LNK2005 between the runtimes' own libraries). Python and its extensions use /MD.

What to do: Rebuild the odd library with the runtime of the rest: for CMake,
`-DCMAKE_MSVC_RUNTIME_LIBRARY=MultiThreadedDLL`; for vcpkg, the triplet `x64-windows-static-md`. Do not mix Debug and
Release builds.
"""

from __future__ import annotations

import re

from buildcheck.analysis.logs.matching import Cause
from buildcheck.core.findings import Fix
from buildcheck.core.steps import Snippet
from buildcheck.knowledge.headers_and_libraries import RUNTIME_LIBRARY


def mixed_runtimes(what: str, lead: str) -> Cause:
    """`lead` starts the linker's line, with the library at fault."""
    library = re.search(r"([\w.+-]{1,100}\.lib)\(", lead[-400:])
    name = library[1] if library and not RUNTIME_LIBRARY.match(library[1]) else "every library"
    option = Snippet("-DCMAKE_BUILD_TYPE=Release -DCMAKE_MSVC_RUNTIME_LIBRARY=MultiThreadedDLL")
    fix = Fix(f"build {name} and the module alike; Python uses /MD. For CMake:", (option,))
    return Cause("crt-mismatch", "RuntimeLibrary", f"the objects being linked mix C runtimes: {what}", [fix])
