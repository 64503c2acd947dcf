"""`inspect` run by Windows Python, for the machine that it runs on."""

from tests.lab.packages import HELPER, dll, module, write_files


def test_dll_on_path_is_found_and_its_fix_makes_the_import_work(windows, tmp_path):
    files = {"site/pkg/__init__.py": "", "site/pkg/_core.pyd": module(HELPER, python="python3.dll")}
    write_files(tmp_path, files | {"Bibliothèque & co/helper.dll": dll("work")})
    on_path = {"WINEPATH": windows.path(tmp_path / "Bibliothèque & co")}
    report = windows.report("inspect", windows.path(tmp_path / "site"), env=on_path)
    (finding,) = report["findings"]
    assert (report["status"], finding["rule"]) == (1, "dll-not-on-search-path")
    statuses = [
        windows.run(windows.python, "-Bc", f"{fix}\nimport pkg._core", cwd=tmp_path / "site", env=on_path).returncode
        for fix in ("", *finding["fixes"][0]["commands"])
    ]
    assert statuses == [1, 0]


def test_pythons_own_modules_are_clean(windows):
    base = windows.run(windows.python, "-c", "import sys; print(sys.base_prefix)").stdout.strip()
    report = windows.report("inspect", base + "\\DLLs")
    assert [finding for finding in report["findings"] if finding["severity"] == "error"] == []


def test_inspected_file_is_not_left_locked(windows, tmp_path):
    write_files(tmp_path, {"a.dll": dll("work")})
    code = "import os; from buildcheck.cli.main import main; main(['inspect', 'a.dll']); os.remove('a.dll')"
    done = windows.run(windows.python, "-c", code, cwd=tmp_path, env=windows.product_environment())
    assert done.returncode == 0, done.stderr
