"""Run a CI recipe under Wine, step by step, as actions/runner does: each step has its own shell, and its own PATH."""

import io
import shlex
import subprocess
import zipfile
from importlib.resources import files

import yaml

from tests.lab.setup import PROJECT
from tests.lab.shells import powershell

_TEMP = "C:\\Tools\\temp"
_ACTION = yaml.safe_load((PROJECT / "action.yml").read_text())


def install_program(m, path, code):
    """An .exe such as pip makes for an entry point."""
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as opened:
        opened.writestr("__main__.py", code)
    launcher = (files("pip._vendor.distlib") / "t64.exe").read_bytes()
    m.write(path)
    m.host_path(path).write_bytes(launcher + f'#!"{m.wine.path(m.wine.python)}"\r\n'.encode() + archive.getvalue())


def install_buildcheck(m, folder):
    install_program(m, f"{folder}\\buildcheck.exe", "from buildcheck.cli.main import main; raise SystemExit(main())")


class Job:
    """`m` is an `UnderWine`. The packages in `site` are found ahead of Python's own."""

    def __init__(self, m, site):
        self.m, self._site = m, site
        self.folder = m.host_path(m.project)
        files = {name: f"{_TEMP}\\{name}" for name in ("GITHUB_ENV", "GITHUB_PATH", "GITHUB_STEP_SUMMARY")}
        m.set(RUNNER_TEMP=_TEMP, GITHUB_WORKSPACE=m.project, **files)
        install_buildcheck(m, f"{_TEMP}\\buildcheck\\Scripts")

    def run(self, steps):
        """The outcome of each step that runs a program."""
        outcomes = []
        for step in steps:
            has_failed = any(done.returncode for done in outcomes)
            if has_failed == (step.get("if") == "failure()") and (done := self._step(step)):
                outcomes.append(done)
        return outcomes

    def _step(self, step):
        action = step.get("uses") or step.get("task") or ""
        if action.startswith(("actions/setup-python", "UsePythonVersion")):
            self.m.on_path(self.m.wine.path(self.m.wine.python.parent))
        elif action.endswith("buildcheck"):
            return self._action(step.get("with", {}))
        elif "run" in step:
            return self._powershell(step["run"])
        elif "script" in step:
            return self.cmd(step["script"])
        return None

    def _variables(self):
        return self.m.wine.product_environment(self._site) | self.m._environment()

    def cmd(self, script):
        self.m.write(f"{_TEMP}\\step.cmd", f"@echo off\n{script}\n")
        return self.m.wine.run("cmd", "/d", "/c", f"call {_TEMP}\\step.cmd", env=self._variables(), cwd=self.folder)

    def _action(self, given):
        inputs = {name: each["default"] for name, each in _ACTION["inputs"].items()} | given
        (step,) = _ACTION["runs"]["steps"]
        assert step["shell"] == "python"
        variables = {name: inputs[value.strip("${} ").removeprefix("inputs.")] for name, value in step["env"].items()}
        for name, text in (("step.py", step["run"]), ("GITHUB_ENV", ""), ("GITHUB_PATH", "")):
            self.m.write(f"{_TEMP}\\{name}", text)
        wine = self.m.wine
        done = wine.run(wine.python, f"{_TEMP}\\step.py", env=self._variables() | variables, cwd=self.folder)
        self.m.set(**dict(line.split("=", 1) for line in self.lines_of("GITHUB_ENV")))
        self.m.on_path(*reversed(self.lines_of("GITHUB_PATH")))
        return done

    def lines_of(self, name):
        return self.m.host_path(f"{_TEMP}\\{name}").read_text().splitlines()

    def _powershell(self, script):
        """PowerShell runs on this side, and its `python` is the Windows one, with the step's variables."""
        wine, temp = self.m.wine, self.m.host_path(_TEMP)
        python = shlex.join(wine.command_with_variables(wine.python, env=self._variables()))
        (temp / "python").write_text(f'#!/bin/sh\necho | exec {python} "$@"\n')
        (temp / "python").chmod(0o755)
        ending = r"if ((Test-Path -LiteralPath variable:\LASTEXITCODE)) { exit $LASTEXITCODE }"
        (temp / "step.ps1").write_text(f"$ErrorActionPreference = 'stop'\n{script}\n{ending}")
        program, variables = powershell()
        variables = variables | {"PATH": f"{temp}:/usr/bin:/bin", "HOME": str(temp)}
        argv = [program, "-command", f". '{temp / 'step.ps1'}'"]
        return subprocess.run(argv, env=variables, cwd=self.folder, capture_output=True, text=True, timeout=300)
