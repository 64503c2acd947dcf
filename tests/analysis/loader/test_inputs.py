"""Files, folders, wheels and zips on a real disk, good and bad."""

import os
import struct
import zipfile

import pytest

from tests.lab.packages import CORE, HELPER, dll, module, program, write_files, write_zip
from tests.lab.setup import NATIVE

WHEEL = "pkg-1.0-cp312-cp312-win_amd64.whl"
PACKAGE = {"pkg/__init__.py": "", CORE: module(HELPER), "pkg/helper.dll": dll("work")}


def rules(report):
    return [finding["rule"] for finding in report["findings"]]


@pytest.mark.parametrize("compression", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA])
def test_wheel_is_read_in_place(cli_report, tmp_path, compression):
    wheel = write_zip(tmp_path / WHEEL, PACKAGE | {"pkg/helper.dll": dll("older")}, compression)
    assert rules(cli_report("inspect", wheel)) == ["symbol-missing"]
    assert os.listdir(tmp_path) == [WHEEL]


def test_zip_of_a_program(cli_report, tmp_path):
    report = cli_report("inspect", write_zip(tmp_path / "app.zip", {"app\\bin\\app.exe": program(HELPER)}))
    assert (rules(report), report["status"]) == (["dll-not-found"], 1)


def test_wheels_given_together_are_installed_together(cli_report, tmp_path):
    init = "import os, sys\nfor d in (__path__[0] + '/qt', sys.prefix + '/Library/bin'):\n    os.add_dll_directory(d)"
    first = write_zip(tmp_path / WHEEL, {"pkg/__init__.py": init, CORE: module(HELPER | {"math.dll": ["f"]})})
    libraries = {"pkg/qt/helper.dll": dll("work"), "libs-1.data/data/Library/bin/math.dll": dll("f")}
    second = write_zip(tmp_path / "libs-1-py3-none-win_amd64.whl", libraries)
    assert cli_report("inspect", first)["status"] == 1
    assert rules(cli_report("inspect", first, second)) == []


def test_folder_of_wheels_for_different_pythons_is_judged_wheel_by_wheel(cli_report, tmp_path):
    write_zip(tmp_path / WHEEL, PACKAGE)
    older = {"pkg/_core.cp311-win32.pyd": module(HELPER, python="python311.dll", arch="x86")}
    write_zip(tmp_path / "pkg-1.0-cp311-cp311-win32.whl", older | {"pkg/helper.dll": dll("work", arch="x86")})
    for given in (tmp_path, tmp_path / "*.whl"):
        report = cli_report("inspect", given)
        assert report["findings"] == []
        assert "Python 3.11 (x86) and Python 3.12 (x64)" in report["target"]


def test_stray_wheel_among_binaries_is_left_alone(cli_report, tmp_path):
    """NumPy's own wheel holds an empty file of its name."""
    assert cli_report("inspect", write_files(tmp_path, PACKAGE | {WHEEL: ""}))["status"] == 0


def test_single_module_is_judged_with_its_packages_start_up_code(cli_report, tmp_path):
    init = "import os\nos.add_dll_directory(os.path.join(os.path.dirname(__file__), '..', 'pkg.libs'))"
    files = {"pkg/__init__.py": init, "pkg/lib/_core.pyd": module(HELPER, python="python3.dll")}
    write_files(tmp_path, files | {"pkg.libs/helper.dll": dll("work")})
    assert rules(cli_report("inspect", tmp_path / "pkg/lib/_core.pyd")) == []


def _encrypted(data):
    at = data.index(b"PK\1\2") + 8
    return data[:at] + b"\1" + data[at + 1 :]


def _bomb(data):
    at = data.index(b"PK\1\2") + 24
    return data[:at] + struct.pack("<I", 0xF0000000) + data[at + 4 :]


@pytest.mark.parametrize(
    ("spoil", "words"),
    [(lambda data: data[:-30], "complete zip"), (_encrypted, "encrypted"), (_bomb, "zip bomb")],
)
def test_bad_archive_is_refused_in_one_line(cli, tmp_path, spoil, words):
    wheel = write_zip(tmp_path / WHEEL, PACKAGE)
    wheel.write_bytes(spoil(wheel.read_bytes()))
    status, stdout, stderr = cli("inspect", wheel)
    assert (status, stdout, stderr.count("\n")) == (2, "", 1)
    assert words in stderr


@pytest.mark.parametrize("name", ["../up.dll", "/root.dll", "C:/drive.dll", "a\\..\\..\\up.dll"])
def test_member_that_climbs_out_is_refused(cli, tmp_path, name):
    status, _, stderr = cli("inspect", write_zip(tmp_path / "a.zip", {name: dll()}))
    assert status == 2
    assert "points outside the archive" in stderr


def test_member_with_a_wrong_checksum_is_damaged(cli_report, tmp_path):
    wheel = write_zip(tmp_path / WHEEL, {CORE: module()})
    data = wheel.read_bytes()
    at = data.index(b"PK\1\2") + 16
    wheel.write_bytes(data[:at] + b"1234" + data[at + 4 :])
    (finding,) = cli_report("inspect", wheel)["findings"]
    assert "checksum" in finding["message"]


@pytest.mark.parametrize(
    ("name", "words"),
    [("absent.pyd", "does not exist"), ("notes.txt", "is not a .pyd"), ("empty", "there is no .pyd"),
     ("pkg-1-cp312-cp312-manylinux2014_x86_64.whl", "not for Windows")],
)  # fmt: skip
def test_unusable_input_exits_2(cli, tmp_path, name, words):
    write_files(tmp_path, {"notes.txt": "text", "empty/a.py": "", "pkg-1-cp312-cp312-manylinux2014_x86_64.whl": ""})
    status, _, stderr = cli("inspect", tmp_path / name)
    assert status == 2
    assert words in stderr


def test_one_bad_input_does_not_stop_the_rest(cli_report, tmp_path):
    healthy, broken = write_zip(tmp_path / WHEEL, PACKAGE), write_zip(tmp_path / "b.zip", {"a.exe": program(HELPER)})
    report = cli_report("inspect", tmp_path / "absent.whl", healthy)
    assert (report["status"], report["complete"]) == (2, False)
    assert cli_report("inspect", tmp_path / "absent.whl", broken)["status"] == 1


if not NATIVE:

    def test_fifo_and_link_loops_neither_hang_nor_pass(cli_report, tmp_path):
        write_files(tmp_path, PACKAGE)
        os.mkfifo(tmp_path / "pkg/pipe.dll")
        (tmp_path / "pkg/self.dll").symlink_to("self.dll")
        (tmp_path / "pkg/up").symlink_to(tmp_path)
        report = cli_report("inspect", tmp_path)
        assert (report["status"], report["findings"]) == (2, [])
        assert sum(check["essential"] for check in report["checks"]) == 2
