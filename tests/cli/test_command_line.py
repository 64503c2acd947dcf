"""Exit statuses, --ignore, colour, consoles and pipes."""

import os
import subprocess
import sys

import pytest

import buildcheck
from buildcheck.core.catalogue import rule_files
from tests.lab.packages import CORE, module, write_zip
from tests.lab.setup import PROJECT


@pytest.fixture
def broken(tmp_path):
    imports = {"库\x1b[2J.dll": ["f"], "helper.dll": ["f"], "msvcp140.dll": ["f"]}
    return write_zip(tmp_path / "pkg-1-cp312-cp312-win_amd64.whl", {CORE: module(imports)})


def command(*arguments, env=(), **options):
    environment = os.environ | {"PYTHONPATH": str(PROJECT)} | dict(env)
    return subprocess.run([sys.executable, "-m", "buildcheck", *arguments], env=environment, **options)


def test_version(cli):
    assert cli("--version") == (0, f"buildcheck {buildcheck.__version__}\n", "")


def test_explain_lists_every_rule_and_shows_each_page(cli):
    listing = cli("explain")[1]
    for name, rule in rule_files().items():
        assert name in listing
        assert rule.page().remedy in cli("explain", name)[1]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["explain", "dll-not-fond"], "Did you mean 'dll-not-found'?"),
        (["inspct"], "Did you mean 'inspect'?"),
        (["inspect"], "PATH"),
        (["inspect", ".", "--ignore", "bad-imag"], "Did you mean 'bad-image'?"),
        (["inspect", ".", "--dll-dir", "nowhere"], "nowhere does not exist"),
    ],
)
def test_bad_usage_is_one_line_and_exits_2(cli, arguments, words):
    status, stdout, stderr = cli(*arguments)
    assert (status, stdout, stderr.count("\n")) == (2, "", 1)
    assert words in stderr


@pytest.mark.parametrize(
    ("flags", "status", "left"),
    [
        ([], 1, 3),
        (["--ignore", "dll-not-found:HELPER.dll"], 1, 2),
        (["--ignore", "dll-not-found"], 0, 1),
        (["--ignore", "dll-not-found:*.dll", "--fail-on", "warning"], 1, 1),
    ],
)
def test_ignore_and_fail_on(cli_report, broken, flags, status, left):
    report = cli_report("inspect", broken, *flags)
    assert (report["status"], len(report["findings"]), report["ignored"]) == (status, left, 3 - left)


@pytest.mark.parametrize(
    ("variables", "flags", "coloured"),
    [
        ({}, [], False),
        ({"FORCE_COLOR": "1"}, [], True),
        ({"FORCE_COLOR": "1", "NO_COLOR": "1"}, [], False),
        ({"NO_COLOR": "1"}, ["--color", "always"], True),
        ({"FORCE_COLOR": "1"}, ["--color", "never"], False),
    ],
)
def test_colour(cli, broken, monkeypatch, variables, flags, coloured):
    monkeypatch.delenv("NO_COLOR", raising=False)
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    stdout = cli("inspect", broken, *flags)[1]
    assert ("\x1b[31m" in stdout) == coloured
    assert "\x1b[2J" not in stdout


@pytest.mark.parametrize(("encoding", "shown"), [("cp437", "\\u5e93"), ("cp936", "库")])
def test_output_survives_a_legacy_console(broken, encoding, shown):
    done = command("inspect", broken, env={"PYTHONIOENCODING": encoding}, capture_output=True)
    assert (done.returncode, done.stderr) == (1, b"")
    assert shown in done.stdout.decode(encoding)


@pytest.mark.parametrize("output_format", ["text", "json"])
def test_closed_pipe_keeps_the_exit_status_and_prints_nothing(broken, output_format):
    reader, writer = os.pipe()
    os.close(reader)
    done = command("inspect", broken, "--output-format", output_format, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (1, b"")


def test_demo_finds_the_faults_of_its_machine_and_package(cli_report):
    report = cli_report("demo")
    expected = {"stl-compiler-mismatch", "dll-not-found", "dll-not-on-search-path", "pyinit-missing"}
    assert {finding["rule"] for finding in report["findings"]} >= expected
    assert report["status"] == 0
