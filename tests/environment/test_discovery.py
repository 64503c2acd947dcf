import pytest

from buildcheck.core.errors import BuildcheckError
from buildcheck.environment.discovery import find_python
from tests.lab.packages import dll, machine_with

VENV = {"D:\\env\\Scripts\\python.exe": "", "D:\\env\\pyvenv.cfg": "\ufeffhome = C:\\Python\r\nuv = 0.9\r\n"}


def test_virtual_environment_is_read_with_its_base():
    python = find_python(machine_with(VENV), "D:\\env")
    assert (python.version, python.arch, python.manager) == ((3, 12), "x64", "uv")
    assert (python.prefix, python.base_prefix) == ("D:\\env", "C:\\Python")
    assert python.site_folders == ("D:\\env\\Lib\\site-packages",)


def test_active_environment_comes_before_path_and_after_python_m():
    machine = machine_with(VENV, environment={"VIRTUAL_ENV": "D:\\env", "PATH": "C:\\Python"})
    assert find_python(machine, None).prefix == "D:\\env"
    assert find_python(machine, None, running="C:\\Python\\python.exe").prefix == "C:\\Python"
    assert find_python(machine_with({}, environment={"PATH": "C:\\Python"}), None).prefix == "C:\\Python"


@pytest.mark.parametrize(
    ("name", "suffix"),
    [
        ("python.exe", ".cp313-win_arm64.pyd"),
        ("python_d.exe", "_d.cp313-win_arm64.pyd"),
        ("python3.13t.exe", ".cp313t-win_arm64.pyd"),
    ],
)
def test_executables_name_picks_among_the_builds_in_one_folder(name, suffix):
    files = {f"D:\\py\\python313{kind}.dll": dll(arch="arm64") for kind in ("", "_d", "t")} | {f"D:\\py\\{name}": ""}
    assert find_python(machine_with(files), f"D:\\py\\{name}").extension_suffix == suffix


@pytest.mark.parametrize(
    ("requested", "words"),
    [(None, "no Python is active"), ("D:\\no.exe", "there is no Python at"), ("C:\\Windows", "holds no python.exe"),
     ("D:\\env", "base Python, E:.*is not on this machine")],
)  # fmt: skip
def test_what_is_no_python_gets_a_clear_error(requested, words):
    with pytest.raises(BuildcheckError, match=words):
        find_python(machine_with(VENV | {"D:\\env\\pyvenv.cfg": "home = E:\\gone"}), requested)
