"""Ask git which files a branch has changed."""

from __future__ import annotations

import os

from buildcheck.core import paths
from buildcheck.core.errors import BuildcheckError
from buildcheck.machine.base import Machine
from buildcheck.machine.text import decode

_TIME_LIMIT = 120


def changed_files(machine: Machine, folder: str, ref: str) -> list[str]:
    """Those below `folder` that differ from where the branch left `ref`: committed, edited or new."""
    if not ref or ref.startswith("-"):
        raise BuildcheckError(f"--changed-since needs a branch, tag or commit, not '{ref}'")
    git = machine.which("git.exe" if machine.is_windows else "git")
    if git is None:
        raise BuildcheckError("--changed-since needs git, which is not on PATH")

    def ask(*arguments: str, may_say_no: bool = False) -> str:
        outcome = machine.run([git, "-c", "core.fsmonitor=false", *arguments], timeout=_TIME_LIMIT, cwd=folder)
        if outcome.status != 0 and not (may_say_no and outcome.status == 1):
            reason = outcome.failure or decode(outcome.stderr).strip().partition("\n")[0].removeprefix("fatal: ")
            raise BuildcheckError(f"git cannot list the changes in {folder}: {reason}")
        return os.fsdecode(outcome.stdout)

    commit = ask("rev-parse", "--verify", "--quiet", f"{ref}^{{commit}}", may_say_no=True).strip()
    if not commit.isalnum():
        raise BuildcheckError(f"git knows no commit '{ref}' in {folder}. In a shallow clone, fetch it first")
    # A shallow clone may not reach the common ancestor.
    base = ask("merge-base", commit, "HEAD", may_say_no=True).strip() or commit
    names = ask("diff", "--name-only", "--relative", "--no-renames", "--diff-filter=d", "-z", base, "--")
    names += ask("ls-files", "--others", "--exclude-standard", "-z")
    return [paths.join(folder, name) for name in names.split("\0") if name]
