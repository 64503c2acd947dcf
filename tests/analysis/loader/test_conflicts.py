"""Packages that each load alone, in one site-packages."""

import pytest

from tests.lab.linker import link
from tests.lab.packages import HELPER, commands, dll, inspect, metadata, module, verdicts

NEW_MUTEX = {"msvcp140.dll": ["_Mtx_lock"]}


def package(name, imports, dlls, **options):
    files = {f"{name}/__init__.py": "", f"{name}/_core.pyd": module(imports, **options)}
    files |= {f"{name}/{file}": data for file, data in dlls.items()}
    return files | metadata(name, "1.0", files=files)


@pytest.fixture(scope="module")
def runtime(tmp_path_factory):
    def build(version):
        exports = ["_Mtx_lock=start", "_Mtx_init_in_situ=start"]
        return {
            "msvcp140.dll": link(
                tmp_path_factory.mktemp("crt") / "a.dll", exports=exports, version=version
            ).read_bytes()
        }

    return build


def test_two_dlls_of_one_name_with_owners_and_the_order_that_breaks():
    files = package("old", HELPER, {"helper.dll": dll("work")})
    files |= package("new", {"helper.dll": ["newer"]}, {"helper.dll": dll("work", "newer")})
    (finding,) = inspect(files).findings
    assert (finding.severity, finding.rule) == ("warning", "dll-conflict")
    assert finding.message.startswith("importing old before new will fail")
    assert finding.evidence[:2] == ("old\\helper.dll (old 1.0)", "new\\helper.dll (new 1.0)")


def test_no_order_is_offered_when_neither_works():
    files = package("a", {"x.dll": ["a"]}, {"x.dll": dll("a")}) | package("b", {"x.dll": ["b"]}, {"x.dll": dll("b")})
    (finding,) = inspect(files).findings
    assert commands(finding) == []


@pytest.mark.parametrize("second", [dll("work"), dll("work", "extra")], ids=["identical", "satisfying"])
def test_copies_that_serve_everyone_are_no_finding(second):
    files = package("a", HELPER, {"helper.dll": dll("work")}) | package("b", HELPER, {"helper.dll": second})
    assert verdicts(inspect(files)) == []


@pytest.mark.parametrize(("second", "clashes"), [("libomp.dll", True), ("libiomp5md.dll", False)])
def test_two_openmp_runtimes_clash_only_if_both_get_loaded(second, clashes):
    files = package("a", {"libiomp5md.dll": ["f"]}, {"libiomp5md.dll": dll("f", "__kmpc_fork_call")})
    files |= package("b", {second: ["f"]}, {second: dll("f", "g", "__kmpc_fork_call")})
    assert verdicts(inspect(files)) == [("warning", "openmp-duplicate")] * clashes


def test_old_runtime_of_one_package_breaks_a_newer_one(runtime):
    files = package("qt", NEW_MUTEX, runtime("14.26.28720.3"), linker_version=(14, 26))
    files |= package("torchlike", NEW_MUTEX, {}, linker_version=(14, 42))
    report = inspect(files)
    assert verdicts(report) == [("warning", "vc-runtime-missing"), ("warning", "vc-runtime-too-old")]
    assert commands(report.findings[1])[:2] == ["import torchlike", "import qt"]


@pytest.mark.parametrize(
    ("version", "imports", "linker", "fails"),
    [
        ("14.29.30133.0", NEW_MUTEX, (14, 40), True),
        ("14.40.33810.0", NEW_MUTEX, (14, 44), False),
        ("14.29.30133.0", NEW_MUTEX, (14, 39), False),
        ("14.29.30133.0", {"msvcp140.dll": ["_Mtx_lock", "_Mtx_init_in_situ"]}, (14, 44), False),
    ],
)
def test_old_runtime_in_a_modules_own_chain(runtime, version, imports, linker, fails):
    report = inspect(package("pkg", imports, runtime(version), linker_version=linker))
    assert verdicts(report) == [("error", "vc-runtime-too-old")] * fails
