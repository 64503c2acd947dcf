"""How often `inspect` is right about published wheels: as they are, and with a fault planted in their library.

Run it from the project's root: python -m benchmarks.wheels [GROUP...]
The groups are those of wheels.txt. It fetches the wheels, about 1.5 GB, into the test lab's cache.
"""

from __future__ import annotations

import struct
import sys
import tempfile
import zipfile
from collections import Counter
from collections.abc import Callable
from fnmatch import fnmatch
from pathlib import Path
from typing import NamedTuple

import pefile

from buildcheck.commands.inspect import InspectOptions, inspect_paths
from buildcheck.core.findings import Finding
from buildcheck.machine.live import LiveMachine
from tests.lab.setup import windows_wheel


class Fault(NamedTuple):
    name: str
    # None removes the file.
    change: Callable[[bytes], bytes | None]
    rules: tuple[str, ...]
    # As in a wheel that was built so, rather than damaged later.
    is_in_record: bool = False


def cut(data: bytes) -> bytes:
    return data[: len(data) // 2]


def for_arm(data: bytes) -> bytes:
    """32-bit Arm, which no other file in a wheel is for."""
    machine_at = struct.unpack_from("<I", data, 0x3C)[0] + 4
    return data[:machine_at] + struct.pack("<H", 0x1C4) + data[machine_at + 2 :]


def with_an_absent_import(data: bytes) -> bytes:
    file = pefile.PE(data=data, fast_load=True)
    file.parse_data_directories([pefile.DIRECTORY_ENTRY["IMAGE_DIRECTORY_ENTRY_IMPORT"]], import_dllnames_only=True)
    name_at = file.get_offset_from_rva(file.DIRECTORY_ENTRY_IMPORT[0].struct.Name)
    return data[:name_at] + b"qq" + data[name_at + 2 :]


FAULTS = (
    Fault("removed", lambda data: None, ("install-damaged", "dll-not-found")),
    Fault("cut short", cut, ("install-damaged", "bad-image")),
    Fault("built cut short", cut, ("bad-image",), is_in_record=True),
    Fault("another architecture", for_arm, ("arch-mismatch",)),
    Fault("needs an absent DLL", with_an_absent_import, ("dll-not-found",)),
    Fault("built without it", lambda data: None, ("dll-not-found",), is_in_record=True),
)


def plant(wheel: Path, library: str, fault: Fault, folder: str) -> Path:
    target = Path(folder, wheel.name)
    with zipfile.ZipFile(wheel) as old, zipfile.ZipFile(target, "w") as new:
        (member,) = (name for name in old.namelist() if fnmatch(name, f"*/{library}"))
        changed = fault.change(old.read(member))
        for name in old.namelist():
            data = changed if name == member else old.read(name)
            if data and fault.is_in_record and name.endswith("/RECORD"):
                lines = [line for line in data.decode().splitlines() if not line.startswith(member)]
                data = "\n".join([*lines, f"{member},,{len(changed)}"] if changed else lines).encode()
            if data is not None:
                new.writestr(name, data)
    return target


def errors_in(wheel: Path) -> tuple[Finding, ...]:
    return inspect_paths(LiveMachine(), [str(wheel)], InspectOptions()).errors


def groups() -> dict[str, list[list[str]]]:
    found: dict[str, list[list[str]]] = {}
    for line in Path(__file__).with_suffix(".txt").read_text(encoding="utf-8").splitlines():
        if line.startswith("["):
            rows = found[line.strip("[]")] = []
        elif line and not line.startswith("#"):
            rows.append(line.split())
    return found


def judge(rows: list[list[str]]) -> tuple[Counter[str], Counter[str]]:
    """How many were right, and how many were tried, of each kind."""
    right, tried = Counter[str](), Counter[str]()

    def note(pin: str, kind: str, errors: tuple[Finding, ...], *, is_right: bool) -> None:
        tried[kind] += 1
        if is_right:
            right[kind] += 1
        else:
            print(f"  {pin}, {kind}: {'; '.join(error.message for error in errors) or 'no error'}", flush=True)

    for pin, *libraries in rows:
        wheel = windows_wheel(pin)
        errors = errors_in(wheel)
        note(pin, "as published", errors, is_right=not errors)
        for fault in FAULTS if libraries else ():
            with tempfile.TemporaryDirectory() as folder:
                new = tuple(
                    error
                    for error in errors_in(plant(wheel, libraries[0], fault, folder))
                    if error.message not in (old.message for old in errors)
                )
            note(pin, fault.name, new, is_right=any(error.rule in fault.rules for error in new))
    return right, tried


def main() -> None:
    for name, rows in groups().items():
        if name in (sys.argv[1:] or [name]):
            print(name)
            right, tried = judge(rows)
            print(*(f"{kind}: {right[kind]} of {count} right" for kind, count in tried.items()), sep="\n")


if __name__ == "__main__":
    main()
