import pytest

from buildcheck.commands.builds.command import command_line, find_program, python_behind
from buildcheck.core.errors import BuildcheckError
from buildcheck.machine.memory import MemoryMachine

FILES = ["pip.exe", "C:/env/Scripts/pip.exe", "C:/env/Scripts/pip", "C:/env/python.exe", "C:/tools/make.cmd"]
MACHINE = MemoryMachine(dict.fromkeys(FILES, ""), {"PATH": ".;C:\\tools;C:\\env\\Scripts"})


@pytest.mark.parametrize(
    ("name", "found"),
    [("pip", "C:\\env\\Scripts\\pip.exe"), (".\\pip", "C:\\work\\pip.exe"), ("make.cmd", "C:\\tools\\make.cmd")],
)
def test_where_a_program_is_found(name, found):
    assert find_program(MACHINE, name) == found


def test_pip_stands_for_its_python():
    assert python_behind(MACHINE, "C:\\env\\Scripts\\pip.exe") == "C:\\env\\python.exe"
    assert python_behind(MACHINE, "C:\\tools\\make.cmd") is None


@pytest.mark.parametrize("argument", ["%PATH%", "a\nb"])
def test_an_argument_that_cmd_would_change_is_refused_for_a_batch_file_only(argument):
    assert command_line(MACHINE, "C:\\a.exe", [argument]) == ["C:\\a.exe", argument]
    with pytest.raises(BuildcheckError, match="is a batch file"):
        command_line(MACHINE, "C:\\tools\\make.cmd", [argument])
