import pytest

from buildcheck.project.requirements import BuildRequirements
from tests.analysis.toolchain.reports import assert_healthy, commands, only, section, verdicts
from tests.lab.stand_ins import solved_environment

NEW, OLD = "14.44.35207", "14.39.33519"
SCIKIT_BUILD = "[build-system]\nrequires = ['scikit-build-core']\nbuild-backend = 'scikit_build_core.build'\n"
NATIVE_CUDA = "project(demo LANGUAGES CXX CUDA)\n"
FIND_CUDA = "project(demo CXX)\nfind_package(CUDA 11 REQUIRED)\n"


@pytest.fixture
def both(m):
    """A machine with two toolsets, CMake and Ninja."""
    m.root = m.visual_studio("2022", NEW, OLD)
    m.tool("cmake", "cmake version 3.31.2\n")
    m.tool("ninja")
    return m


@pytest.mark.parametrize(
    ("files", "backend", "cuda"),
    [
        ({}, "setuptools (assumed", ""),
        ({"setup.py": "setup()  # no CUDAExtension( or cmake here", "docs/sample.cu": ""}, "pure Python", ""),
        ({"pyproject.toml": "not = [toml"}, "setuptools (from", ""),
        ({"pyproject.toml": "\ufeff" + SCIKIT_BUILD, "CMakeLists.txt": NATIVE_CUDA}, "CMake with Visual", "required"),
        ({"pyproject.toml": SCIKIT_BUILD + "[tool.scikit-build]\ncmake.args = ['-GNinja']"}, "CMake with Ninja", ""),
        ({"pyproject.toml": "[build-system]\nbuild-backend = 'mesonpy'"}, "Meson", ""),
        ({"meson.build": "project('a', 'cpp', 'cuda')"}, "Meson", "required"),
        ({"setup.py": "from skbuild import setup", "CMakeLists.txt": FIND_CUDA}, "CMake, run by", "required"),
        (
            {"CMakeLists.txt": "if(GPU_FOUND)\nenable_language(CUDA)\nendif()", "a.cu": ""},
            "CMake with Visual",
            "optional",
        ),
        ({"CMakeLists.txt": 'project(CUDA DESCRIPTION "No CUDA here" LANGUAGES C)'}, "CMake with Visual", ""),
    ],
)
def test_the_project_tells_the_backend_and_its_use_of_cuda(both, files, backend, cuda):
    both.project_files(files)
    assert section(both.report(), "Backend").startswith(backend)
    assert both.facts().project.cuda == cuda


@pytest.mark.parametrize(
    ("generator", "cmake_lists", "expected"),
    [
        (None, None, "warning"),
        ("Ninja", NATIVE_CUDA, "error"),
        ("Visual Studio 17 2022", NATIVE_CUDA, "warning"),
        ("Visual Studio 17 2022", FIND_CUDA, "error"),
        ("Visual Studio 17 2022", None, "warning"),
    ],
    ids=["setuptools", "ninja", "msbuild", "msbuild-with-FindCUDA", "msbuild-with-no-project"],
)
def test_cudahostcxx_is_an_error_only_for_a_build_that_reads_it(both, generator, cmake_lists, expected):
    both.cuda("12.8", integrate=both.root)
    both.activate(both.root)
    both.project_files({"CMakeLists.txt": cmake_lists} if cmake_lists else {})
    both.set(DISTUTILS_USE_SDK="1", CMAKE_GENERATOR=generator or "", CUDAHOSTCXX=both.compiler(both.root, OLD))
    only(both.report(cuda=True), expected, "stl-compiler-mismatch")


def test_cudahostcxx_cannot_save_a_setuptools_build(both):
    both.cuda("11.8")
    both.set(CUDAHOSTCXX=both.compiler(both.root, OLD))
    assert "does not read CUDAHOSTCXX" in only(both.report(cuda=True), "error", "cuda-msvc-unsupported").notes[0]


@pytest.mark.parametrize("spelling", ["{}", '"{}"', "cl", "cl.exe"])
def test_cudahostcxx_may_name_the_prompts_own_compiler(both, spelling):
    both.cuda("12.8")
    both.activate(both.root)
    both.set(CUDAHOSTCXX=spelling.format(both.compiler(both.root, NEW).replace("\\", "/").upper()))
    assert_healthy(both.report(cuda=True, backend="ninja"))


def test_ccbin_among_other_flags_is_read_and_the_others_are_kept(both):
    both.cuda("12.8")
    both.set(NVCC_PREPEND_FLAGS=f'-ccbin "{both.compiler(both.root, OLD)}" -lineinfo')
    assert not only(both.report(cuda=True), "error", "stl-compiler-mismatch").fixes[0].steps
    assert (
        solved_environment(both.machine, both.python, BuildRequirements(cuda=True))["NVCC_PREPEND_FLAGS"] == "-lineinfo"
    )


def test_the_visual_studio_generator_is_given_the_toolset(both):
    both.cuda("11.8", integrate=both.root)
    finding = only(both.report(cuda=True, backend="cmake"), "error", "cuda-msvc-unsupported")
    assert f"CMAKE_GENERATOR_TOOLSET=v143,version={OLD}" in commands(finding)
    both.set(CMAKE_GENERATOR="Visual Studio 17 2022", CMAKE_GENERATOR_TOOLSET="v143,version=14.39")
    assert_healthy(both.report(cuda=True))


def test_the_visual_studio_generator_takes_the_newest_integration(both):
    both.cuda("13.0", integrate=both.root)
    both.cuda("12.8", integrate=both.root)
    finding = only(both.report(cuda=True, backend="cmake"), "warning", "cuda-version-mismatch")
    assert "would use CUDA 13.0" in finding.message


