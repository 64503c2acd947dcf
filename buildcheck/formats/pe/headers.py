"""A PE file's headers, and access to the rest by the addresses that its tables use."""

from __future__ import annotations

import struct
from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple, Protocol

from buildcheck.formats.pe.foreign import describe_foreign
from buildcheck.formats.pe.image import BadImage

# Far above any real file: torch_cpu.dll has 60,000 exports, whose names fill 10 MB.
MAX_SYMBOLS = 1 << 20
MAX_NAME_BYTES = 1 << 16
MAX_TOTAL_NAME_BYTES = 1 << 26

_ARCHITECTURES = {0x14C: "x86", 0x8664: "x64", 0xAA64: "arm64", 0xA641: "x64", 0xA64E: "arm64", 0x1C4: "arm"}


class Stream(Protocol):
    def seek(self, offset: int, whence: int = 0, /) -> int: ...
    def read(self, size: int, /) -> bytes: ...


class _Section(NamedTuple):
    address: int
    size: int
    offset: int
    size_in_file: int


def corrupt(what: str) -> BadImage:
    return BadImage("corrupt", f"is damaged: {what}")


class PeFile:
    def __init__(self, stream: Stream) -> None:
        self._stream = stream
        self.size = stream.seek(0, 2)
        self._name_budget = MAX_TOTAL_NAME_BYTES
        self.symbol_budget = MAX_SYMBOLS
        start = self._at(0, 1024)
        if not start.startswith(b"MZ"):
            raise BadImage(*describe_foreign(start))
        self.is_wine_builtin = start[0x40:0x45] == b"Wine "
        self._need(0x40)
        self._read_headers(struct.unpack_from("<I", start, 0x3C)[0])

    def _at(self, offset: int, size: int) -> bytes:
        self._stream.seek(offset)
        return self._stream.read(size)

    def _need(self, size: int) -> None:
        if size > self.size:
            raise BadImage("truncated", f"is cut short: it has {self.size:,} bytes and its headers call for {size:,}")

    def _header(self, offset: int, size: int) -> bytes:
        self._need(offset + size)
        return self._at(offset, size).ljust(size, b"\0")

    def _read_headers(self, offset: int) -> None:
        signature, machine, section_count, optional_size, traits = struct.unpack("<4sHH12xHH", self._header(offset, 24))
        if signature != b"PE\0\0":
            raise corrupt("it has no PE header")
        optional = self._header(offset + 24, optional_size).ljust(240, b"\0")
        magic, major, minor = struct.unpack_from("<HBB", optional)
        if magic not in (0x10B, 0x20B):
            raise corrupt("its optional header is of no known kind")
        self.is_64_bit = magic == 0x20B
        self.arch = _ARCHITECTURES.get(machine, f"machine 0x{machine:04x}")
        self.is_dll = bool(traits & 0x2000)
        self.linker_version = (major, minor)
        self.image_base: int = struct.unpack_from("<24xQ" if self.is_64_bit else "<28xI", optional)[0]
        count, *entries = struct.unpack_from("<33I", optional, 108 if self.is_64_bit else 92)
        self._directories = list(zip(entries[::2], entries[1::2], strict=True))[:count]
        if not 0 < section_count <= 4096:
            raise corrupt(f"it claims {section_count:,} sections")
        table = self._header(offset + 24 + optional_size, 40 * section_count)
        self._sections = [
            _Section(address, (max(size, size_in_file) + 0xFFF) & ~0xFFF, position, size_in_file if position else 0)
            for size, address, size_in_file, position in struct.iter_unpack("<8x4I16x", table)
        ]
        self._need(
            max(section.offset + section.size_in_file if section.size_in_file else 0 for section in self._sections)
        )
        header_size = struct.unpack_from("<I", optional, 60)[0]
        self._sections.sort(reverse=True)
        self._sections.append(_Section(0, header_size, 0, min(header_size, self.size)))

    def directory(self, index: int) -> tuple[int, int]:
        return self._directories[index] if index < len(self._directories) else (0, 0)

    def read(self, address: int, size: int) -> bytes:
        """Up to `size` bytes, fewer where the section ends."""
        self._spend(200 + len(self._sections))  # So that scattered tables cost no more time than long ones.
        for section in self._sections:
            if 0 <= (within := address - section.address) < section.size:
                data = self._at(section.offset + within, max(0, min(size, section.size_in_file - within)))
                return data.ljust(min(size, section.size - within), b"\0")
        raise corrupt(f"a table points outside the file (address 0x{address:x})")

    def unpack(self, layout: str, address: int) -> tuple[int, ...]:
        size = struct.calcsize(layout)
        data = self.read(address, size) if size else b""
        if len(data) < size:
            raise corrupt("a table runs past the end of its section")
        return struct.unpack(layout, data)

    def string(self, address: int) -> str:
        for size in (256, MAX_NAME_BYTES):
            text, end, _ = self.read(address, size).partition(b"\0")
            if end:
                self._spend(len(text))
                return text.decode("latin-1")
        raise corrupt("a name has no end")

    def strings(self, addresses: Sequence[int]) -> list[str]:
        """Linkers keep names together, so each batch is one read, cut into pieces."""
        names: list[str] = []
        for index in range(0, len(addresses), 512):
            batch = addresses[index : index + 512]
            low, high = min(batch), max(batch)
            block = self.read(low, high - low) if high - low <= 1 << 21 else b""
            if len(block) < high - low:
                names += map(self.string, batch)
                continue
            text = block.decode("latin-1") + self.string(high) + "\0"
            cut = _cut(text, low, batch)
            self._spend(sum(map(len, cut)) + len(block) // 64)
            names += cut
        return names

    def _spend(self, size: int) -> None:
        self._name_budget -= size
        if self._name_budget < 0:
            raise corrupt("its name tables are longer or more scattered than any linker writes")


def _cut(text: str, start: int, addresses: Sequence[int]) -> list[str]:
    """The strings at `addresses` in `text`, which starts at the address `start`."""
    if text.count("\0") == len(addresses):  # Export names lie end to end, in order, so one split does it.
        pieces = text.split("\0")[:-1]
        if tuple(accumulate(map((1).__add__, map(len, pieces)), initial=start))[:-1] == addresses:
            return pieces
    try:
        return [text[(at := address - start) : text.index("\0", at, at + MAX_NAME_BYTES)] for address in addresses]
    except ValueError:
        raise corrupt("a name has no end") from None
