import shutil
import subprocess

import pytest

from tests.analysis.sources.projects import INIT, setup_py
from tests.lab.packages import write_files

pytestmark = pytest.mark.skipif(not shutil.which("git"), reason="git is not installed")


@pytest.fixture
def commit(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def git(*arguments):
        identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false"]
        subprocess.run(["git", *identity, *arguments], check=True, capture_output=True)

    def commit(branch, files, start=None):
        git("checkout", "-B", branch, *filter(None, [start]))
        write_files(tmp_path, files)
        git("add", ".")
        git("commit", "--allow-empty", "-m", branch)

    git("init")
    commit("base", {"setup.py": setup_py(), "core.c": INIT, "old.c": "#include <bits/old.h>\n"})
    return commit


def subjects(report):
    return sorted(finding["subject"] for finding in report["findings"])


def test_only_what_the_branch_changed_is_reported(commit, cli_report, tmp_path):
    commit("trunk", {"old.c": ""})
    commit("topic", {"é &.c": "#include <bits/committed.h>\n"}, start="base")
    write_files(tmp_path, {"new.c": "#include <bits/new.h>\n", "core.c": "#include <unistd.h>\n" + INIT})
    report = cli_report("scan", "--changed-since", "trunk")
    assert subjects(report) == ["bits/committed.h", "bits/new.h", "unistd.h"]
    assert report["target"] == "3 source files changed since trunk"


def test_a_change_to_either_side_of_an_init_function(commit, cli_report):
    commit("one", {"setup.py": setup_py(name="renamed")})
    assert subjects(cli_report("scan", "--changed-since", "base")) == ["renamed"]
    commit("two", {"core.c": INIT.replace("core", "other")}, start="base")
    assert subjects(cli_report("scan", "--changed-since", "base")) == ["pkg.core"]


def test_an_old_file_that_the_branch_adds_to_the_build(commit, cli_report):
    commit("topic", {"setup.py": setup_py(sources=["core.c", "old.c"])})
    assert subjects(cli_report("scan", "--changed-since", "base")) == ["bits/old.h"]


@pytest.mark.parametrize("ref", ["nowhere", "--output=made", "base; echo > made", "base & echo > made", ""])
def test_a_ref_stays_text(commit, cli, tmp_path, ref):
    status, _, stderr = cli("scan", f"--changed-since={ref}")
    assert (status, f"'{ref}'" in stderr, (tmp_path / "made").exists()) == (2, True, False)


def test_outside_a_repository(cli, tmp_path, monkeypatch):
    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(tmp_path.parent))
    status, _, stderr = cli("scan", tmp_path, "--changed-since", "main")
    assert (status, "git cannot list the changes" in stderr) == (2, True)


def test_no_hook_or_filter_runs_and_nothing_is_written(commit, cli_report, tmp_path):
    hook = "#!/bin/sh\ntouch ran\n"
    write_files(tmp_path, {".git/hooks/post-index-change": hook, ".git/info/attributes": "* filter=x diff=x"})
    (tmp_path / ".git/hooks/post-index-change").chmod(0o755)
    for key in ("filter.x.clean", "diff.x.textconv", "diff.external", "core.fsmonitor"):
        subprocess.run(["git", "config", key, "touch ran; cat"], check=True)
    write_files(tmp_path, {"old.c": "#include <bits/old.h>\r\n", "core.c": "#include <unistd.h>\n" + INIT})
    before = {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*")}
    assert subjects(cli_report("scan", "--changed-since", "base")) == ["unistd.h"]
    assert {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*")} == before


def test_a_folder_below_the_top_of_the_repository(commit, cli_report, tmp_path):
    commit("base", {"sub/setup.py": "", "sub/same.c": "#include <bits/same.h>\n", "sub/edited.c": ""})
    write_files(tmp_path, {"sub/edited.c": "#include <bits/edited.h>\n"})
    assert subjects(cli_report("scan", "sub", "--changed-since", "base")) == ["bits/edited.h"]
