"""The toolchain is judged for the build that the project's files describe."""

import pytest

from buildcheck.project.requirements import BuildRequirements
from tests.analysis.toolchain.reports import assert_healthy, commands, only, section, verdicts
from tests.lab.installers import carry_out
from tests.lab.stand_ins import solved_environment

NEW, OLD = "14.44.35207", "14.39.33519"
MATURIN = {"pyproject.toml": "[build-system]\nbuild-backend = 'maturin'\n", "Cargo.toml": "[package]\nname = 'a'\n"}
SCIKIT_BUILD_CORE = "[build-system]\nrequires = ['scikit-build-core']\nbuild-backend = 'scikit_build_core.build'\n"
# As a large library's was in 2019: CMake under setup.py, the FindCUDA module, and a switch for debug builds.
SETUP_WITH_SWITCHES = """
import os, subprocess
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

DEBUG = os.getenv("DEBUG", "").upper() in ("ON", "1", "YES", "TRUE", "Y")

class Build(build_ext):
    def run(self):
        subprocess.check_call(["cmake", ".", "-DCMAKE_BUILD_TYPE=" + ("Debug" if DEBUG else "Release")])

setup(ext_modules=[Extension("lib._C", [])], cmdclass={"build_ext": Build})
"""


@pytest.fixture
def rust(m):
    m.project_files(MATURIN)
    m.tool("cargo", "cargo 1.90.0\n")
    m.tool("rustc", "rustc 1.90.0\n")
    return m


def test_rust_finds_msvc_whatever_the_prompt_targets(rust):
    root = rust.visual_studio("2022", NEW)
    rust.set(DISTUTILS_USE_SDK="1")
    assert_healthy(rust.report())
    rust.activate(root, "x86")
    assert_healthy(rust.report())


def test_rust_still_needs_the_linker_and_the_sdk_but_not_pythons_headers(rust):
    rust.remove("C:\\Python312\\include")
    only(rust.report(), "error", "msvc-missing")
    rust.visual_studio("2022", NEW, sdk=False)
    carry_out(rust, only(rust.report(), "error", "windows-sdk-missing").fixes[0])
    assert_healthy(rust.report())


def test_rust_takes_gits_link_only_in_a_developer_prompt(rust):
    root = rust.visual_studio("2022", NEW)
    rust.touch("C:\\Git\\usr\\bin", "link.exe")
    rust.on_path("C:\\Git\\usr\\bin")
    assert_healthy(rust.report())
    rust.activate(root)
    rust.on_path("C:\\Git\\usr\\bin")
    only(rust.report(), "error", "wrong-linker")


def test_pure_python_needs_no_compiler_unless_one_is_asked_for(m):
    m.project_files({"pyproject.toml": "[build-system]\nbuild-backend = 'flit_core.buildapi'\n"})
    assert_healthy(m.report())
    only(m.report(backend="setuptools"), "error", "msvc-missing")


def test_an_unknown_backend_is_not_checked(m):
    m.project_files({"pyproject.toml": "[build-system]\nbuild-backend = 'quill.backend'\n"})
    report = m.report()
    assert (verdicts(report), report.exit_status()) == ([], 2)


def test_an_optional_extension_makes_a_missing_compiler_a_warning(m):
    script = "from setuptools import Extension, setup\nsetup(ext_modules=[Extension('a', ['a.c'], optional=True)])"
    m.project_files({"setup.py": script, "a.c": ""})
    only(m.report(), "warning", "msvc-missing")


def test_cuda_is_not_mentioned_until_the_projects_switch_is_on(m):
    m.cuda("11.8", integrate=m.visual_studio("2022", NEW))
    lists = 'project(a CXX)\noption(A_CUDA "" OFF)\nif(A_CUDA)\nenable_language(CUDA)\nendif()\n'
    m.project_files({"pyproject.toml": SCIKIT_BUILD_CORE, "CMakeLists.txt": lists, "a.cu": ""})
    report = m.report()
    assert_healthy(report)
    assert not any("CUDA" in each.title for each in report.sections if not each.verbose_only)
    m.set(CMAKE_ARGS="-DA_CUDA=on")
    assert "CMakeLists.txt:4" in only(m.report(), "error", "cuda-msvc-unsupported").notes[-1]


def test_the_plan_and_activation_obey_the_bounds_in_the_build_files(m):
    root = m.visual_studio("2022", NEW)
    m.cuda("12.8", integrate=root)
    m.cuda("12.4", integrate=root)
    lists = "project(a CXX)\nfind_package(CUDA 12.6 REQUIRED)\n"
    m.project_files({"pyproject.toml": SCIKIT_BUILD_CORE, "CMakeLists.txt": lists})
    finding = only(m.report(), "error", "cuda-version-mismatch")
    assert finding.evidence == ("CMakeLists.txt:2 asks for >=12.6",) and "v12.8" in commands(finding)
    assert solved_environment(m.machine, m.python, BuildRequirements())["CUDA_PATH"].endswith("v12.8")


def test_a_debug_switch_and_an_old_host_compiler_are_both_found_with_no_flag(m):
    root = m.visual_studio("2017", "14.16.27023", "14.11.25503", edition="Enterprise")
    m.cuda("9.0", integrate=root)
    m.tool("cmake", "cmake version 3.13.2\n")
    m.use_python(origin="conda")
    m.activate(root)
    m.set(DISTUTILS_USE_SDK="1", CMAKE_GENERATOR="Visual Studio 15 2017 Win64", DEBUG="1")
    m.set(CUDAHOSTCXX=m.compiler(root, "14.11.25503"))
    m.project_files({"setup.py": SETUP_WITH_SWITCHES, "CMakeLists.txt": "project(a CXX)\nfind_package(CUDA)\n"})
    report = m.report()
    assert verdicts(report) == [("error", "debug-python-missing"), ("error", "stl-compiler-mismatch")]
    assert "no python312_d.lib" in section(report, "Debug")
    m.apply([step for each in report.findings for step in each.fixes[0].steps if not hasattr(step, "text")])
    assert_healthy(m.report())
