"""Real wheels from PyPI."""

import pytest

from tests.lab.setup import windows_wheel


@pytest.mark.parametrize("pin", ["numpy==2.2.6", "scikit-learn==1.6.1", "pywin32==310", "pillow==11.3.0"])
def test_wheel_that_finds_its_own_dlls_has_no_findings(cli_report, pin):
    assert cli_report("inspect", windows_wheel(pin), "--ignore", "vc-runtime-missing:msvcp140.dll")["findings"] == []


def test_torch_2_4_0_lacks_its_openmp_runtime(cli_report):
    report = cli_report("inspect", windows_wheel("torch==2.4.0"))
    (error,) = [finding for finding in report["findings"] if finding["severity"] == "error"]
    assert error["chains"] == [["torch\\lib\\fbgemm.dll", "libomp140.x86_64.dll"]]
    assert error["fixes"][0]["commands"] == ["python -m pip install torch==2.4.1"]


def test_pyqt5_finds_qt_and_its_old_runtime_endangers_a_recent_torch(cli_report):
    report = cli_report("inspect", *map(windows_wheel, ["PyQt5==5.15.11", "PyQt5-Qt5==5.15.2", "torch==2.14.1"]))
    (finding,) = [finding for finding in report["findings"] if finding["rule"] == "vc-runtime-too-old"]
    assert report["status"] == 0
    assert finding["message"].startswith("importing PyQt5 before torch")


def test_torchvision_is_held_against_its_torch(cli_report):
    torch = windows_wheel("torch==2.7.1")
    assert cli_report("inspect", torch, windows_wheel("torchvision==0.22.1"))["status"] == 0
    error = cli_report("inspect", torch, windows_wheel("torchvision==0.17.2"))["findings"][0]
    assert (error["rule"], error["severity"]) == ("symbol-missing", "error")
    assert error["notes"] == ["torchvision 0.17.2 requires torch==2.2.2, and torch 2.7.1 is installed."]
    assert error["fixes"][0]["commands"] == ["python -m pip install torchvision==0.22.1"]
