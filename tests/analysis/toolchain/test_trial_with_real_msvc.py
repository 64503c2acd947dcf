"""Collected on Windows only, and needs the Build Tools there."""

import pytest


@pytest.mark.parametrize("backend", ["setuptools", "cmake"])
def test_the_trial_builds_and_imports_with_msvc(windows, tmp_path, backend):
    report = windows.report("env", "--trial", "--backend", backend, cwd=tmp_path)
    statuses = {check["name"]: check["status"] for check in report["checks"]}
    assert (report["status"], statuses["C trial"], statuses["C++ trial"]) == (0, "passed", "passed"), report


def test_the_trial_passes_in_the_shell_that_activate_sets_up(windows, tmp_path):
    buildcheck = f'"{windows.python}" -m buildcheck'
    lines = [f"{buildcheck} activate --shell cmd > toolchain.bat", "call toolchain.bat", "call toolchain.bat"]
    (tmp_path / "steps.bat").write_text("\n".join([*lines, f"{buildcheck} env --trial --backend ninja"]))
    done = windows.run("cmd", "/d", "/c", ".\\steps.bat", env=windows.product_environment(), cwd=tmp_path)
    assert done.returncode == 0 and "imported a module in C and C++" in done.stdout, done.stdout + done.stderr
