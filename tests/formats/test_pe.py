"""The table reader, held against pefile and llvm-readobj, and against damage."""

import io
import re
import struct
import subprocess
import zipfile
from contextlib import suppress

import pefile
import pytest
from hypothesis import given
from hypothesis import strategies as st

from buildcheck.commands.demo.pe_writer import write_pe
from buildcheck.formats.pe.image import BadImage
from buildcheck.formats.pe.resources import file_version, manifests
from buildcheck.formats.pe.tables import read_image
from buildcheck.machine.live import LiveMachine
from tests.lab.linker import DLL_MAIN, link
from tests.lab.setup import llvm_tool, windows_wheel

SAMPLE = write_pe(
    imports={"a.dll": ["f", 3]}, exports=["g", 9], forwarders={"h": "b.h"}, delay_imports={"c.dll": ["i"]}
)
names = st.text("abcXYZ_?@$-", min_size=1, max_size=700)


def read(data):
    return read_image(io.BytesIO(data))


@pytest.fixture(
    scope="module", params=["torch/lib/torch_python.dll", "torch/lib/libiomp5md.dll", "torch/bin/protoc.exe"]
)
def real_file(request, tmp_path_factory):
    """torch_python.dll has more imports, and longer names, than pefile reads by default."""
    with zipfile.ZipFile(windows_wheel("torch==2.7.1")) as wheel:
        return wheel.extract(request.param, tmp_path_factory.mktemp("torch"))


def test_agrees_with_pefile(real_file, monkeypatch):
    for limit in ("MAX_IMPORT_SYMBOLS", "MAX_SYMBOL_NAME_LENGTH", "MAX_IMPORT_NAME_LENGTH"):
        monkeypatch.setattr(pefile, limit, 1 << 22)
    with open(real_file, "rb") as file:
        image = read_image(file)
    with pefile.PE(real_file, fast_load=True, max_symbol_exports=1 << 22) as peer:
        peer.parse_data_directories([0, 1])
        imports = {
            entry.dll.decode(): {
                each.ordinal if each.import_by_ordinal else each.name.decode() for each in entry.imports
            }
            for entry in peer.DIRECTORY_ENTRY_IMPORT
        }
        exports = peer.DIRECTORY_ENTRY_EXPORT.symbols if hasattr(peer, "DIRECTORY_ENTRY_EXPORT") else []
    assert {name: set(symbols) for name, symbols in image.imports} == imports
    assert image.exports.names == {each.name.decode() for each in exports if each.name}
    assert all(each.ordinal in image.exports for each in exports if each.address)


def test_agrees_with_llvm_readobj(real_file):
    def listing(flag):
        return subprocess.run([llvm_tool("llvm-readobj"), flag, real_file], capture_output=True, text=True).stdout

    with open(real_file, "rb") as file:
        image = read_image(file)
    imported = [
        name for each in (*image.imports, *image.delay_imports) for name in each.symbols if isinstance(name, str)
    ]
    assert imported == re.findall(r"Symbol: (\S+) \(", listing("--coff-imports"))
    assert image.exports.names == set(re.findall(r"Name: (\S+)", listing("--coff-exports")))


@pytest.mark.parametrize("arch", ["x64", "arm64"])
def test_reads_what_a_real_linker_wrote(tmp_path, arch):
    source = DLL_MAIN + "void now(void), later(void); void *__delayLoadHelper2(void) { now(); later(); return 0; }"
    path = link(
        tmp_path / "a.dll", source, arch=arch, version="14.26.28720.3", manifest="<assembly/>",
        imports={"now.dll": ["now @7 NONAME"], "later.dll": ["later"]}, options=["/delayload:later.dll"],
        exports=["work=start", "moved=other.work", "hidden=start @40 NONAME"],
    )  # fmt: skip
    image = read(path.read_bytes())
    assert (image.arch, image.imports, image.delay_imports) == (
        arch,
        (("now.dll", (7,)),),
        (("later.dll", ("later",)),),
    )
    assert (image.exports.names, image.exports.forwarders["moved"]) == ({"work", "moved"}, ("other.dll", "work"))
    assert 40 in image.exports
    assert file_version(LiveMachine(), str(path)) == (14, 26, 28720, 3)
    assert manifests(LiveMachine(), str(path)) == [b"<assembly/>"]


@given(
    st.lists(names, min_size=1, unique=True),
    st.lists(st.integers(1, 500), unique=True),
    st.sampled_from(["x64", "x86"]),
)
def test_tables_survive_a_round_trip(symbols, ordinals, arch):
    image = read(write_pe(imports={"a b.dll": [*symbols, *ordinals]}, exports=[*symbols, *ordinals], arch=arch))
    assert image.imports == (("a b.dll", (*symbols, *ordinals)),)
    assert image.exports.lacking([*symbols, *ordinals, "absent!", 60000]) == ["absent!", 60000]


def test_every_cut_is_noticed():
    for length in range(len(SAMPLE)):
        with pytest.raises(BadImage):
            read(SAMPLE[:length])


@given(st.lists(st.tuples(st.integers(0, len(SAMPLE) - 4), st.sampled_from([0, 1, 0x1000, 0x7FFFFFFF, 0xFFFFFFFF]))))
def test_damage_gives_an_image_or_a_reason(changes):
    data = bytearray(SAMPLE)
    for offset, value in changes:
        struct.pack_into("<I", data, offset, value)
    with suppress(BadImage):
        assert read(bytes(data)).size == len(SAMPLE)


def test_absurd_export_count_is_refused():
    data = bytearray(SAMPLE)
    directory = struct.unpack_from("<I", data, 64 + 24 + 112)[0] - 0x1000 + 0x200
    struct.pack_into("<I", data, directory + 24, 0xFFFFFFF0)
    with pytest.raises(BadImage, match="claims 4,294,967,280 exports"):
        read(bytes(data))


def test_many_names_that_share_one_long_string_are_refused():
    data = bytearray(write_pe(exports=["A" * 60_000, *(f"f{n}" for n in range(5000))]))
    directory = struct.unpack_from("<I", data, 64 + 24 + 112)[0] - 0x1000 + 0x200
    table = struct.unpack_from("<I", data, directory + 32)[0] - 0x1000 + 0x200
    data[table : table + 4 * 5001] = data[table : table + 4] * 5001
    with pytest.raises(BadImage, match="longer or more scattered"):
        read(bytes(data))
