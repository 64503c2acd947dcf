"""What the commands in a fix do to a machine in memory. It reads the commands alone, as the real installers would."""

import re

from buildcheck.core.steps import Run, Snippet
from tests.lab.installs import VERSIONS, X86

_DEFAULT_TOOLSETS = {"2017": "14.16.27023", "2019": "14.29.30133", "2022": "14.44.35207", "18": "14.52.36615"}


def carry_out(m, fix):
    """In the same shell, which sees none of the variables that an installer sets for new ones."""
    for step in fix.steps:
        if isinstance(step, Snippet):
            m.set(CMAKE_ARGS=f"{m.variables.get('CMAKE_ARGS', '')} {step.text}")
        elif isinstance(step, Run):
            variables = m.variables
            _run(m, step.argv, " ".join(step.argv))
            m.variables = variables
        else:
            m.apply([step])
    if not fix.steps and (archived := re.search(r"install CUDA (\S+), from", fix.summary)):
        m.cuda(archived[1])


def _run(m, argv, line):
    if "Nvidia.CUDA" in argv:
        is_installed = any(name.startswith("CUDA_PATH_V") for name in m.variables)
        assert "--force" in argv or not is_installed, "winget would take it for an upgrade"
        m.cuda(re.search(r"--version (\d+\.\d+)", line)[1])
    elif product := re.search(r"Microsoft\.VisualStudio\.(?:(\d{4})\.)?BuildTools", line):
        year = product[1] or "18"
        _modify(m, f"{X86}\\Microsoft Visual Studio\\{year}\\BuildTools", year, line + " VC.Tools.x86.x64 SDK")
    elif argv[1] == "modify":
        record = next(each for each, _ in m.instances if each["installationPath"] == argv[3])
        _modify(m, argv[3], next(year for year in VERSIONS if VERSIONS[year] == record["installationVersion"]), line)
    elif "cmake>=" in line:
        m.tool("cmake", "cmake version 4.2.0\n")
    elif argv[:2] == ("reg", "delete"):
        m.autorun("")
    elif "ninja" in argv:
        m.touch("C:\\Python312", "ninja.exe")
    elif argv[-1] == "torch":
        m.torch("2.11.0", None)
    elif "pip" in argv and "--no-build-isolation" not in argv:
        for name, version, first, second in re.findall(r"(\w+)==([\d.]+\+cu(\d\d)(\d))", line):
            m.torch(version, f"{first}.{second}") if name == "torch" else m.package(name, version)
    else:
        assert argv[:2] == ("reg", "query") or "--no-build-isolation" in argv, f"no stand-in runs {line}"


def _modify(m, root, year, line):
    toolsets = list(m.toolsets.get(root, ()))
    if "VC.Tools.x86.x64" in line and _DEFAULT_TOOLSETS[year] not in toolsets:
        toolsets.append(_DEFAULT_TOOLSETS[year])
    pinned = re.findall(r"Component\.VC\.(?:Tools\.)?(14\.\d\d)\.", line.replace("VC.v141.", "VC.14.16."))
    toolsets += [f"{name}.30000" for name in pinned if not any(each.startswith(name) for each in toolsets)]
    m.visual_studio(year, *toolsets, root=root, sdk="SDK" in line)
