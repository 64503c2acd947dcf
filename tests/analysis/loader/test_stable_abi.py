import io

import pytest

from buildcheck.commands.demo.pe_writer import write_pe
from tests.lab.packages import dll, inspect, metadata, module, verdicts, write_zip

SINCE_3_10 = "PyUnicode_AsUTF8AndSize"


def stable(*functions):
    return write_pe(exports=["PyInit__core"], imports={"python3.dll": ["PyModuleDef_Init", *functions]})


def inspect_wheel(tag, files, **options):
    path = f"C:\\pkg-1.0-{tag}-win_amd64.whl"
    return inspect({path: write_zip(io.BytesIO(), files).getvalue()}, path, **{"python": None} | options)


@pytest.mark.parametrize(
    ("files", "words"),
    [
        ({"pkg/_core.pyd": stable(SINCE_3_10)}, f"imports {SINCE_3_10}, which joined the stable ABI in 3.10"),
        ({"pkg/_core.pyd": stable("_PyDict_NewPresized")}, "_PyDict_NewPresized, which is outside the stable ABI"),
        ({"pkg/_core.pyd": module(python="python39.dll")}, "linked against python39.dll"),
        ({"pkg/_core.pyd": module(python="python312.dll")}, "linked against python312.dll"),
        ({"pkg/_core.cp39-win_amd64.pyd": stable()}, "has a name that only one version of Python imports"),
    ],
)
def test_a_wheel_is_held_to_its_tag(files, words):
    (finding,) = inspect_wheel("cp39-abi3", files).findings
    assert (finding.severity, finding.rule) == ("error", "abi3-violation")
    assert words in finding.message


@pytest.mark.parametrize("tag", ["cp310-abi3", "cp312-cp312"])
def test_a_function_that_the_tag_allows_is_no_finding(tag):
    assert verdicts(inspect_wheel(tag, {"pkg/_core.pyd": stable(SINCE_3_10, "PyLong_Type")})) == []


@pytest.mark.parametrize(("exported", "severity"), [([SINCE_3_10], "warning"), ([], "error")])
def test_an_installed_module_is_an_error_only_where_this_python_lacks_the_function(exported, severity):
    files = {"pkg/_core.pyd": stable(SINCE_3_10), "C:\\Python\\python3.dll": dll("PyModuleDef_Init", *exported)}
    files |= metadata("pkg", "1.0", files=["pkg/_core.pyd"]) | {"pkg-1.0.dist-info/WHEEL": "Tag: cp38-abi3-win_amd64\n"}
    assert verdicts(inspect(files)) == [(severity, "abi3-violation")]


def test_python_3_15_takes_abi3t_from_the_folder_for_its_own_build():
    def forwarding_to(name):
        return write_pe(forwarders={"PyModuleDef_Init": f"{name}.PyModuleDef_Init"})

    files = {"pkg/_core.pyd": module(python="python3t.dll"), "C:\\Python\\python315.dll": dll("PyModuleDef_Init")}
    files["C:\\Python\\python3t.dll"] = forwarding_to("python315t")
    assert verdicts(inspect(files)) == [("error", "python-mismatch")]
    assert verdicts(inspect(files | {"C:\\Python\\abi3t-compat\\python3t.dll": forwarding_to("python315")})) == []
