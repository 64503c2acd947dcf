"""`trace`, on Windows Python, with programs that really run."""

import json

import pytest

from buildcheck.commands.trace import Program, program_in, resolve_program
from buildcheck.core.errors import BuildcheckError
from tests.lab.linker import link
from tests.lab.packages import HELPER, dll, machine_with, module, program, write_files, write_zip

BROKEN = {"pkg/__init__.py": "", "pkg/_core.pyd": module(HELPER, python="python3.dll")}
SELF_PORTRAIT = """import atexit, os, pickle, sys
class Own: pass
atexit.register(print, "at exit")
print(sys.argv, sys.path[0], __name__, __spec__ and __spec__.name, os.path.abspath(__file__), sys.flags, input())
print(type(pickle.loads(pickle.dumps(Own()))), end="")
"""


def rules(report):
    return [(each["severity"], each["rule"]) for each in report["findings"]]


@pytest.mark.parametrize("words", [["sub\\app.py"], ["-m", "sub.app"]], ids=["script", "module"])
def test_program_runs_as_python_would_run_it(windows, tmp_path, words):
    write_files(tmp_path, {"sub/app.py": SELF_PORTRAIT})
    words, options = [*words, "-v", "a b", "--", "--python"], {"cwd": tmp_path, "input": "typed\n"}
    plain = windows.run(windows.python, *words, **options)
    traced = windows.buildcheck("trace", *words, **options)
    assert "typed" in plain.stdout
    assert (traced.returncode, traced.stdout) == (0, plain.stdout)
    assert "No errors" in traced.stderr


def test_late_import_is_explained_and_json_has_standard_output_to_itself(windows, tmp_path):
    write_files(tmp_path, BROKEN | {"app.py": "print('hello')\ndef main():\n    import pkg._core\nmain()"})
    done = windows.buildcheck("trace", "--output-format", "json", "app.py", cwd=tmp_path)
    assert (done.returncode, rules(json.loads(done.stdout))) == (1, [("error", "dll-not-found")])
    assert done.stderr.startswith("hello\nTraceback")
    assert "import_tracer" not in done.stderr


def test_console_script_is_traced_and_a_status_of_its_own_is_an_error(windows, tmp_path):
    main = "import sys\ntry:\n    import pkg._core\nexcept ImportError:\n    pass\nsys.exit(7)"
    write_files(tmp_path / "site", BROKEN)
    write_zip(tmp_path / "main.zip", {"__main__.py": main})
    (tmp_path / "tool.exe").write_bytes(program({}) + (tmp_path / "main.zip").read_bytes())
    report = windows.report("trace", "tool.exe", cwd=tmp_path, sites=[tmp_path / "site"])
    assert (report["status"], rules(report)) == (1, [("error", "dll-not-found")])
    assert "sys.exit(7)" in report["findings"][0]["evidence"][-1]


def test_exe_that_cannot_start_gets_the_dll_named(windows, tmp_path):
    source = "void work(void); int start(void) { work(); return 0; }"
    link(tmp_path / "app.exe", source, imports=HELPER)
    report = windows.report("trace", "app.exe", cwd=tmp_path)
    assert (report["status"], rules(report)) == (1, [("error", "dll-not-found")])
    assert report["findings"][0]["subject"] == "helper.dll"


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        (["-m", "pkg", "-m"], Program("pkg", ["-m"], is_module=True)),
        (["-mpkg"], Program("pkg", [], is_module=True)),
        (["app.py", "-m"], Program("app.py", ["-m"])),
    ],
)
def test_words_are_read_as_python_reads_them(words, expected):
    assert program_in(words) == expected


def test_python_before_the_script_names_the_python():
    machine = machine_with({"C:\\work\\app.py": ""}, live=True, environment={"PATH": "C:\\Python"})
    found, python = resolve_program(machine, Program("python", ["app.py", "x"]))
    assert (found, python.prefix) == (Program("app.py", ["x"]), "C:\\Python")


@pytest.mark.parametrize(
    ("target", "words"),
    [("gone.py", "does not exist"), ("run.bat", "no Python script"), ("src", "no __main__.py"), ("a.dll", "no Python")],
)
def test_what_cannot_be_traced_gets_a_clear_error(target, words):
    files = {"C:\\work\\run.bat": "", "C:\\work\\src\\a.py": "", "C:\\work\\a.dll": dll()}
    with pytest.raises(BuildcheckError, match=words):
        resolve_program(machine_with(files, live=True), Program(target), "C:\\Python")
