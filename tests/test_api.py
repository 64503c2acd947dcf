import inspect
import json

import pytest

import buildcheck
from tests.lab.packages import CORE, HELPER, module, write_files

# What released programs call. Entries may be added and parameters appended; nothing may change or go.
PARAMETERS = {
    "add_diagnosis": "error",
    "check_environment": "targets python snapshot cuda cudnn debug backend requirement_files",
    "check_packages": "python",
    "diagnose_import": "modules python then timeout",
    "diagnose_logs": "paths",
    "format_report": "report output_format shell",
    "inspect_binaries": "paths python dll_dirs",
    "scan_sources": "paths changed_since",
    "trace_program": "program arguments module python",
}


def test_public_names_and_their_parameters():
    public = {name: getattr(buildcheck, name) for name in buildcheck.__all__}
    functions = {name: " ".join(inspect.signature(each).parameters) for name, each in public.items() if name.islower()}
    assert functions == PARAMETERS
    assert set(public) - set(functions) == {"BuildcheckError", "Check", "Finding", "Fix", "Location", "Report"}


def test_functions_return_the_commands_reports(cli, tmp_path):
    log = "LINK : fatal error LNK1104: cannot open file 'python313.lib'\n"
    write_files(tmp_path, {CORE: module(HELPER), "build.log": log, "src/a.c": "#include <bits/types.h>\n"})
    for function, command, name, rule in (
        (buildcheck.inspect_binaries, "inspect", "pkg", "dll-not-found"),
        (buildcheck.diagnose_logs, "log", "build.log", "python-lib-missing"),
        (buildcheck.scan_sources, "scan", "src", "posix-header"),
    ):
        report = function(tmp_path / name)
        assert [finding.rule for finding in report.errors] == [rule]
        printed = cli(command, tmp_path / name, "--output-format", "json", "--shell", "cmd")[1]
        assert json.loads(buildcheck.format_report(report, "json")) == json.loads(printed)


def test_bad_input_raises_the_one_exception(tmp_path):
    with pytest.raises(buildcheck.BuildcheckError, match="does not exist"):
        buildcheck.inspect_binaries(tmp_path / "absent.pyd")
    with pytest.raises(buildcheck.BuildcheckError, match="not one of"):
        buildcheck.format_report(buildcheck.Report("log", "x"), "yaml")


def test_environment_and_import_on_windows(windows):
    code = "import buildcheck as b; print(b.check_environment().command, b.diagnose_import('absent').errors[0].rule)"
    done = windows.run(windows.python, "-c", code, env=windows.product_environment())
    assert done.stdout.split() == ["env", "module-not-found"], done.stderr


@pytest.mark.parametrize("load", ["from . import _core", "import ctypes; ctypes.CDLL(__path__[0] + '/_core.pyd')"])
def test_handler_adds_the_diagnosis_to_the_error(windows, tmp_path, load):
    handler = (
        "except (ImportError, OSError) as error:\n    import buildcheck\n    buildcheck.add_diagnosis(error)\n    raise"
    )
    files = {
        "lib/pkg/__init__.py": f"try:\n    {load}\n{handler}",
        "lib/pkg/_core.pyd": module(HELPER, python="python3.dll"),
    }
    write_files(tmp_path, files)
    code = "import sys; sys.path.append('lib'); import pkg"
    done = windows.run(windows.python, "-c", code, cwd=tmp_path, env=windows.product_environment())
    assert done.returncode == 1
    assert done.stderr.count("pkg\\_core.pyd -> helper.dll (not found)") == 1, done.stderr
