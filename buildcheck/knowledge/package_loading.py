"""How particular packages load their DLLs, where their files do not show it.

Sources: the import tables and start-up code of the published wheels; pytorch/pytorch#131662 for torch 2.4.0.
"""

from __future__ import annotations

import re
from collections.abc import Collection
from typing import NamedTuple

# Nothing that links against one of these DLLs is used before the package has been imported.
_IMPORTED_FIRST = {"torch": re.compile(r"(c10|torch)[._]", re.IGNORECASE)}
# The DLLs that a distribution has only in its CUDA builds.
_IN_CUDA_BUILDS_ONLY = {"torch": re.compile(r"cuda", re.IGNORECASE)}


class IncompleteRelease(NamedTuple):
    """A release that was published without a DLL that it needs."""

    distribution: str
    version: str
    dll: str
    # The file that needs it, which is the one that the package's own message names.
    importer: str
    fixed_in: str


INCOMPLETE_RELEASES = (IncompleteRelease("torch", "2.4.0", "libomp140.x86_64.dll", "fbgemm.dll", fixed_in="2.4.1"),)


def implied_imports(dlls: Collection[str]) -> tuple[str, ...]:
    return tuple(package for package, pattern in _IMPORTED_FIRST.items() if any(map(pattern.match, dlls)))


def is_in_cuda_builds_only(distribution: str, dll: str) -> bool:
    return distribution in _IN_CUDA_BUILDS_ONLY and bool(_IN_CUDA_BUILDS_ONLY[distribution].search(dll))


def incomplete_release(distribution: str, version: str, dll: str) -> IncompleteRelease | None:
    wanted = (distribution, version.partition("+")[0], dll.lower())
    return next((known for known in INCOMPLETE_RELEASES if known[:3] == wanted), None)
