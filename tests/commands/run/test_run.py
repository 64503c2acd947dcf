"""`run` with real child processes. On Windows, --keep-going takes each test past the machine's own faults."""

import errno
import io
import json
import os
import signal
import subprocess
import sys
from types import SimpleNamespace

import psutil
import pytest

from buildcheck.commands.builds import transcript
from tests.lab.packages import CORE, HELPER, dll, module, write_files, write_zip

C1083 = "a.c(2): fatal error C1083: Cannot open include file: 'unistd.h': No such file or directory"
off_windows = pytest.mark.skipif(sys.platform == "win32", reason="what happens on other systems")
WHEEL = "pkg-1.0-cp312-cp312-win_amd64.whl"


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(write_files(tmp_path / "project", {"pyproject.toml": ""}))
    return tmp_path / "project"


@pytest.fixture
def run(cli_report, project):
    return lambda code, *flags: cli_report("run", "--keep-going", *flags, "--", sys.executable, "-c", code)


@pytest.fixture
def build(run, tmp_path):
    """Run a build that makes these files."""

    def build(files, *flags):
        made = write_files(tmp_path / "made", files)
        copy = f"shutil.copytree({str(made)!r}, '.', copy_function=shutil.copyfile, dirs_exist_ok=True)"
        return run(f"import shutil; {copy}", *flags)

    return build


def errors(report):
    return [(each["rule"], each["subject"]) for each in report["findings"] if each["severity"] == "error"]


def lacking_helper():
    return module(HELPER, python="python3.dll")


def test_a_failure_is_diagnosed_and_keeps_its_status(run):
    report = run(f"print({C1083!r}); raise SystemExit(7)")
    assert (report["status"], errors(report)[0]) == (7, ("posix-header", "unistd.h"))


def test_a_failure_that_shows_no_cause_is_still_reported(run):
    report = run("raise SystemExit(3)")
    assert (report["status"], "unrecognized-failure" in [each["rule"] for each in report["findings"]]) == (3, True)


def test_errors_in_the_output_of_a_build_that_succeeds_are_none(run):
    report = run(f"print({C1083!r})")
    assert (report["status"], errors(report)) == (0, [])
    assert "no new Windows binary" in json.dumps(report["sections"])


def test_each_stream_stays_its_own_unless_a_program_reads_standard_output(cli, project):
    command = [
        "--keep-going",
        "--",
        sys.executable,
        "-c",
        "import sys; print(6 * 7, end=''); print(7 * 7, file=sys.stderr)",
    ]
    _, stdout, stderr = cli("run", *command)
    assert (stdout.splitlines()[0], "49" in stderr, "42" in stderr) == ("42", True, False)
    _, stdout, stderr = cli("run", "--output-format", "json", *command)
    assert (json.loads(stdout)["command"], "4249" in stderr) == ("run", True)


def test_arguments_stay_text(cli, project):
    words = ["a b", "&", "$HOME", "%PATH%", '"', "", "--", "--verbose", "*"]
    _, stdout, _ = cli("run", "--keep-going", sys.executable, "-c", "import sys; print(sys.argv[1:])", *words)
    assert stdout.splitlines()[0] == repr(words)


def test_a_bare_name_is_never_taken_from_the_current_folder(cli, project, monkeypatch):
    write_files(project, {"mybuild": "#!/bin/sh\n", "mybuild.bat": ""})
    (project / "mybuild").chmod(0o755)
    monkeypatch.setenv("PATH", os.pathsep.join([".", "", os.environ["PATH"]]))
    status, _, stderr = cli("run", "--", "mybuild")
    assert (status, f"write .{os.sep}mybuild" in stderr) == (2, True)


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ([], "there is no command to run"),
        (["--", "./gone"], "./gone does not exist"),
        (["--", "./pyproject.toml"], "is not a program"),
        (["--ignore", "nonsense", "--", sys.executable], "there is no rule"),
    ],
)
def test_bad_usage(cli, project, arguments, complaint):
    status, stdout, stderr = cli("run", *arguments)
    assert (status, stdout, complaint in stderr) == (2, "", True)


