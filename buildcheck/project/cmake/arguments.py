"""CMake's command line."""

from __future__ import annotations

import re
from collections.abc import Iterable

_SWITCHES = {"-G": "CMAKE_GENERATOR", "-T": "CMAKE_GENERATOR_TOOLSET", "-A": "CMAKE_GENERATOR_PLATFORM"}
# The variables that choose the toolchain. Any other could hold a secret, and is kept out of the facts.
CMAKE_ENTRIES = (
    *_SWITCHES.values(),
    *("CMAKE_GENERATOR_INSTANCE", "CMAKE_C_COMPILER", "CMAKE_CXX_COMPILER", "CMAKE_CUDA_COMPILER"),
    *("CMAKE_CUDA_HOST_COMPILER", "CUDA_HOST_COMPILER", "CUDA_NVCC_EXECUTABLE", "CMAKE_CUDA_ARCHITECTURES"),
)


def split_options(text: str) -> list[str]:
    """Words of a command line, without their quotes. A backslash is a path's, never an escape."""
    words = re.findall(r"""(?:"[^"]*"|'[^']*'|[^\s"'])+""", text)
    return [re.sub(r"""["']""", "", word) for word in words]


def definitions(words: Iterable[str]) -> dict[str, str]:
    """The options, by the name of the variable that each sets."""
    found = {}
    remaining = iter(words)
    for word in remaining:
        if word[:2] in (*_SWITCHES, "-D"):
            value = word[2:].strip().lstrip("=") or next(remaining, "")
            name = _SWITCHES.get(word[:2])
            if name is None:
                name, _, value = value.partition("=")
                name = name.partition(":")[0]
            found[name] = value
    return found


def toolchain_entries(defined: dict[str, str]) -> dict[str, str]:
    return {name: value for name, value in defined.items() if name in CMAKE_ENTRIES}
