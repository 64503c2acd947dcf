"""Broken machines that a change of environment alone can fix. Each lays itself out on any kind of `Installs`."""

from typing import Any, NamedTuple


class Case(NamedTuple):
    lay_out: Any
    rule: str
    severity: str
    requirements: dict

    @property
    def flags(self):
        pairs = ((f"--{name.replace('_', '-')}", value) for name, value in self.requirements.items())
        return [word for flag, value in pairs for word in ([flag] if value is True else [flag, value])]


FIXABLE = {}


def mendable(rule, severity="error", **requirements):
    return lambda lay_out: FIXABLE.update({lay_out.__name__: Case(lay_out, rule, severity, requirements)})


@mendable("vcvars-not-active")
def use_sdk_set_to_zero_in_a_plain_shell(m):
    m.visual_studio("2022", "14.44.35207")
    m.set(DISTUTILS_USE_SDK="0")


@mendable("vcvars-not-active", backend="ninja")
def ninja_with_only_the_compilers_folder_on_path(m):
    m.on_path(m.compiler(m.visual_studio("2019", "14.29.30133"), "14.29.30133").removesuffix("\\cl.exe"))
    m.tool("cmake", "cmake version 3.31.2")
    m.tool("ninja")


@mendable("arch-mismatch")
def x86_prompt_with_64_bit_python(m):
    m.activate(m.visual_studio("2022", "14.44.35207"), "x86")


@mendable("distutils-use-sdk")
def prompt_of_an_older_visual_studio_without_use_sdk(m):
    m.visual_studio("2022", "14.44.35207")
    m.activate(m.visual_studio("2019", "14.29.30133"))


@mendable("toolset-missing")
def stale_toolset_variable(m):
    m.visual_studio("2022", "14.44.35207")
    m.set(VCToolsVersion="14.38.33130")


@mendable("toolset-version-mismatch", toolset_versions="==14.39")
def default_toolset_outside_the_projects_range(m):
    m.visual_studio("2022", "14.44.35207", "14.39.33519")


@mendable("msvc-missing")
def install_that_waits_for_a_restart(m):
    m.visual_studio("2022", "14.44.35207", complete=False)


@mendable("wrong-linker")
def gits_link_ahead_of_the_linker(m):
    m.activate(m.visual_studio("2022", "14.44.35207"))
    m.set(DISTUTILS_USE_SDK="1")
    m.touch("C:\\Tools\\Git\\usr\\bin", "link.exe")
    m.on_path("C:\\Tools\\Git\\usr\\bin")


@mendable("command-line-too-long")
def path_too_long_for_vcvarsall(m):
    m.visual_studio("2022", "14.44.35207")
    m.on_path(*(f"C:\\Tools\\a-rather-long-folder-name-that-an-installer-added\\{n:03}" for n in range(128)))


@mendable("cmake-generator")
def generator_of_a_visual_studio_that_is_gone(m):
    m.visual_studio("2022", "14.44.35207")
    m.set(CMAKE_GENERATOR="Visual Studio 16 2019", CMAKE_GENERATOR_TOOLSET="v142")


@mendable("cuda-msvc-unsupported", cuda=True)
def default_toolset_too_new_for_cuda(m):
    m.visual_studio("2022", "14.44.35207", "14.39.33519")
    m.cuda("11.8")


@mendable("stl-cuda-mismatch", cuda=True)
def default_cuda_too_old_for_the_headers(m):
    m.visual_studio("18", "14.52.36615")
    m.cuda("14.0")
    m.cuda("13.2")


@mendable("stl-compiler-mismatch", cuda=True)
def old_host_compiler_meets_new_headers(m):
    root = m.visual_studio("2017", "14.16.27023", "14.11.25503", edition="Enterprise")
    m.cuda("9.0", integrate=root)
    m.activate(root)
    m.set(DISTUTILS_USE_SDK="1", CMAKE_GENERATOR="Visual Studio 15 2017 Win64")
    m.set(CUDAHOSTCXX=m.compiler(root, "14.11.25503"))


@mendable("cudahostcxx-invalid", cuda=True)
def host_compiler_that_does_not_exist(m):
    m.activate(m.visual_studio("2022", "14.44.35207"))
    m.cuda("12.8")
    m.set(CMAKE_GENERATOR="Ninja", CUDAHOSTCXX="%VS140COMNTOOLS%..\\..\\VC\\bin\\amd64\\cl.exe")


@mendable("cuda-vs-integration-missing", cuda=True)
def visual_studio_generator_without_cudas_files(m):
    m.visual_studio("2022", "14.44.35207")
    m.cuda("12.8")
    m.set(CMAKE_GENERATOR="Visual Studio 17 2022")


@mendable("cuda-version-mismatch", "warning", cuda=True)
def cuda_path_and_nvcc_disagree(m):
    m.visual_studio("2022", "14.39.33519")
    old = m.cuda("11.8")
    m.cuda("12.4")
    m.set(CUDA_PATH=old)


@mendable("cudnn-dll-missing", "warning", cudnn=True)
def cudnn_installed_where_nothing_looks(m):
    m.visual_studio("2022", "14.44.35207")
    m.cuda("12.8")
    m.cudnn("C:\\Program Files\\NVIDIA\\CUDNN\\v9.8", "11.8")
    m.cudnn("C:\\Program Files\\NVIDIA\\CUDNN\\v9.8", "12.8")
