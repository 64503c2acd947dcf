"""`run` checks its own command, on a machine in memory that has no compiler."""

import pytest

from buildcheck.commands.builds import preflight
from buildcheck.commands.builds.command import python_behind
from buildcheck.commands.builds.options import RunOptions
from tests.lab.index import C_PROJECT, wheel
from tests.lab.stand_ins import InMemory


@pytest.fixture
def m(monkeypatch):
    m = InMemory()
    m.set(PIP_NO_INDEX="1", PIP_FIND_LINKS="C:\\wheels")
    for name, data in wheel("quill 1.0", "cp312").items():
        m.machine.write(f"C:\\wheels\\{name}", data)
    monkeypatch.setattr(preflight, "find_python", lambda *_: m.python)
    return m


def prepared(m, line, **options):
    return preflight.prepare(m.machine, line.split(), RunOptions(**options))


def verdicts(m, line, **options):
    return [(each.severity, each.rule) for each in prepared(m, line, **options).report.findings]


@pytest.mark.parametrize("activate", [False, True])
def test_only_a_command_that_compiles_needs_a_compiler(m, activate):
    m.project_files(C_PROJECT)
    assert verdicts(m, "python -m pip install quill", activate=activate) == []
    assert verdicts(m, "python -m pip list", activate=activate) == []
    assert verdicts(m, "python -m pip install .", activate=activate) == [("error", "msvc-missing")]
    assert verdicts(m, "python setup.py build_ext", activate=activate) == [("error", "msvc-missing")]


def test_an_unknown_command_outside_a_project_is_not_stopped(m):
    assert verdicts(m, "python tool.py") == [("warning", "msvc-missing")]


@pytest.mark.parametrize(
    ("line", "python"),
    [
        ("py.exe -3.10 -m pip install .", "C:\\Python310\\python.exe"),
        ("py.exe -m pip install .", "C:\\Tools\\py.exe"),
        ("pip.exe --python other install .", "C:\\project\\other"),
        ("uv.exe pip install --python=other .", "C:\\project\\other"),
        ("uv.exe pip install .", "C:\\project\\.venv\\Scripts\\python.exe"),
        ("cmake.exe -p other", None),
    ],
)
def test_the_python_that_the_command_uses(m, line, python):
    m.project_files({"other/python.exe": "", ".venv/Scripts/python.exe": ""})
    m.program("C:\\Tools\\py.exe", {"-3.10": "C:\\Python310\\python.exe"})
    program, *arguments = line.split()
    assert python_behind(m.machine, f"C:\\Tools\\{program}", arguments) == python
