import json

import pytest

from buildcheck.core.errors import BuildcheckError
from buildcheck.environment.discovery import find_python
from buildcheck.machine.base import Outcome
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


ALIASES = "C:\\Users\\me\\AppData\\Local\\Microsoft\\WindowsApps"


def with_launchers(python_status, *, has_py=True):
    """`python` on PATH starts no Python; `py` starts C:\\Python's."""
    files = {f"{ALIASES}\\python.exe": ""} | ({"C:\\Windows\\py.exe": ""} if has_py else {})
    machine = machine_with(
        files, live=True, environment={"PATH": f"{ALIASES};C:\\Windows", "PYLAUNCHER_ALLOW_INSTALL": "1"}
    )
    facts = {
        "executable": "C:\\Python\\python.exe",
        "base_executable": "C:\\Python\\python.exe",
        "base_prefix": "C:\\Python",
        "version": [3, 12, 0],
        "banner": "3.12.0",
        "bits": 64,
        "implementation": "cpython",
        "debug": False,
        "free_threaded": False,
        "user_site": "",
    }

    def programs(argv, environment):
        assert environment["PYTHON_MANAGER_AUTOMATIC_INSTALL"] == "false"
        assert "PYLAUNCHER_ALLOW_INSTALL" not in environment
        if argv[0].startswith(ALIASES):
            return Outcome(python_status)
        return Outcome(0, b"buildcheck-facts " + json.dumps(facts).encode())

    machine.programs = programs
    return machine


def test_the_stores_stub_gives_way_to_py():
    assert find_python(with_launchers(9009), None).executable == "C:\\Python\\python.exe"


@pytest.mark.parametrize(("status", "words"), [(9009, "Microsoft Store"), (0xA0000006, "py install default")])
def test_a_launcher_with_nothing_to_start_is_named(status, words):
    with pytest.raises(BuildcheckError, match=f"no Python is active or on PATH.*{words}"):
        find_python(with_launchers(status, has_py=False), None)


@pytest.mark.parametrize(("runtime", "tag"), [("python315.dll", "cp315"), ("python315t.dll", "cp315t")])
def test_python_3_15_is_not_taken_for_its_stable_abi_dlls(runtime, tag):
    files = {f"D:\\py\\{name}": dll() for name in (runtime, "python3.dll", "python3t.dll", "python.exe")}
    python = find_python(machine_with(files | {"D:\\py\\__install__.json": "{}"}), "D:\\py")
    assert (python.tag, python.dll_name, python.origin) == (tag, runtime, "install manager")


@pytest.mark.parametrize("requested", ["D:\\env", "D:\\env\\Lib\\site-packages"])
def test_copied_environment_is_read_without_its_base(requested):
    files = {
        "D:\\env\\Scripts\\python.exe": dll(arch="x86"),
        "D:\\env\\pyvenv.cfg": "home = E:\\gone\nversion_info = 3.15.0",
    }
    python = find_python(machine_with(files), requested, base_may_be_absent=True)
    assert (python.version, python.arch, python.base_prefix) == ((3, 15), "x86", "")
    assert python.site_folders == ("D:\\env\\Lib\\site-packages",)