def test_only_new_binaries_are_inspected(build, project):
    write_files(project, {"old/_core.pyd": module({"old.dll": ["f"]}, python="python3.dll")})
    scratch = {"CMakeFiles/probe.exe": b"x", "venv/pyvenv.cfg": "", "venv/a.dll": b"x", "a-1-cp312-cp312-linux.whl": ""}
    report = build({"pkg/_core.pyd": lacking_helper()} | scratch)
    assert (report["status"], errors(report)) == (1, [("dll-not-found", "helper.dll")])


def test_a_rebuilt_binary_is_new(build, project):
    write_files(project, {"pkg/_core.pyd": module(python="python3.dll")})
    assert errors(build({"pkg/_core.pyd": lacking_helper()})) == [("dll-not-found", "helper.dll")]


def test_a_build_folder_is_not_yet_the_installed_layout(build):
    report = build(
        {"build/a/__init__.py": "", "build/a/_core.pyd": lacking_helper(), "build/a/b/helper.dll": dll("work")}
    )
    assert (errors(report), "helper.dll" in [each["subject"] for each in report["findings"]]) == ([], True)


def test_a_plugin_that_no_new_module_needs_is_at_most_a_warning(build):
    report = build({"pkg/_core.pyd": lacking_helper(), "pkg/plugin.dll": dll("f", imports={"host.dll": ["g"]})})
    assert errors(report) == [("dll-not-found", "helper.dll")]
    assert "host.dll" in [each["subject"] for each in report["findings"]]


def test_a_wheel_outranks_the_build_folder(build, tmp_path):
    wheel = write_zip(tmp_path / WHEEL, {CORE: module(HELPER), "pkg/helper.dll": dll("work")})
    assert errors(build({f"dist/{WHEEL}": wheel.read_bytes(), f"build/lib/{CORE}": module(HELPER)})) == []


@pytest.mark.parametrize("pattern", ["**/*.pyd", "out [1]/*", "out [1]/pkg/_core.pyd", "*/pkg/_cor?.*"])
def test_named_artifacts(run, project, pattern):
    write_files(project, {"out [1]/pkg/_core.pyd": lacking_helper(), "out [1]/pkg.tar.gz": ""})
    assert errors(run("pass", "--artifacts", pattern)) == [("dll-not-found", "helper.dll")]
    assert run("pass", "--artifacts", pattern, "--supplied-dll", "helper.dll")["status"] == 0


def test_artifacts_that_match_nothing_leave_the_verdict_open(run):
    report = run("pass", "--artifacts", "dist/*.whl")
    assert (report["status"], report["checks"][-1]["detail"]) == (2, "nothing matches dist/*.whl")


@pytest.mark.parametrize("flags", [(), ("--artifacts", "**/*.pyd")])
def test_a_folder_that_cannot_be_read_leaves_the_verdict_open(build, monkeypatch, flags):
    def scandir(path, scandir=os.scandir):
        if str(path).endswith("locked"):
            raise PermissionError(errno.EACCES, "Permission denied")
        return scandir(path)

    made = {"pkg/_core.pyd": module(python="python3.dll"), "locked/_core.pyd": lacking_helper()}
    monkeypatch.setattr(os, "scandir", scandir)
    report = build(made, *flags)
    assert report["status"] == 2 and report["checks"][-1]["detail"].endswith("locked cannot be read: Permission denied")


@off_windows
def test_off_windows_there_is_no_preflight(run):
    report = run("import os; os.kill(os.getpid(), 9)", "--activate")
    assert (report["status"], report["checks"][0]["name"], report["checks"][0]["status"]) == (
        137,
        "preflight",
        "skipped",
    )


def start(code):
    argv = [sys.executable, "-m", "buildcheck", "run", "--keep-going", "--", sys.executable, "-c", code]
    # A test runner that was started in the background ignores SIGINT, and its children would inherit that.
    restore = None if sys.platform == "win32" else lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    return subprocess.Popen(argv, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, preexec_fn=restore)


