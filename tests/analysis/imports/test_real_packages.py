"""Published packages, and other interpreters, under `import`."""

import pytest

from tests.lab.packages import HELPER, module, write_files
from tests.lab.setup import windows_python, windows_site


def errors(report):
    return [finding for finding in report["findings"] if finding["severity"] == "error"]


def test_numpy_scipy_and_torch_import_clean(windows):
    sites = [windows_site("numpy==2.2.6", "scipy==1.15.3"), torch_site("torch==2.7.1")]
    report = windows.report(
        "import", "numpy", "scipy.linalg", "torch", "--then", "torch.ones(2).sum()", "--timeout", "280", sites=sites
    )
    assert (report["status"], report["findings"]) == (0, [])


def torch_site(*pins):
    # Without dependencies: pip would ask for the ones that torch has on the platform that pip runs on.
    return windows_site(*pins, "typing-extensions", dependencies=False)


def test_torch_2_4_0_is_explained(wine):
    (error,) = errors(wine.report("import", "torch", sites=[torch_site("torch==2.4.0")]))
    assert error["message"] == "torch cannot load, because libomp140.x86_64.dll is missing"
    assert error["fixes"][0]["commands"][0].endswith("python.exe -m pip install torch==2.4.1")


def test_torchvision_that_silently_lost_its_operators_is_explained(windows):
    sites = [torch_site("torch==2.7.1"), windows_site("numpy<2", "pillow", "sympy", "filelock")]
    sites.append(windows_site("torchvision==0.17.2", dependencies=False))
    report = windows.report("import", "torchvision", "--timeout", "280", sites=sites)
    (error,) = errors(report)
    assert report["checks"][0]["status"] == "passed"
    assert (error["rule"], error["evidence"]) == ("torch-mismatch", ["torchvision 0.17.2 requires torch==2.2.2"])
    assert error["fixes"][0]["commands"][0].endswith("pip install torchvision==0.22.1")


@pytest.mark.parametrize("version", ["3.8", "3.14"])
def test_target_needs_no_buildcheck_and_may_be_another_version(wine, tmp_path, version):
    write_files(
        tmp_path, {"_core.pyd": module(HELPER, python="python3.dll"), "late.py": "import ctypes; ctypes.CDLL('absent')"}
    )
    report = wine.report("import", "_core", "late", "--python", wine.path(windows_python(version).parent), cwd=tmp_path)
    assert [finding["subject"] for finding in errors(report)] == ["helper.dll", "absent.dll"]
    assert version in report["target"]
