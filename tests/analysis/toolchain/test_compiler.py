import pytest

from tests.analysis.toolchain.reports import assert_healthy, commands, only, section
from tests.lab.installs import KITS, SDK, X86

NEW, OLD = "14.44.35207", "14.39.33519"


def visual_studio_2015(m):
    root = X86 + "\\Microsoft Visual Studio 14.0"
    m.touch(root + "\\VC", "vcvarsall.bat", "include/vcruntime.h", "lib/amd64/msvcrt.lib")
    m.touch(root + "\\VC\\bin", "amd64/cl.exe", "amd64/link.exe", "x86_amd64/cl.exe", "x86_amd64/link.exe")
    m.machine.set_registry("HKLM\\SOFTWARE\\Wow6432Node\\Microsoft\\VisualStudio\\SxS\\VC7", {"14.0": root + "\\VC\\"})
    old_kit = X86 + "\\Windows Kits\\8.1"
    m.touch(old_kit, "Include/um/Windows.h", "Lib/winv6.3/um/x64/kernel32.lib", "bin/x64/rc.exe")
    m.touch(KITS, "Include/10.0.10240.0/ucrt/corecrt.h", "Lib/10.0.10240.0/ucrt/x64/ucrt.lib")

    def call(arguments, variables):
        return 0, "", {
            "PATH": f"{root}\\VC\\BIN\\{arguments[0].replace('x64', 'amd64')};{old_kit}\\bin\\x64;{variables['PATH']}",
            "INCLUDE": f"{root}\\VC\\INCLUDE;{KITS}\\Include\\10.0.10240.0\\ucrt;{old_kit}\\Include\\um",
            "LIB": f"{root}\\VC\\LIB\\amd64;{KITS}\\Lib\\10.0.10240.0\\ucrt\\x64;{old_kit}\\Lib\\winv6.3\\um\\x64",
        }  # fmt: skip

    m.scripts[f"{root}\\VC\\vcvarsall.bat".lower()] = call


@pytest.mark.parametrize("backend", ["setuptools", "meson"])
@pytest.mark.parametrize(
    ("year", "toolset"), [("2017", "14.16.27023"), ("2019", "14.29.30133"), ("2022", NEW), ("18", "14.52.36615")]
)
def test_every_release_works_from_a_plain_shell(m, year, toolset, backend):
    m.visual_studio(year, toolset, root="D:\\Développement & co\\VS")
    report = m.report(backend=backend)
    assert_healthy(report)
    assert f"{toolset} (used, through vcvarsall.bat)" in section(report, "MSVC")


def test_visual_studio_2015_is_found_through_the_registry(m):
    visual_studio_2015(m)
    report = m.report()
    assert_healthy(report)
    assert ("14.0 (used" in section(report, "MSVC"), section(report, "SDK")) == (True, "8.1")


def test_visual_studio_2015_serves_a_cuda_that_refuses_the_newer_one(m):
    visual_studio_2015(m)
    m.visual_studio("2022", NEW)
    m.cuda("9.0")
    m.apply(only(m.report(cuda=True), "error", "cuda-msvc-unsupported").fixes[0].steps)
    assert_healthy(m.report(cuda=True))


def test_a_compiler_outside_any_visual_studio_counts(m):
    m.sdk()
    m.toolset("D:\\portable", NEW)
    tools = f"D:\\portable\\VC\\Tools\\MSVC\\{NEW}"
    m.on_path(f"{tools}\\bin\\Hostx64\\x64", f"{KITS}\\bin\\{SDK}\\x64")
    m.set(INCLUDE=f"{tools}\\include;{KITS}\\Include\\{SDK}\\ucrt", CL=f'/I"{KITS}\\Include\\{SDK}\\um"')
    m.set(LIB=f"{tools}\\lib\\x64;{KITS}\\Lib\\{SDK}\\ucrt\\x64;{KITS}\\Lib\\{SDK}\\um\\x64")
    m.apply(only(m.report(), "error", "msvc-missing").fixes[0].steps)
    assert_healthy(m.report())


def test_each_install_that_is_passed_over_says_why(m):
    m.visual_studio("2019", "14.29.30133")
    m.visual_studio("2022", NEW)
    m.visual_studio("2022", OLD, edition="Preview", complete=False)
    m.visual_studio("18", edition="Community")
    report = m.report()
    assert_healthy(report)
    for reason in ("the backend takes the newest", "it is incomplete", "it has no C++ tools"):
        assert f"passed over: {reason}" in section(report, "MSVC")


@pytest.mark.parametrize("backend", ["setuptools", "cmake", "ninja", "meson"])
def test_with_nothing_installed_the_one_cause_is_the_compiler(m, backend):
    m.tool("cmake", "cmake version 4.2.0")
    m.tool("ninja")
    m.set(DISTUTILS_USE_SDK="1")
    assert "Workload.VCTools --includeRecommended" in commands(only(m.report(backend=backend), "error", "msvc-missing"))


