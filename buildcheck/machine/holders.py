"""Which files cannot be replaced just now, and which processes have them loaded."""

from __future__ import annotations

import os
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress

from buildcheck.core import paths
from buildcheck.machine.base import Machine
from buildcheck.machine.live import LiveMachine

_SEARCH_SECONDS = 5
_QUERY_AND_READ = 0x0400 | 0x0010
_ALL = 3  # Both 32-bit and 64-bit modules.


def held_files(machine: Machine, files: Iterable[str]) -> dict[str, dict[int, str]]:
    """For each file that is held, its holders' names by process id. Another user's processes cannot be seen."""
    if not (isinstance(machine, LiveMachine) and machine.is_windows):
        return {}
    held: dict[str, dict[int, str]] = {path: {} for path in files if _is_held(path)}
    by_name: dict[str, list[str]] = {}
    for path in held:
        by_name.setdefault(paths.name(path).lower(), []).append(path)
    for process_id, program, module in _loaded_modules() if held else ():
        for path in by_name.get(paths.name(module).lower(), ()):
            with suppress(OSError):
                if os.path.samefile(module, path):
                    held[path][process_id] = program
    return held


def _is_held(path: str) -> bool:
    """Asking for write access changes nothing, and is refused while the file is loaded."""
    if sys.platform == "win32":
        import _winapi

        share_all, sharing_violation = 7, 32
        try:
            handle = _winapi.CreateFile(path, _winapi.GENERIC_WRITE, share_all, 0, _winapi.OPEN_EXISTING, 0, 0)
        except OSError as error:
            return error.winerror == sharing_violation
        _winapi.CloseHandle(handle)
    return False


def _loaded_modules() -> Iterator[tuple[int, str, str]]:
    """Each process's id and name, with each module that it has loaded."""
    if sys.platform == "win32":
        import ctypes
        from ctypes import wintypes

        kernel32 = ctypes.WinDLL("kernel32")
        kernel32.OpenProcess.restype = wintypes.HANDLE
        ids, modules, size = (wintypes.DWORD * 8192)(), (wintypes.HMODULE * 4096)(), wintypes.DWORD()
        name = ctypes.create_unicode_buffer(32768)
        deadline = time.monotonic() + _SEARCH_SECONDS
        kernel32.K32EnumProcesses(ids, ctypes.sizeof(ids), ctypes.byref(size))
        for process_id in ids[: size.value // ctypes.sizeof(wintypes.DWORD)]:
            process = wintypes.HANDLE(kernel32.OpenProcess(_QUERY_AND_READ, False, process_id))
            if not process:
                continue
            files = []
            if kernel32.K32EnumProcessModulesEx(process, modules, ctypes.sizeof(modules), ctypes.byref(size), _ALL):
                for module in modules[: size.value // ctypes.sizeof(wintypes.HMODULE)]:
                    if kernel32.K32GetModuleFileNameExW(process, wintypes.HMODULE(module), name, len(name)):
                        files.append(name.value)
            kernel32.CloseHandle(process)
            yield from ((process_id, paths.name(files[0]), file) for file in files)  # The program itself is first.
            if time.monotonic() > deadline:
                return
    yield from ()
