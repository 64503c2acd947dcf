import json
import subprocess
import sys

import pytest

from tests.analysis.sources.projects import INIT, UNISTD
from tests.lab.packages import write_files
from tests.lab.setup import NATIVE, windows_site

SETUP = "from setuptools import Extension, setup\n{}\nsetup(name='pkg', ext_modules=[{}])\n"
ABOUT_SOURCES = ("posix-header", "pyinit-missing", "gcc-flag")


def setup_py(folder, *arguments):
    return subprocess.run([sys.executable, "setup.py", *arguments], cwd=folder, capture_output=True, text=True)


def source_findings(done):
    assert done.stdout.startswith("{"), done.stdout + done.stderr
    findings = json.loads(done.stdout)["findings"]
    return [(each["severity"], each["subject"]) for each in findings if each["rule"] in ABOUT_SOURCES]


@pytest.fixture
def check(tmp_path):
    def check(extension, *flags, before="", files=()):
        write_files(tmp_path, {"setup.py": SETUP.format(before, extension), "core.c": INIT} | dict(files))
        return setup_py(tmp_path, "-q", "buildcheck", "--output-format", "json", *flags)

    return check


def test_it_is_registered_and_light(tmp_path):
    listing = "import sys\nprint([name for name in sys.modules if name.startswith('buildcheck.project')])"
    write_files(tmp_path, {"setup.py": SETUP.format("", "") + listing})
    stdout = setup_py(tmp_path, "--help-commands").stdout
    assert ("will build with MSVC" in stdout, stdout.splitlines()[-1]) == (True, "[]")


def test_it_sees_what_reading_setup_py_cannot(check):
    done = check("Extension(*eval(\"'pkg.other', ['core.c']\"), libraries=['m'])", files={"core.c": UNISTD + INIT})
    assert source_findings(done) == [("error", "unistd.h"), ("error", "pkg.other"), ("error", "m")]
    assert done.returncode == 1


@pytest.mark.skipif(NATIVE, reason="the status also depends on this machine's toolchain")
def test_a_sound_project_passes(check):
    assert check("Extension('core', ['core.c'])").returncode == 0


def test_options_that_setup_py_chose_for_this_system_are_not_held_against_windows(check):
    before = "import sys\nargs = [] if sys.platform == 'win32' else ['-Wextra']"
    done = check("Extension('other', ['core.c'], extra_compile_args=args)", before=before)
    assert source_findings(done) == [("error", "other")]


def test_flags_and_the_projects_settings_apply(check):
    files = {"pyproject.toml": '[tool.buildcheck]\nignore = ["gcc-flag:m"]\n'}
    assert source_findings(check("Extension('a', ['core.c'], libraries=['m'])", files=files)) == [("error", "a")]
    assert source_findings(check("Extension('a', ['core.c'])", "--ignore", "gcc-flag, pyinit-missing")) == []


def test_a_mistake_is_one_line(check):
    done = check("", "--ignore", "nonsense")
    assert (done.returncode, done.stderr.startswith("buildcheck: error: there is no rule")) == (2, True)


def test_on_windows_the_preflight_runs_and_the_real_objects_count(windows, tmp_path):
    before = "from buildcheck.cli.setuptools_command import BuildcheckCommand\nimport sys"
    extension = "Extension('core', ['core.c'], extra_compile_args=eval(\"['-Wextra'] * (sys.platform == 'win32')\"))"
    script = SETUP.format(before, extension).replace("name=", "cmdclass={'buildcheck': BuildcheckCommand}, name=")
    write_files(tmp_path, {"setup.py": script, "core.c": INIT})
    environment = windows.product_environment(*[] if NATIVE else [windows_site("setuptools")])
    done = windows.run(
        windows.python, "setup.py", "-q", "buildcheck", "--output-format=json", env=environment, cwd=tmp_path
    )
    assert (done.returncode, source_findings(done)) == (1, [("error", "-Wextra")])
    assert "a setuptools build" in json.loads(done.stdout)["target"]