def test_the_build_tools_to_install_suit_the_installed_cuda(m):
    m.cuda("11.8")
    assert "VC.14.39.17.9.x86.x64" in commands(only(m.report(cuda=True), "error", "msvc-missing"))


def test_an_install_without_cxx_gets_the_tools_added(m):
    root = m.visual_studio("2019", edition="Community", sdk=False)
    fix = commands(only(m.report(), "error", "msvc-missing"))
    assert f'modify --installPath "{root}"' in fix
    assert "VC.Tools.x86.x64" in fix and "Windows10SDK.19041" in fix


def test_the_tools_to_add_suit_the_installed_cuda(m):
    m.visual_studio("2022", edition="Community")
    m.cuda("12.1")
    assert "VC.14.39.17.9" in commands(only(m.report(cuda=True), "error", "msvc-missing"))


def test_an_install_that_has_lost_its_compiler_is_repaired(m):
    m.remove(m.visual_studio("2022", NEW) + f"\\VC\\Tools\\MSVC\\{NEW}\\bin")
    assert " repair " in commands(only(m.report(), "error", "msvc-missing"))


def test_an_arm64_python_needs_the_arm64_tools(m):
    root = m.visual_studio("2022", NEW)
    m.use_python(arch="arm64")
    assert "VC.Tools.ARM64" in commands(only(m.report(), "error", "msvc-missing"))
    m.toolset(root, NEW, [("arm64", "arm64")])
    m.sdk(architectures=["arm64"])
    assert_healthy(m.report())


def test_a_32_bit_python_builds_in_an_x86_prompt(m):
    m.use_python(arch="x86")
    m.activate(m.visual_studio("2022", NEW), "x86")
    m.set(DISTUTILS_USE_SDK="1")
    assert_healthy(m.report())


def test_a_cross_build_for_arm64_is_no_error(m):
    root = m.visual_studio("2022", NEW)
    m.toolset(root, NEW, [("x86", "arm64")])
    m.sdk(architectures=["arm64"])
    m.set(VSCMD_ARG_TGT_ARCH="arm64")
    only(m.report(), "warning", "arch-mismatch")
    m.set(SETUPTOOLS_EXT_SUFFIX=".cp312-win_arm64.pyd")
    assert_healthy(m.report())


def test_a_damaged_default_toolset_gives_way_to_a_whole_one(m):
    root = m.visual_studio("2022", NEW, OLD)
    m.remove(f"{root}\\VC\\Tools\\MSVC\\{NEW}\\lib")
    finding = only(m.report(), "error", "toolset-missing")
    assert "-vcvars_ver=14.39" in commands(finding) and "repair" in commands(finding, 1)


@pytest.mark.parametrize("backend", ["setuptools", "cmake", "ninja"])
def test_a_compiler_without_an_sdk(m, backend):
    m.visual_studio("2022", NEW, sdk=False)
    m.tool("cmake", "cmake version 4.2.0")
    m.tool("ninja")
    assert "Windows11SDK" in commands(only(m.report(backend=backend), "error", "windows-sdk-missing"))


def test_a_damaged_newest_sdk_gives_way_to_an_older_one(m):
    m.visual_studio("2022", NEW)
    m.sdk("10.0.26100.0", architectures=())
    finding = only(m.report(), "error", "windows-sdk-missing")
    assert f"x64 {SDK}" in commands(finding)
    m.apply(finding.fixes[0].steps)
    assert_healthy(m.report())


@pytest.mark.parametrize(("backend", "severity"), [("setuptools", "warning"), ("torch", "error")])
def test_a_prompt_without_use_sdk_stops_torch_only(m, backend, severity):
    m.activate(m.visual_studio("2022", NEW, OLD), "x64 -vcvars_ver=14.39")
    m.torch("2.7.1+cpu", None)
    assert commands(only(m.report(backend=backend), severity, "distutils-use-sdk")) == 'set "DISTUTILS_USE_SDK=1"'


@pytest.mark.parametrize("how", ["python", "setup.cfg", "CC"])
def test_a_build_with_gcc_is_not_held_to_msvc(m, how):
    if how == "python":
        m.use_python(origin="mingw")
    elif how == "setup.cfg":
        m.project_files({"setup.py": "", "setup.cfg": "[build]\ncompiler = mingw32\n"})
    else:
        m.project_files({"meson.build": "project('a', 'c')"})
        m.tool("meson")
        m.tool("ninja")
        m.set(CC="ccache C:\\mingw64\\bin\\x86_64-w64-mingw32-gcc.exe")
    report = m.report()
    assert_healthy(report)
    assert next(check.status for check in report.checks if check.name == "compiler") == "skipped"
