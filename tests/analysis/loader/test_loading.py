"""The search order, and what a fault in it is reported as."""

import pytest

from buildcheck.commands.demo.pe_writer import write_pe
from tests.lab.packages import CORE, HELPER, SITE, commands, dll, inspect, module, program, verdicts

ADD_LIBS = "import os\nos.add_dll_directory(os.path.join(os.path.dirname(__file__), 'libs'))"
CONDA = {"C:\\Python\\conda-meta\\history": ""}
NEEDS_HELPER = {CORE: module(HELPER)}
GOOD, STALE = dll("work"), dll("older")

HEALTHY = {
    "system DLLs and API sets": {CORE: module({"KERNEL32.dll": ["X"], "api-ms-win-crt-heap-l1-1-0.dll": ["malloc"]})},
    "a driver file of Windows": {CORE: module({"WINSPOOL.DRV": ["OpenPrinterW"]})},
    "stable ABI": {"pkg/_core.pyd": module(python="python3.dll")},
    "other letter case": {CORE: module({"HELPER.DLL": ["work"]}), "pkg/Helper.dll": GOOD},
    "no extension in the import": {CORE: module({"helper": ["work"]}), "pkg/helper.dll": GOOD},
    "beside python.exe": NEEDS_HELPER | {"C:\\Python\\helper.dll": GOOD},
    "conda's folders": NEEDS_HELPER | CONDA | {"C:\\Python\\Library\\bin\\helper.dll": GOOD},
    "an added folder beats conda's": NEEDS_HELPER
    | CONDA
    | {"C:\\Python\\Library\\bin\\helper.dll": STALE, "pkg/libs/helper.dll": GOOD, "pkg/__init__.py": ADD_LIBS},
    "another architecture is passed over": NEEDS_HELPER
    | {"pkg/helper.dll": dll("work", arch="x86"), "pkg/libs/helper.dll": GOOD, "pkg/__init__.py": ADD_LIBS},
    "a KnownDLL cannot be shadowed": {CORE: module({"ws2_32.dll": ["send"]}), "pkg/ws2_32.dll": STALE},
    "forwarded twice, to an ordinal": NEEDS_HELPER
    | {
        "pkg/helper.dll": dll(forwarders={"work": "a.next"}),
        "pkg/a.dll": dll(forwarders={"next": "b.#7"}),
        "pkg/b.dll": dll(7),
    },
    "an unused forwarder dangles": NEEDS_HELPER | {"pkg/helper.dll": dll("work", forwarders={"old": "gone.old"})},
    "a cycle": NEEDS_HELPER
    | {"pkg/helper.dll": dll("work", imports={"b.dll": ["b"]}), "pkg/b.dll": dll("b", imports=HELPER)},
    "undocumented load flags": {CORE: module(HELPER, dependent_load_flags=0x2000), "pkg/helper.dll": GOOD},
}

