"""Stand-ins of three complete machines. Each lays itself out on any kind of `Installs`.

The runners follow actions/runner-images of August 2026: Windows2025-VS2026-Readme.md, Windows11-Arm64-Readme.md and
the install scripts, which give the order of PATH.
"""

from tests.lab.linker import link

GIT = "C:\\Program Files\\Git"
CMAKE = "C:\\Program Files\\CMake\\bin"
# All that they make outside the folders that `UnderWine.clear` removes.
FOLDERS = (
    *(GIT, "C:\\Program Files\\CMake", "C:\\Program Files\\Microsoft Visual Studio"),
    *("C:\\Strawberry", "C:\\mingw64", "C:\\ProgramData\\Chocolatey"),
)
_SDK = "10.0.26100.0"


def _runner_tools(m):
    m.touch(GIT, "usr/bin/link.exe", "bin/bash.exe", "cmd/git.exe")
    m.touch("C:\\mingw64\\bin", "gcc.exe", "g++.exe", "gfortran.exe")
    m.touch("C:\\Strawberry\\c\\bin", "gcc.exe", "g++.exe", "gfortran.exe")
    m.program("C:\\Strawberry\\c\\bin\\cmake.exe", {"": "cmake version 3.29.2"})
    m.program(f"{CMAKE}\\cmake.exe", {"": "cmake version 4.4.2"})
    m.program("C:\\ProgramData\\Chocolatey\\bin\\ninja.exe", {"": "1.13.2"})
    m.on_path(
        *(f"{GIT}\\bin", "C:\\mingw64\\bin", "C:\\ProgramData\\Chocolatey\\bin", CMAKE, "C:\\Strawberry\\c\\bin"),
        f"{GIT}\\cmd",
    )
    m.set(CI="true", GITHUB_ACTIONS="true", VCPKG_INSTALLATION_ROOT="C:\\vcpkg")


def github_runner(m):
    """windows-latest."""
    root = "C:\\Program Files\\Microsoft Visual Studio\\18\\Enterprise"
    m.sdk(_SDK)
    m.visual_studio("18", "14.51.36231", "14.44.35207", edition="Enterprise", root=root)
    _runner_tools(m)
    return root


def arm64_runner(m):
    """windows-11-arm."""
    root = "C:\\Program Files\\Microsoft Visual Studio\\2022\\Enterprise"
    for sdk in ("10.0.19041.0", "10.0.22621.0", _SDK):
        m.sdk(sdk, ("x64", "x86", "arm64"))
    m.visual_studio("2022", "14.44.35207", edition="Enterprise", root=root)
    pairs = [(host, target) for host in ("arm64", "x64", "x86") for target in ("arm64", "x64", "x86")]
    m.toolset(root, "14.44.35207", pairs)
    m.toolset(root, "14.29.30133")
    _runner_tools(m)
    m.set(PROCESSOR_ARCHITECTURE="ARM64")
    return root


def enter_git_bash(m):
    """What a `shell: bash` step, or a Git Bash window, does to the variables."""
    m.on_path(f"{GIT}\\mingw64\\bin", f"{GIT}\\usr\\bin")
    m.set(MSYSTEM="MINGW64")


def fresh_windows_11(m):
    """python.org's Python was installed with its defaults, so only `py` is on PATH. Under Wine only."""
    stub = "void ExitProcess(int); void start(void) { ExitProcess(9009); }"
    aliases, launcher = "C:\\Tools\\Local\\Microsoft\\WindowsApps", "C:\\Tools\\Local\\Programs\\Python\\Launcher"
    link(m.host_path(f"{aliases}\\python.exe"), stub, imports={"KERNEL32.dll": ["ExitProcess"]})
    m.write(f"{launcher}\\py.bat", f'@"{m.wine.path(m.wine.python)}" %*\n')
    m.on_path(launcher, aliases)
