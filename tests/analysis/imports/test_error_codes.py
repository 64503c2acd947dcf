"""The failures that Wine cannot produce, from a record as the tracer would write it."""

import pytest

from buildcheck.commands.import_ import diagnose_imports
from buildcheck.environment.discovery import find_python
from tests.lab.linker import link
from tests.lab.packages import CORE, HELPER, SITE, commands, dll, machine_with, module, verdicts
from tests.lab.records import load, outcome, play_back, raised

MODULE = f"{SITE}\\{CORE}".replace("/", "\\")
FILES = {CORE: module(HELPER), "pkg/helper.dll": dll("work")}


def diagnosed(files, ending, *, loaded=(), status=0, stderr=b""):
    machine = machine_with(files, live=True)
    python = find_python(machine, "C:\\Python")
    events = [("dlls", {"dlls": list(loaded)}), load(1, MODULE, module="pkg._core"), *ending]
    play_back(machine, events, name="pkg._core", status=status, stderr=stderr)
    return diagnose_imports(machine, python, ["pkg._core"])


def refused(code):
    return [outcome(1, code), *raised("ImportError", "DLL load failed", loads=[1])]


@pytest.mark.parametrize(
    ("code", "rule", "words"),
    [
        (1455, "out-of-memory", "paging file"),
        (5, "dll-blocked", "denied"),
        (225, "dll-blocked", "antivirus"),
        (4551, "dll-blocked", "App Control"),
        (206, "path-too-long", "too long"),
        (1114, "dll-init-failed", "initialisation"),
    ],
)
def test_error_code_is_explained_for_the_dll_that_gave_it(code, rule, words):
    (finding,) = diagnosed(FILES, refused(code)).findings
    assert (finding.rule, finding.subject) == (rule, "helper.dll")
    assert words in finding.message


def test_side_by_side_error_names_the_assembly(tmp_path):
    manifest = "<assembly><dependency><assemblyIdentity name='Microsoft.VC90.CRT'/></dependency></assembly>"
    helper = link(tmp_path / "a.dll", exports=["work=start"], manifest=manifest).read_bytes()
    (finding,) = diagnosed(FILES | {"pkg/helper.dll": helper}, refused(14001)).findings
    assert "Microsoft.VC90.CRT" in finding.message
    assert commands(finding) == ["winget install -e --id Microsoft.VCRedist.2008.x64"]


def test_1114_under_another_packages_old_runtime(tmp_path):
    old = link(tmp_path / "a.dll", exports=["_Mtx_lock=start"], version="14.26.28720.3").read_bytes()
    files = {CORE: module({"MSVCP140.dll": ["_Mtx_lock"]}, linker_version=(14, 42)), "PyQt5/Qt5/bin/msvcp140.dll": old}
    report = diagnosed(files, refused(1114), loaded=[f"{SITE}\\PyQt5\\Qt5\\bin\\msvcp140.dll"])
    assert verdicts(report) == [("error", "vc-runtime-too-old")]
    assert commands(report.findings[0])[:2] == ["import pkg", "import PyQt5"]


def test_abort_for_two_openmp_runtimes():
    runtimes = {f"{SITE}\\{name}\\libiomp5md.dll": dll("__kmpc_fork_call", name) for name in ("torch", "mkl")}
    stderr = b"OMP: Error #15: Initializing libiomp5md.dll, but found libiomp5md.dll already initialized."
    (finding,) = diagnosed(FILES | runtimes, [], loaded=runtimes, status=3, stderr=stderr).findings
    assert (finding.rule, finding.severity) == ("openmp-duplicate", "error")
    assert "torch and mkl" in finding.message


def test_crash_at_a_delay_load_names_the_dll_and_where_it_is():
    files = {CORE: module(delay_imports=HELPER), "pkg/bin/helper.dll": dll("work")}
    crash = {"code": 0xC06D007E, "stack": ["C:\\Windows\\System32\\KernelBase.dll", MODULE], "wanted": "helper.dll"}
    (finding,) = diagnosed(files, [("crash", crash)], status=0xC06D007E).findings
    assert (finding.rule, finding.subject) == ("delay-load-missing", "helper.dll")
    assert commands(finding)[0] == f'set "PATH={SITE}\\pkg\\bin;%PATH%"'


def test_stack_overflow_is_decoded_and_blamed_on_the_dll_that_recursed():
    helper = f"{SITE}\\pkg\\helper.dll"
    crash = {"code": 0xC00000FD, "stack": [helper, helper, MODULE], "wanted": ""}
    (finding,) = diagnosed(FILES, [("crash", crash)], status=0xC00000FD).findings
    assert (finding.rule, finding.subject) == ("import-crash", "helper.dll")
    assert "a stack overflow (0xC00000FD)" in finding.message
