"""What pip and Visual Studio's scripts do, where a simpler assumption would be wrong."""

import subprocess

from buildcheck.analysis.toolchain.activation import activate
from buildcheck.project.requirements import BuildRequirements
from tests.lab import machines, setup
from tests.lab.stand_ins import InMemory


def test_pinned_wheels_are_fetched_for_python_3_12_whichever_runs_the_tests(monkeypatch, tmp_path):
    """numpy 2.2.6, scipy 1.15.3 and torch 2.7.1 have no wheel for 3.14."""
    commands = []

    def pip(argv, **options):
        commands.append(argv)
        (tmp_path / "wheels/numpy==2.2.6").mkdir(parents=True)
        (tmp_path / "wheels/numpy==2.2.6/numpy.whl").touch()
        return subprocess.CompletedProcess(argv, 0)

    monkeypatch.setattr(setup, "CACHE", tmp_path)
    monkeypatch.setattr(subprocess, "run", pip)
    setup.windows_wheel("numpy==2.2.6")
    (argv,) = commands
    assert argv[argv.index("--python-version") + 1] == "3.12"


def test_activate_lets_vsdevcmd_run_vswhere_from_its_own_folder():
    m = InMemory()
    machines.github_runner(m)
    m.set(NoDefaultCurrentDirectoryInExePath="1")
    ((path, script),) = m.scripts.items()

    def asking_vswhere(arguments, variables):
        status, said, changes = script(arguments, variables)
        version = "17.0" if "NoDefaultCurrentDirectoryInExePath" in variables else "18.9.1"
        return status, said, changes | {"VSCMD_VER": version}

    m.scripts[path] = asking_vswhere
    variables = activate(m.machine, m.python, BuildRequirements()).variables
    assert variables["VSCMD_VER"] == "18.9.1"
    assert "nodefaultcurrentdirectoryinexepath" not in map(str.lower, variables)