def test_an_absent_platform_toolset(both):
    both.set(CMAKE_GENERATOR="Visual Studio 17 2022", CMAKE_GENERATOR_TOOLSET="v142")
    assert "VC.14.29.16.11" in commands(only(both.report(), "error", "toolset-missing"), 1)


def test_a_32_bit_platform(both):
    both.set(CMAKE_GENERATOR="Visual Studio 17 2022", CMAKE_GENERATOR_PLATFORM="Win32")
    assert commands(only(both.report(), "error", "arch-mismatch")).endswith('set "CMAKE_GENERATOR_PLATFORM=x64"')


def test_ninja_refuses_a_platform(both):
    both.activate(both.root)
    both.set(CMAKE_GENERATOR="Ninja", CMAKE_GENERATOR_PLATFORM="x64")
    both.apply(only(both.report(), "error", "cmake-generator").fixes[0].steps)
    assert_healthy(both.report())


@pytest.mark.parametrize("generator", ["", "Visual Studio 18 2026"])
def test_a_cmake_too_old_for_the_only_visual_studio(m, generator):
    m.visual_studio("18", "14.51.36231")
    m.tool("cmake", "cmake version 3.31.2\n")
    m.set(CMAKE_GENERATOR=generator)
    assert "cmake>=4.2" in commands(only(m.report(backend="cmake"), "error", "cmake-generator"), -1)
    m.tool("ninja")
    m.apply(only(m.report(backend="cmake"), "error", "cmake-generator").fixes[0].steps)
    assert_healthy(m.report(backend="cmake"))


def test_an_old_cmake_on_path_does_not_matter_if_pip_fetches_one(m):
    m.visual_studio("18", "14.51.36231")
    m.tool("cmake", "cmake version 3.20.0\n")
    m.project_files({"pyproject.toml": SCIKIT_BUILD.replace("']", "', 'cmake>=4.2']"), "CMakeLists.txt": ""})
    assert_healthy(m.report())


def test_ninja_in_a_plain_shell_with_gcc_on_path_is_an_error_only_for_cuda(both):
    both.tool("gcc")
    both.cuda("12.8")
    assert "gcc.exe" in only(both.report(backend="ninja"), "warning", "vcvars-not-active").notes[0]
    only(both.report(backend="ninja", cuda=True), "error", "vcvars-not-active")


def test_gits_link_does_not_trouble_cmake(both):
    both.activate(both.root)
    both.touch("C:\\Git\\usr\\bin", "link.exe")
    both.on_path("C:\\Git\\usr\\bin")
    assert_healthy(both.report(backend="ninja"))
    only(both.report(backend="meson"), "error", "wrong-linker")


class TestCache:
    @pytest.fixture
    def configured(self, both):
        nvcc = both.cuda("12.8") + "\\bin\\nvcc.exe"
        both.activate(both.root)
        entries = f"CMAKE_CXX_COMPILER:FILEPATH={both.compiler(both.root, NEW)}\nCMAKE_CUDA_COMPILER:FILEPATH={nvcc}\n"
        cache = "# This is the CMakeCache file.\nCMAKE_GENERATOR:INTERNAL=Ninja\n" + entries.replace("\\", "/")
        both.project_files({"CMakeLists.txt": NATIVE_CUDA, "build/CMakeCache.txt": cache})
        return both

    def test_it_tells_the_generator(self, configured):
        report = configured.report()
        assert_healthy(report)
        assert section(report, "Backend").startswith("CMake with Ninja")

    def test_the_cached_host_compiler_outlives_the_variable(self, configured):
        old = configured.compiler(configured.root, OLD).replace("\\", "/")
        record = f'set(CMAKE_CUDA_HOST_COMPILER "{old}")\n'
        configured.project_files({"build/CMakeFiles/3.31.2/CMakeCUDACompiler.cmake": record})
        finding = only(configured.report(), "error", "stl-compiler-mismatch")
        assert "ren C:\\project\\build\\CMakeCache.txt" in commands(finding)
        configured.apply(finding.fixes[0].steps)
        assert_healthy(configured.report(backend="ninja"))

    def test_a_variable_that_is_set_later_does_not_count(self, configured):
        configured.set(CUDAHOSTCXX=configured.compiler(configured.root, OLD))
        only(configured.report(), "warning", "cmake-cache-stale")

    def test_a_compiler_that_an_update_removed(self, configured):
        configured.remove(f"{configured.root}\\VC\\Tools\\MSVC\\{NEW}")
        assert verdicts(configured.report()) == [("error", "cmake-cache-stale")]


def test_meson_takes_a_stray_gcc_unless_it_is_told_otherwise(both):
    both.tool("gcc")
    both.project_files({"pyproject.toml": "[build-system]\nbuild-backend = 'mesonpy'\n", "meson.build": ""})
    only(both.report(), "warning", "vcvars-not-active")
    arguments = "tool.meson-python.args.setup = ['--vsenv']"
    both.project_files({"pyproject.toml": "build-system.build-backend = 'mesonpy'\n" + arguments})
    assert_healthy(both.report())


def test_the_files_of_an_uninstalled_cuda_mislead_the_visual_studio_generator(both):
    both.remove(both.cuda("13.0", integrate=both.root))
    both.cuda("12.8", integrate=both.root)
    both.apply(only(both.report(cuda=True, backend="cmake"), "error", "cuda-vs-integration-missing").fixes[0].steps)
    assert_healthy(both.report(cuda=True))


def test_an_environment_inside_the_project_is_not_the_projects(both):
    both.project_files({"setup.py": "", "env/conda-meta/history": "", "env/Library/include/a.cu": ""})
    assert both.facts().project.source_count == 0
