"""A module's file name, Python and init function."""

import pytest

from tests.lab.packages import CORE, commands, dll, inspect, module, verdicts


@pytest.mark.parametrize(
    ("name", "init"),
    [
        ("pkg/sub/__init__.cp312-win_amd64.pyd", "PyInit_sub"),
        ("pkg/café.pyd", "PyInitU_caf_dma"),
        ("pkg/two-words.PYD", "PyInit_two_words"),
        ("top.pyd", "PyInit_top"),
    ],
)
def test_init_function_is_named_after_the_module(name, init):
    assert verdicts(inspect({name: module(init=init)})) == []
    (finding,) = inspect({name: module(init="PyInit_other")}).findings
    assert (finding.rule, finding.severity) == ("pyinit-missing", "error")
    assert finding.message.endswith(init)
    assert finding.evidence[0].endswith("exports PyInit_other")


def test_cxx_linkage_is_recognised():
    (finding,) = inspect({CORE: module(init="?PyInit__core@@YAPEAU_object@@XZ")}).findings
    assert finding.evidence[0].endswith("exports PyInit__core()")
    assert commands(finding) == ['extern "C" __declspec(dllexport) PyObject *PyInit__core(void)']


def inspect_build(files):
    """Outside any environment, so that nothing says which Python it is for."""
    return inspect({f"C:\\build\\{name}": data for name, data in files.items()}, "C:\\build", python=None)


def test_export_hook_needs_python_3_15():
    assert verdicts(inspect({CORE: module(init="PyModExport__core")})) == [("error", "pyinit-missing")]
    newer = {"pkg/_core.cp315-win_amd64.pyd": module(init="PyModExport__core", python="python315.dll")}
    assert verdicts(inspect_build(newer)) == []


def test_module_that_is_named_dll():
    (finding,) = inspect({"pkg/_core.dll": module()}).findings
    assert (finding.severity, commands(finding)[0][-19:]) == ("warning", "_core.dll _core.pyd")


def test_plain_library_named_pyd_is_at_most_a_warning():
    assert verdicts(inspect({"pkg/ops.pyd": dll()})) == [("warning", "pyinit-missing")]
    assert verdicts(inspect({"pkg/ops.pyd": dll(), "pkg/load.py": "torch.ops.load_library(find('ops'))"})) == []


@pytest.mark.parametrize(
    ("name", "data", "rule"),
    [
        ("pkg/_core.cp311-win_amd64.pyd", module(python="python311.dll"), "python-mismatch"),
        ("pkg/_core.cp312t-win_amd64.pyd", module(python="python312t.dll"), "python-mismatch"),
        ("pkg/_core.abi3.pyd", module(python="python3.dll"), "python-mismatch"),
        ("pkg/_core.pyd", module(python="python313t.dll"), "python-mismatch"),
        ("pkg/_core.pyd", module(init="init_core", python="python27.dll"), "python-mismatch"),
        ("pkg/_core_d.cp312-win_amd64.pyd", module(python="python312_d.dll"), "debug-python-missing"),
        ("pkg/_core.cp312-win32.pyd", module(arch="x86"), "arch-mismatch"),
        (CORE, module(arch="arm64"), "arch-mismatch"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_module_for_another_python(name, data, rule):
    assert verdicts(inspect({name: data})) == [("error", rule)]


@pytest.mark.parametrize(
    "other",
    [
        {"pkg/_core.cp311-win_amd64.pyd": module(python="python311.dll")},
        {"pkg/_core_d.cp312-win_amd64.pyd": module(python="python312_d.dll")},
    ],
)
def test_module_for_another_python_beside_the_right_one_is_a_note(other):
    assert verdicts(inspect({CORE: module()} | other)) == [("note", "python-mismatch")]


def test_without_a_named_python_each_module_is_judged_for_its_own():
    mixed = {CORE: module(), "pkg/old.cp311-win_amd64.pyd": module(init="PyInit_old", python="python311.dll")}
    assert verdicts(inspect_build(mixed)) == [("warning", "python-mismatch")]
    assert verdicts(inspect_build({CORE: module(python="python311.dll")})) == [("error", "python-mismatch")]


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (b"", "is empty"),
        (b"\x7fELF" + bytes(100), "Linux"),
        (b"\xcf\xfa\xed\xfe" + bytes(100), "macOS"),
        (b"version https://git-lfs.github.com/spec/v1\r\n", "Git LFS"),
        (b"<!DOCTYPE html>", "web page"),
        (b"../real/_core.pyd", "symbolic link"),
        (module()[:700], "cut short"),
        (bytes(4096), "zero bytes"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_damaged_module_says_what_it_is(data, words):
    (finding,) = inspect({CORE: data}).findings
    assert (finding.severity, finding.rule) == ("error", "bad-image")
    assert words in finding.message


def test_checkout_without_git_lfs_is_one_finding():
    (finding,) = inspect({f"pkg/m{n:02}.pyd": "version https://git-lfs.github.com/spec/v1" for n in range(40)}).findings
    assert finding.message.endswith("like 39 more files")