BROKEN = {
    "absent": (NEEDS_HELPER, "dll-not-found"),
    "a forwarder's target": (NEEDS_HELPER | {"pkg/helper.dll": dll(forwarders={"work": "b.work"})}, "dll-not-found"),
    "a name that only looks like an API set": ({CORE: module({"api-client.dll": ["f"]})}, "dll-not-found"),
    "a folder that nobody adds": (NEEDS_HELPER | {"pkg/libs/helper.dll": GOOD}, "dll-not-on-search-path"),
    "conda's folders without conda": (
        NEEDS_HELPER | {"C:\\Python\\Library\\bin\\helper.dll": GOOD},
        "dll-not-on-search-path",
    ),
    "System32 only": (
        {CORE: module(HELPER, dependent_load_flags=0x800), "pkg/helper.dll": GOOD},
        "dll-not-on-search-path",
    ),
    "a name": (NEEDS_HELPER | {"pkg/helper.dll": STALE}, "symbol-missing"),
    "a name in other case": (NEEDS_HELPER | {"pkg/helper.dll": dll("Work")}, "symbol-missing"),
    "an empty ordinal slot": ({CORE: module({"helper.dll": [5]}), "pkg/helper.dll": dll(4, 6)}, "symbol-missing"),
    "a forwarder loop": (
        NEEDS_HELPER
        | {"pkg/helper.dll": dll(forwarders={"work": "b.work"}), "pkg/b.dll": dll(forwarders={"work": "helper.work"})},
        "symbol-missing",
    ),
    "a function of a newer Python": (
        {"pkg/_core.pyd": module({"python3.dll": ["PyList_GetItemRef"]}, python=None)},
        "symbol-missing",
    ),
    "only another architecture": (NEEDS_HELPER | {"pkg/helper.dll": dll("work", arch="arm64")}, "arch-mismatch"),
    "a damaged file ends the search": (
        NEEDS_HELPER | {"pkg/helper.dll": GOOD[:600], "pkg/libs/helper.dll": GOOD, "pkg/__init__.py": ADD_LIBS},
        "bad-image",
    ),
    "another Python, further down": (
        NEEDS_HELPER | {"pkg/helper.dll": dll("work", imports={"python311.dll": ["Py_Main"]})},
        "python-mismatch",
    ),
    "the debug runtime": ({CORE: module({"ucrtbased.dll": ["f"], "MSVCP140D.dll": ["g"]})}, "debug-crt"),
    "debug Python, and so its runtime": (
        {CORE: module({"ucrtbased.dll": ["f"]}, python="python312_d.dll")},
        "debug-python-missing",
    ),
}


@pytest.mark.parametrize("files", HEALTHY.values(), ids=HEALTHY)
def test_healthy_package_has_no_findings(files):
    assert verdicts(inspect(files)) == []


@pytest.mark.parametrize(("files", "rule"), BROKEN.values(), ids=BROKEN)
def test_broken_package_has_one_error(files, rule):
    report = inspect(files)
    assert verdicts(report) == [("error", rule)]
    assert report.findings[0].fixes


def test_chain_leads_to_the_file_that_is_missing():
    files = NEEDS_HELPER | {"pkg/helper.dll": dll("work", imports={"deep.dll": ["dig"]})}
    (finding,) = inspect(files).findings
    assert finding.subject == "deep.dll"
    assert finding.chains == (("pkg\\_core.cp312-win_amd64.pyd", "helper.dll", "deep.dll"),)


def test_forty_modules_that_miss_one_dll_are_one_finding():
    (finding,) = inspect({f"pkg/m{n}.pyd": module(HELPER, init=f"PyInit_m{n}") for n in range(40)}).findings
    assert finding.message == "pkg.m0 and 39 more modules cannot load, because helper.dll is missing"


def test_finding_for_several_dlls_is_ignored_only_when_all_of_them_are():
    report = inspect({CORE: module({f"{name}.dll": ["f"] for name in "abde"})})
    assert [finding.subject for finding in report.findings] == ["a.dll, b.dll, d.dll, e.dll"]
    assert report.ignoring(["dll-not-found:a*"]).findings == report.findings
    assert report.ignoring(["dll-not-found:a*", "dll-not-found:[bde].dll"]).findings == ()


def test_a_dependencys_own_folder_is_not_searched():
    files = NEEDS_HELPER | {
        "pkg/__init__.py": ADD_LIBS,
        "pkg/libs/helper.dll": dll("work", imports={"deep.dll": ["dig"]}),
        "pkg/libs/more/deep.dll": dll("dig"),
    }
    assert verdicts(inspect(files)) == [("error", "dll-not-on-search-path")]


