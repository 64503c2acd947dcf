"""How a package uses its binaries decides whether a fault in one is an error."""

import io

import pytest

from buildcheck.commands.inspect import InspectOptions, inspect_paths
from buildcheck.core.steps import Run
from buildcheck.machine.memory import MemoryMachine
from tests.lab.packages import (
    CORE,
    HELPER,
    SITE,
    commands,
    dll,
    inspect,
    metadata,
    module,
    program,
    verdicts,
    write_zip,
)

LOADS_IT_LATER = "import ctypes\ndef library(finder):\n    return ctypes.CDLL(finder('sound'))\n"
LOADS_BY_PATH = (
    "import importlib.util\nspec = importlib.util.spec_from_file_location('ops', find('bindings', '.pyd'))\n"
)


def recorded(name, files):
    record = "".join(f"{path},,{len(content)}\n" for path, content in files.items())
    return files | metadata(name, "1.0") | {f"{name}-1.0.dist-info/RECORD": record}


def without(files, path):
    return {name: content for name, content in files.items() if name != path}


@pytest.mark.parametrize(
    ("library", "rule"),
    [
        (dll("f", imports=HELPER), "dll-not-found"),
        (dll("f")[:600], "bad-image"),
        (dll("f", arch="x86"), "arch-mismatch"),
    ],
)
@pytest.mark.parametrize(
    ("source", "path"), [("pkg/api.py", "pkg/lib/libsound-64.dll"), ("sound.py", "_sound_data/libsound_x64.dll")]
)
def test_the_library_that_a_package_exists_to_load_is_essential(source, path, library, rule):
    assert verdicts(inspect(recorded("sound", {source: LOADS_IT_LATER, path: library}))) == [("error", rule)]


@pytest.mark.parametrize(
    "others",
    [
        {"pkg/api.py": "name = 'sound'"},
        {"pkg/api.py": LOADS_IT_LATER.replace("sound", "other")},
        {"pkg/api.py": LOADS_IT_LATER, CORE: module()},
        {"pkg/api.py": LOADS_IT_LATER + "fallback = 'silence'", "pkg/silence.dll": dll("f")},
    ],
    ids=["nothing loads", "not named", "has a module", "one of several"],
)
def test_any_other_library_may_be_a_plugin(others):
    assert verdicts(inspect({"pkg/sound.dll": dll("f", imports=HELPER)} | others)) == [("warning", "dll-not-found")]


def test_a_library_may_be_loaded_by_a_dependency():
    source = "import ctypes\nfrom helper import load\nlibrary = load(f'usb-{system}')"
    files = {"pkg/api.py": source, "pkg/usb-windows-64.dll": dll("f", imports=HELPER)}
    assert verdicts(inspect(files)) == [("error", "dll-not-found")]


def test_a_wheel_that_was_built_without_its_library():
    source = "import ctypes, os\nctypes.CDLL(os.path.join(os.path.dirname(__file__), 'sound.dll'))"
    wheel = "C:\\pkg-1.0-py3-none-win_amd64.whl"
    (finding,) = inspect({wheel: write_zip(io.BytesIO(), {"pkg/__init__.py": source}).getvalue()}, wheel).findings
    assert (finding.severity, finding.rule, finding.subject) == ("error", "dll-not-found", "sound.dll")


FALLS_BACK = """import ctypes, os
path = os.path.join(os.path.dirname(__file__), "sound.dll")
library = ctypes.CDLL(path if os.path.exists(path) else os.environ.get("SOUND", "sound"))
"""


@pytest.mark.parametrize(
    ("platform", "files", "severities"),
    [
        ("win_amd64", {"pkg/__init__.py": FALLS_BACK}, ["error"]),
        ("win_amd64", {"sound.py": FALLS_BACK}, ["error"]),
        ("win_amd64", {"pkg/__init__.py": FALLS_BACK, "pkg/vcruntime140.dll": dll("f")}, ["error"]),
        ("win_amd64", {"pkg/__init__.py": LOADS_IT_LATER}, ["warning"]),
        ("win_amd64", {"pkg/__init__.py": "import ctypes", f"pkg.libs/msvcp140-{'a' * 32}.dll": dll("f")}, ["warning"]),
        ("win_amd64", {"pkg/__init__.py": "import winreg"}, []),
        ("any", {"pkg/__init__.py": FALLS_BACK}, []),
    ],
)
def test_a_windows_tag_promises_a_library(platform, files, severities):
    wheel = f"C:\\pkg-1.0-py3-none-{platform}.whl"
    report = inspect({wheel: write_zip(io.BytesIO(), files).getvalue()}, wheel)
    assert verdicts(report) == [(severity, "dll-not-found") for severity in severities]


