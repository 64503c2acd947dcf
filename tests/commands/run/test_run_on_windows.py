"""`run` on Windows Python, against stand-in installs."""

import json

import pytest

from tests.lab.packages import HELPER, module, write_files

TOOLSET = "14.44.35207"
MARK = "open('built', 'w').close()"


@pytest.fixture
def drive_c(drive_c):
    drive_c.project_files({"setup.py": ""})
    return drive_c


def run(drive_c, code, *flags):
    python = drive_c.wine.path(drive_c.wine.python)
    done = drive_c.buildcheck("run", "--output-format", "json", *flags, "--", python, "-c", code)
    assert done.stdout, done.stderr
    findings = [(each["severity"], each["rule"]) for each in json.loads(done.stdout)["findings"]]
    return done.returncode, findings, done.stderr


def test_an_error_in_the_preflight_stops_the_build_unless_it_is_told_to_go_on(drive_c):
    built = drive_c.host_path(drive_c.project) / "built"
    assert (*run(drive_c, MARK)[:2], built.exists()) == (1, [("error", "msvc-missing")], False)
    assert (*run(drive_c, MARK, "--activate")[:2], built.exists()) == (1, [("error", "msvc-missing")], False)
    assert (*run(drive_c, MARK, "--keep-going")[:2], built.exists()) == (0, [("warning", "msvc-missing")], True)


def test_a_cause_that_the_preflight_and_the_build_both_show_is_told_once(drive_c):
    code = "print('error: Microsoft Visual C++ 14.0 or greater is required.'); raise SystemExit(5)"
    assert run(drive_c, code, "--keep-going")[:2] == (5, [("error", "msvc-missing")])


def test_activate_gives_the_build_the_toolchain(drive_c):
    drive_c.visual_studio("2022", TOOLSET)
    code = "import os; print(os.environ.get('VCToolsVersion'))"
    assert ("error", "vcvars-not-active") in run(drive_c, code, "--backend", "ninja")[1]
    assert run(drive_c, code, "--backend", "ninja", "--activate")[::2] == (0, TOOLSET + "\n")


def test_what_the_build_made_is_inspected(drive_c):
    drive_c.visual_studio("2022", TOOLSET)
    write_files(drive_c.host_path(drive_c.project), {"made": module(HELPER)})
    assert run(drive_c, "import shutil; shutil.copy('made', '_core.pyd')")[:2] == (1, [("error", "dll-not-found")])


def test_a_batch_file_gets_its_arguments_as_text(windows, tmp_path):
    words = ["a b", "x & echo made > made", "a|b", "(c)", "--flag=1", 'a"&b', "x^y", "!A!", "d e\\", ""]
    script = f'@"{windows.path(windows.python)}" -c "import sys; print(sys.argv[1:])" %*\r\n@exit /b 9\r\n'
    write_files(tmp_path, {"Tools (x86)/build.cmd": script})
    on_path = {"WINEPATH": windows.path(tmp_path / "Tools (x86)")}
    done = windows.buildcheck("run", "--keep-going", "--", "build", *words, env=on_path, cwd=tmp_path)
    assert (done.returncode, done.stdout.splitlines()[0], (tmp_path / "made").exists()) == (9, repr(words), False)


def test_an_interrupt_stops_the_whole_tree(windows, tmp_path):
    child = "import os, time; open('pid', 'w').write(str(os.getpid())); os.rename('pid', 'ready'); time.sleep(600)"
    build = f"import subprocess, sys; subprocess.run([sys.executable, '-c', {child!r}])"
    driver = f"""
import _thread, os, sys, threading, time, psutil
from buildcheck.cli.main import main
def interrupt():
    while not os.path.exists("ready"):
        time.sleep(0.1)
    _thread.interrupt_main()
threading.Thread(target=interrupt, daemon=True).start()
status = main(["run", "--keep-going", "--", sys.executable, "-c", {build!r}])
pid = int(open("ready").read())
for _ in range(100):
    time.sleep(0.1 * psutil.pid_exists(pid))
print(status, psutil.pid_exists(pid))
"""
    write_files(tmp_path, {"driver.py": driver})
    done = windows.run(windows.python, "driver.py", env=windows.product_environment(), cwd=tmp_path)
    assert done.stdout.split() == ["130", "False"], done.stderr
