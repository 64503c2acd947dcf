"""A PE file's version and manifest. pefile walks the resource tree; it is loaded only when one is needed."""

from __future__ import annotations

import struct

from buildcheck.machine.base import Machine

_RESOURCE_DIRECTORY = 2
_VERSION, _MANIFEST = 16, 24
_FIXED_INFO_MARK = struct.pack("<I", 0xFEEF04BD)


def file_version(machine: Machine, path: str) -> tuple[int, int, int, int] | None:
    """The file version that Explorer shows, such as (14, 40, 33810, 0)."""
    for data in _resources(machine, path, _VERSION):
        at = data.find(_FIXED_INFO_MARK)
        if 0 <= at <= len(data) - 16:
            minor, major, revision, build = struct.unpack_from("<4H", data, at + 8)
            return major, minor, build, revision
    return None


def manifests(machine: Machine, path: str) -> list[bytes]:
    return _resources(machine, path, _MANIFEST)


def _resources(machine: Machine, path: str, kind: int) -> list[bytes]:
    import pefile

    from buildcheck.formats.pe.headers import FileBytes

    try:
        with machine.open(path) as stream:
            file = pefile.PE(data=FileBytes(stream), fast_load=True)
            file.parse_data_directories([_RESOURCE_DIRECTORY])
            return [
                file.get_data(language.data.struct.OffsetToData, language.data.struct.Size)
                for group in file.DIRECTORY_ENTRY_RESOURCE.entries
                if group.id == kind
                for resource in group.directory.entries
                for language in resource.directory.entries
            ]
    except Exception:  # pefile signals an absent or damaged tree with whatever its parser trips on.
        return []