@pytest.mark.parametrize(("arch", "expected"), [("x64", []), ("x86", [("error", "arch-mismatch")])])
def test_a_folders_name_states_the_architecture(arch, expected):
    files = {"pkg/amd64/sound.dll": dll("f", arch=arch), "pkg/arm64/sound.dll": dll("f", arch="arm64")}
    wheel = "C:\\pkg-1.0-py3-none-any.whl"
    archive = write_zip(io.BytesIO(), files | {"pkg/__init__.py": LOADS_IT_LATER})
    assert verdicts(inspect({wheel: archive.getvalue()}, wheel)) == expected


def test_delvewheel_is_given_a_path_that_reaches_the_wheel():
    wheel = "D:\\dist\\pkg-1.0-cp312-cp312-win_amd64.whl"
    (finding,) = inspect({wheel: write_zip(io.BytesIO(), {CORE: module(HELPER)}).getvalue()}, wheel).findings
    assert finding.fixes[-1].steps == (Run(("delvewheel", "repair", wheel)),)


def test_a_plugin_is_for_the_packager():
    (finding,) = inspect(
        {CORE: module(), "pkg/plugins/sqldrivers/psql.dll": dll(imports={"libpq.dll": ["f"]})}
    ).findings
    assert (finding.severity, finding.verbose_only) == ("note", True)


@pytest.mark.parametrize("in_wheel", [False, True])
@pytest.mark.parametrize("change", [{}, {"pkg/extra.dll": dll("f")[:600]}], ids=["absent", "cut short"])
def test_a_recorded_binary_that_is_lost_is_an_error(change, in_wheel):
    files = without(recorded("pkg", {"pkg/__init__.py": "", "pkg/extra.dll": dll("f")}), "pkg/extra.dll") | change
    wheel = "C:\\pkg-1.0-py3-none-win_amd64.whl"
    report = inspect({wheel: write_zip(io.BytesIO(), files).getvalue()}, wheel) if in_wheel else inspect(files)
    assert verdicts(report) == [("error", "install-damaged")]


def test_record_is_held_only_against_what_was_given_and_not_against_a_frozen_program():
    files = without(recorded("other", {"other/a.dll": dll("f")}), "other/a.dll") | {CORE: module()}
    assert verdicts(inspect(files, f"{SITE}\\pkg")) == []
    assert verdicts(inspect(files | {"base_library.zip": ""})) == []


@pytest.mark.parametrize(
    "files",
    [
        {"pkg/bindings.cp312-amd64.pyd": module(init="PyInit_bindings")},
        {"pkg/libbindings4.pyd": module(init="PyInit_ops")},
        {"pkg/bindings312.pyd": module(init="PyInit_ops"), "pkg/bindings311.pyd": module(python="python311.dll")},
    ],
)
def test_a_module_that_is_loaded_by_path_may_have_any_name(files):
    assert verdicts(inspect(files | {"pkg/loader.py": LOADS_BY_PATH})) == []
    assert inspect(files).errors


def test_a_module_that_is_also_imported_must_fit():
    files = {"pkg/loader.py": LOADS_BY_PATH + "from . import bindings\n", "pkg/bindings.pyd": module(init="PyInit_ops")}
    assert verdicts(inspect(files)) == [("error", "pyinit-missing")]


def test_a_module_loaded_by_path_must_still_suit_the_python():
    files = {"pkg/loader.py": LOADS_BY_PATH, "pkg/bindings.cp311-amd64.pyd": module(python="python311.dll")}
    assert verdicts(inspect(files)) == [("error", "python-mismatch")]


