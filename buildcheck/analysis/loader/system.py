"""What Windows itself provides: on a clean machine by table, on this one by looking."""

from __future__ import annotations

import pkgutil
import re
from dataclasses import dataclass
from functools import cache

from buildcheck.core import paths
from buildcheck.machine.base import Machine

_API_SET = re.compile(r"(api|ext)-(ms-.*|.*-l\d+-\d+-\d+\.dll)")
# Never taken from an application's folders: the KnownDLLs common to Windows 10 and 11, and the Universal CRT.
_KNOWN_DLLS = frozenset(
    f"{name}.dll"
    for name in (  # noqa: SIM905
        "advapi32 combase comdlg32 gdi32 gdiplus imagehlp imm32 kernel32 kernelbase msvcrt ntdll ole32 oleaut32 psapi "
        "rpcrt4 sechost setupapi shell32 shlwapi ucrtbase user32 ws2_32"
    ).split()
)


def is_api_set(name: str) -> bool:
    return bool(_API_SET.fullmatch(name.lower()))


def is_known_dll(name: str) -> bool:
    return name.lower() in _KNOWN_DLLS


def ships_with_windows(name: str) -> bool:
    return name.lower().removesuffix(".dll") in _system_names() or name.lower().startswith("windows.")


@cache
def _system_names() -> frozenset[str]:
    lines = (pkgutil.get_data("buildcheck.knowledge", "system_dlls.txt") or b"").decode().splitlines()
    return frozenset(name for line in lines if not line.startswith("#") for name in line.split())


@dataclass(frozen=True)
class System:
    """Without a `root` it is a clean machine: fresh Windows 10, with nothing of use on PATH."""

    root: str = ""
    path: tuple[str, ...] = ()
    cwd: str = ""

    @classmethod
    def of(cls, machine: Machine) -> System:
        return cls(machine.system_root, tuple(machine.path_folders()), machine.cwd)

    @property
    def is_clean(self) -> bool:
        return not self.root

    def folder(self, machine: Machine, arch: str) -> str:
        """System32 as a process of `arch` sees it, whatever the architecture of buildcheck's own process."""
        preferred = paths.join(self.root, "SysWOW64" if arch == "x86" else "Sysnative")
        return preferred if machine.is_file(paths.join(preferred, "ntdll.dll")) else paths.join(self.root, "System32")
