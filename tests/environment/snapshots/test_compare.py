import json

import pytest

from buildcheck.commands.diff_snapshots import compare_snapshots
from buildcheck.machine.live import LiveMachine
from buildcheck.project.requirements import BuildRequirements
from tests.lab.stand_ins import InMemory


@pytest.fixture
def pair(record):
    """The same CUDA on two machines, one of whose Visual Studio has been updated."""
    paths = []
    for name, toolset in (("there.json", "14.39.33519"), ("here.json", "14.44.35207")):
        m = InMemory()
        m.visual_studio("2022", toolset)
        m.cuda("12.1")
        m.set(MAX_JOBS="4" * (name == "here.json"))
        paths.append(record(m, name))
    return paths


def compare(a, b, requirements=None):
    report = compare_snapshots(LiveMachine(), str(a), str(b), requirements)
    return report, next(section.lines for section in report.sections if section.title == "Differences")


def test_the_differences_and_the_one_that_matters(pair):
    report, differences = compare(*pair)
    assert "compiler in use: 14.39.33519 in A, 14.44.35207 in B" in differences
    assert "MAX_JOBS: none in A, 4 in B" in differences
    assert not any(line.startswith(("CUDA", "Python")) for line in differences)
    (finding,) = report.findings
    assert (finding.severity, finding.rule) == ("warning", "cuda-msvc-unsupported")
    assert finding.message.startswith("only in here.json: ")


def test_it_is_an_error_once_cuda_is_known_to_be_needed(pair):
    assert compare(*pair, BuildRequirements(cuda=True))[0].exit_status() == 1


def test_a_fault_that_both_have_is_no_difference(pair):
    report, differences = compare(pair[1], pair[1], BuildRequirements(cuda=True))
    assert (report.findings, differences) == ((), ("none in what was recorded",))


def test_what_one_did_not_record_is_no_difference(pair):
    document = json.loads(pair[0].read_text())
    del document["facts"]["msvc"]
    pair[0].write_text(json.dumps(document))
    report, differences = compare(*pair)
    assert differences == ("MAX_JOBS: none in A, 4 in B",)
    assert "toolsets" in [check.name for check in report.checks if check.status == "skipped"]