@pytest.mark.parametrize(("folder", "expected"), [("lib", []), ("other", [("error", "dll-not-on-search-path")])])
def test_a_top_level_module_loads_after_the_package_that_imports_it(folder, expected):
    init = f"import os\nos.add_dll_directory(os.path.join(os.path.dirname(__file__), '{folder}'))\nimport _core\n"
    files = {"_core.pyd": module(HELPER), "tool/__init__.py": init, "tool/lib/helper.dll": dll("work")}
    assert verdicts(inspect(files)) == expected


@pytest.mark.parametrize(
    "leftover",
    [
        {"~kg/_core.pyd": module(HELPER)},
        {"pkg.old/_core.cp311-win_amd64.pyd": module(python="python311.dll")},
        {"pkg/_core - Copy.pyd": module()},
        {"pkg/_core.pyd": module(python="python311.dll")},
        {"pkg/_gone.cp312-win_amd64.pyd": module(HELPER, init="PyInit__gone")},
        {"pkg/_gone.cp312-win_amd64.pyd": module()[:600]},
        {"uninstalled/_core.cp311-win_amd64.pyd": module(python="python311.dll")},
    ],
)
def test_a_leftover_that_nothing_imports_is_no_error(leftover):
    assert not inspect(recorded("pkg", {"pkg/__init__.py": "from . import _core", CORE: module()}) | leftover).errors


def judged_without_python(files, given):
    return inspect_paths(MemoryMachine(files, is_windows=False), [given], InspectOptions())


@pytest.mark.parametrize("given", ["C:\\env", "C:\\env\\Lib\\site-packages", "C:\\env\\Lib\\site-packages\\pkg"])
@pytest.mark.parametrize(
    "finding_it",
    [
        {"Lib/site-packages/pkg/__init__.py": "import os, sys\nos.add_dll_directory(sys.prefix + '/Library/bin')"},
        {"conda-meta/history": ""},
        {"conda-meta/history": "", "python.exe": program({}), "python312.dll": dll("PyModuleDef_Init")},
    ],
    ids=["adds it", "conda", "conda with its Python"],
)
def test_dlls_in_the_prefix_are_found_from_inside_it(given, finding_it):
    files = {f"Lib/site-packages/{CORE}": module(HELPER), "Library/bin/helper.dll": dll("work")} | finding_it
    report = judged_without_python({f"C:\\env\\{name}": content for name, content in files.items()}, given)
    assert verdicts(report) == []


def test_the_folder_to_add_is_relative_to_the_package_when_a_prefix_is_given():
    (finding,) = inspect({CORE: module(HELPER), "pkg/lib/helper.dll": dll("work")}, "C:\\Python").errors
    assert commands(finding)[-1].endswith("os.path.dirname(__file__), 'lib')))")


def test_a_dll_that_is_there_but_lacks_a_symbol_is_not_called_missing():
    (finding,) = inspect({CORE: module(HELPER), "pkg/lib/helper.dll": dll("rest")}).findings
    assert (finding.rule, finding.evidence[-1]) == ("symbol-missing", "missing: work")


@pytest.mark.parametrize(("folder", "expected"), [("amd64", []), ("x86", [("error", "vc-runtime-missing")])])
def test_the_2008_runtime_is_found_in_winsxs(folder, expected):
    assembly = f"C:\\Windows\\WinSxS\\{folder}_microsoft.vc90.crt_1fc8b3b9a1e18e3b_9.0.30729.9635_none_08e2c157a83ed5da"
    files = {CORE: module({"MSVCR90.dll": ["free"]}), f"{assembly}\\msvcr90.dll": dll("free")}
    assert verdicts(inspect(files, live=True)) == expected


@pytest.mark.parametrize("name", ["shcore.dll", "wldap32.dll", "api-ms-win-core-path-l1-1-0.dll"])
def test_a_known_dll_or_api_set_is_never_taken_from_the_package(name):
    assert verdicts(inspect({CORE: module({name: ["f"]}), f"pkg/{name}": dll("other")})) == []


def test_a_dll_in_a_wheels_data_may_be_installed_into_site_packages():
    files = {"_core.pyd": module(HELPER), "pkg-1.0.data/data/lib/site-packages/helper.dll": dll("work")}
    wheel = "C:\\pkg-1.0-cp312-cp312-win_amd64.whl"
    assert verdicts(inspect({wheel: write_zip(io.BytesIO(), files).getvalue()}, wheel)) == []