def test_stale_copy_is_named_with_the_good_one_and_set_aside():
    files = NEEDS_HELPER | {"pkg/helper.dll": STALE, "pkg/libs/helper.dll": GOOD, "pkg/__init__.py": ADD_LIBS}
    (finding,) = inspect(files).findings
    assert "pkg\\libs\\helper.dll has what is needed" in finding.notes[0]
    assert commands(finding) == [f"ren {SITE}\\pkg\\helper.dll helper.dll.off"]


def test_dll_dir_and_supplied_dlls_mend_a_package():
    files = NEEDS_HELPER | {"D:\\sdk\\helper.dll": GOOD}
    assert verdicts(inspect(files, dll_folders=["D:\\sdk"])) == []
    assert verdicts(inspect(files, supplied=["HELP*.dll"])) == []


def test_path_counts_for_a_program_but_not_for_an_import():
    files = NEEDS_HELPER | {"D:\\sdk\\helper.dll": GOOD, "D:\\app\\app.exe": program(HELPER)}
    options = {"live": True, "environment": {"PATH": "D:\\sdk"}}
    assert verdicts(inspect(files, "D:\\app", **options)) == []
    (finding,) = inspect(files, **options).findings
    assert finding.rule == "dll-not-on-search-path"
    assert commands(finding)[0] == 'import os; os.add_dll_directory(r"D:\\sdk")'


def test_program_sets_its_own_architecture():
    files = {"D:\\app\\app.exe": program(HELPER, arch="x86"), "D:\\app\\helper.dll": dll("work", arch="x86")}
    assert verdicts(inspect(files, "D:\\app")) == []
    assert verdicts(inspect(files | {"D:\\app\\helper.dll": GOOD}, "D:\\app")) == [("error", "arch-mismatch")]


@pytest.mark.parametrize(("name", "data"), [("extra.dll", dll(imports=HELPER)), ("tool.exe", program(HELPER))])
def test_what_no_import_loads_is_a_warning_unless_it_is_named(name, data):
    files = {CORE: module(), f"pkg/{name}": data}
    assert verdicts(inspect(files)) == [("warning", "dll-not-found")]
    assert verdicts(inspect(files, f"{SITE}\\pkg\\{name}")) == [("error", "dll-not-found")]


@pytest.mark.parametrize(
    ("provided", "reported"),
    [({}, True), ({"C:\\Python\\helper.dll": STALE}, True), ({"C:\\Python\\helper.dll": GOOD}, False)],
)
def test_delay_load_is_never_an_error(provided, reported):
    report = inspect({CORE: module(delay_imports=HELPER)} | provided)
    assert verdicts(report) == [("warning", "delay-load-missing")] * reported


def test_debug_runtime_that_is_present_is_a_warning():
    files = {CORE: module({"ucrtbased.dll": ["f"]}), "C:\\Windows\\System32\\ucrtbased.dll": dll("f")}
    assert verdicts(inspect(files, live=True)) == [("warning", "debug-crt")]


def test_chain_of_five_thousand_dlls():
    files = {f"pkg/d{n}.dll": write_pe(exports=["f"], imports={f"d{n + 1}.dll": ["f"]}) for n in range(5000)}
    report = inspect(files | {CORE: module({"d0.dll": ["f"]})}, tree=True)
    assert [finding.subject for finding in report.findings] == ["d5000.dll"]
    assert len(report.findings[0].evidence[0]) < 300


def test_tree_shows_where_each_dll_was_found():
    files = {
        CORE: module(HELPER | {"KERNEL32.dll": ["GetTickCount"]}),
        "pkg/__init__.py": ADD_LIBS,
        "pkg/libs/helper.dll": dll("work", imports={"deep.dll": ["dig"]}),
    }
    (section,) = inspect(files, tree=True).sections
    assert section.lines == (
        "|-- helper.dll  (pkg\\libs\\helper.dll, from a folder added by pkg\\__init__.py)",
        "|   `-- deep.dll  (NOT FOUND)",
        "|-- python312.dll  (python312.dll, from Python)",
        "`-- KERNEL32.dll  (Windows)",
    )
