"""Rebuild public reports of failed imports from published wheels, under Wine, and score buildcheck's answer to each.

Usage: python -m benchmarks.import_reports [-v] [--list FILE] [NAME...]. It needs what the Windows tests need, and uv.

right: the first finding is an error that names the cause, and its first fix is one that works.
partly: an error names the cause, but it is not first, or its first fix is of no use.
wrong: no error names the cause. silent: there is no error.
A case that cannot be built, or does not fail, is left out.
"""

from __future__ import annotations

import argparse
import json
import os
import shutil
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from tests.lab.setup import NATIVE, tomllib, windows_python
from tests.lab.windows import Windows

Case = dict[str, Any]


def build(windows: Windows, case: Case, lab: Path) -> str:
    """Make the case's virtual environment and script, and return its python.exe."""
    version = case.get("python", "3.12")
    base, venv = windows_python(version).parent, lab / "env"
    shutil.rmtree(lab, ignore_errors=True)
    (venv / "Scripts").mkdir(parents=True)
    (venv / "Lib/site-packages").mkdir(parents=True)
    launchers = (base / "Lib/venv/scripts/nt" / name for name in ("python.exe", "venvlauncher.exe"))
    shutil.copy(next(filter(Path.exists, launchers)), venv / "Scripts/python.exe")
    (venv / "pyvenv.cfg").write_text(f"home = {windows.path(base)}\nversion = {version}.0\n")
    for line in case["install"]:
        words = [word.format(lab=lab) for word in line.split()]
        defaults = {"--target": venv / "Lib/site-packages", "--python-version": version, "--python-platform": "windows"}
        words += [f"{option}={value}" for option, value in defaults.items() if option not in words]
        uv = [sys.executable, "-m", "uv", "pip", "install", "-q", "--only-binary=:all:", "--link-mode=copy"]
        subprocess.run([*uv, *words], check=True)
    for installer in lab.rglob("*.dist-info/INSTALLER"):
        installer.write_text("pip\n")  # As in the reports.
    (lab / "app.py").write_text(case.get("script", case["command"]))
    return str(windows.path(venv / "Scripts/python.exe"))


@contextmanager
def without(windows: Windows, dlls: list[str]) -> Iterator[None]:
    """Wine has runtimes built in that a clean Windows lacks."""
    files = [windows.drive_c / f"windows/system32/{name}.dll" for name in dlls]
    for file in files:
        file.rename(file.with_suffix(".off"))
    try:
        yield
    finally:
        for file in files:
            file.with_suffix(".off").rename(file)


def grade(case: Case, findings: list[dict[str, Any]]) -> str:
    errors = [each for each in findings if each["severity"] == "error"]
    for finding in errors:
        told = json.dumps([finding[key] for key in ("message", "evidence", "notes")]).lower()
        if finding["rule"] in case["rules"] and all(word.lower() in told for word in case["cause"]):
            first_fix = json.dumps(finding["fixes"][:1]).lower()
            is_right = finding is errors[0] and any(word.lower() in first_fix for word in case["fix"])
            return "right" if is_right else "partly"
    return "wrong" if errors else "silent"


def run_case(windows: Windows, case: Case, *, verbose: bool) -> str:
    lab = windows.drive_c / "lab"
    try:
        python = build(windows, case, lab)
    except subprocess.CalledProcessError:
        return "left out"
    variables = {name: value.format(lab=windows.path(lab)) for name, value in case.get("variables", {}).items()}
    command, *words = case["command"].split()
    with without(windows, case.get("absent_dlls", [])):
        if windows.run(python, "app.py", env=variables, cwd=lab).returncode == 0:
            return "left out"
        report = windows.report(command, "--python", python, "--shell", "cmd", *words, env=variables, cwd=lab)
    for finding in report["findings"] if verbose else ():
        print(f"  {finding['severity']}[{finding['rule']}]: {finding['message']}")
        fixes = (f"fix: {fix['summary']} {fix['commands']}" for fix in finding["fixes"])
        print(*(f"    {line}" for line in (*finding["evidence"], *finding["notes"], *fixes)), sep="\n")
    return grade(case, report["findings"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("names", nargs="*")
    parser.add_argument("--list", type=Path, default=Path(__file__).with_suffix(".toml"))
    parser.add_argument("-v", "--verbose", action="store_true", help="show the findings")
    options = parser.parse_args()
    if NATIVE:
        sys.exit("This changes drive C:, so it runs under Wine only.")
    os.environ.setdefault("PYTEST_XDIST_WORKER", "reports")  # A drive C: of its own.
    cases = tomllib.loads(options.list.read_text(encoding="utf-8"))
    windows, grades = Windows(), Counter[str]()
    try:
        for name in options.names or cases:
            grades[result := run_case(windows, cases[name], verbose=options.verbose)] += 1
            print(f"{result:9}{name}", flush=True)
    finally:
        windows.close()
    print(", ".join(f"{count} {result}" for result, count in grades.most_common()))


if __name__ == "__main__":
    main()