TREE = """
import os, signal, subprocess, sys, time
signal.signal(signal.SIGINT, signal.SIG_IGN)
sleep = [sys.executable, "-c", "import time; time.sleep(600)"]
print(os.getpid(), *(subprocess.Popen(sleep, start_new_session=apart).pid for apart in (False, True)))
"""


def survivors(processes):
    def is_alive(process):
        try:
            return process.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    alive = list(filter(is_alive, psutil.wait_procs(list(filter(is_alive, processes)), timeout=2)[1]))
    for process in alive:
        process.kill()
    return alive


@off_windows
@pytest.mark.parametrize("interrupt", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_stops_the_whole_tree(project, interrupt):
    with start(TREE + "time.sleep(600)") as buildcheck:
        tree = [psutil.Process(int(pid)) for pid in buildcheck.stdout.readline().split()]
        buildcheck.send_signal(interrupt)
        _, stderr = buildcheck.communicate()
    assert (len(tree), survivors(tree), buildcheck.returncode, stderr) == (3, [], 130, "")


@off_windows
def test_a_server_that_the_build_leaves_is_neither_waited_for_nor_ended(project):
    with start(TREE) as buildcheck:
        servers = [psutil.Process(int(pid)) for pid in buildcheck.stdout.readline().split()[1:]]
        buildcheck.communicate()
    assert (buildcheck.returncode, len(survivors(servers))) == (0, 2)


@off_windows
def test_the_build_has_the_terminal_and_ctrl_c_there_stops_its_tree(project):
    import pty

    code = "answer = open('/dev/tty').readline()\n" + TREE + "print(answer.upper()); time.sleep(600)"
    terminal, other_end = pty.openpty()

    def take_terminal():
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        os.close(os.open(os.ttyname(other_end), os.O_RDWR))

    argv = [sys.executable, "-m", "buildcheck", "run", "--", sys.executable, "-c", code]
    with subprocess.Popen(argv, stdout=subprocess.PIPE, start_new_session=True, preexec_fn=take_terminal) as buildcheck:
        os.write(terminal, b"password\n")
        tree = [psutil.Process(int(pid)) for pid in buildcheck.stdout.readline().split()]
        answer = buildcheck.stdout.readline()
        os.write(terminal, b"\x03")
    os.close(terminal)
    os.close(other_end)
    assert (answer, len(tree), survivors(tree), buildcheck.returncode) == (b"PASSWORD\n", 3, [], 130)


class FullDisk(io.BytesIO):
    def write(self, data):
        if self.tell() >= 1000:
            raise OSError(errno.ENOSPC, "No space left on device")
        return super().write(data[:1000])


@pytest.mark.parametrize(("memory", "is_complete"), [(1 << 20, True), (500, False)])
def test_a_full_temporary_folder_does_not_hide_the_cause(run, monkeypatch, memory, is_complete):
    monkeypatch.setattr(transcript, "tempfile", SimpleNamespace(TemporaryFile=lambda **_: FullDisk()))
    monkeypatch.setattr(transcript, "_KEPT_IN_MEMORY", memory)
    report = run(f"print('line\\n' * 999 + {C1083!r}); raise SystemExit(3)")
    assert (errors(report)[0], report["complete"]) == (("posix-header", "unistd.h"), is_complete)


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="there is no /dev/full")
def test_output_that_cannot_be_written_does_not_stop_the_build(project):
    code = "import time; print('x'); time.sleep(0.2); open('made', 'w')"
    argv = [sys.executable, "-m", "buildcheck", "run", "--", sys.executable, "-c", code]
    with open("/dev/full", "w") as full:
        done = subprocess.run(argv, stdout=full, stderr=subprocess.PIPE, text=True)
    assert (done.returncode, (project / "made").exists()) == (2, True)
    assert "standard output cannot be written: No space left" in done.stderr
