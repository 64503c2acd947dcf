"""Stand-in Visual Studio, Windows SDK and CUDA installs: the folders, version files and guards, but no compiler.

`Installs` lays them out. Its subclasses in stand_ins.py put them in memory, or on Wine's drive C:.
"""

import json
from abc import ABC, abstractmethod

from buildcheck.core.paths import join
from buildcheck.core.versions import numbers
from buildcheck.machine.environment import Environment

X86 = "C:\\Program Files (x86)"
KITS = X86 + "\\Windows Kits\\10"
SDK = "10.0.22621.0"
VSWHERE = X86 + "\\Microsoft Visual Studio\\Installer\\vswhere.exe"
RECORDS = "C:\\ProgramData\\Microsoft\\VisualStudio\\Packages\\_Instances"
CUDA = "C:\\Program Files\\NVIDIA GPU Computing Toolkit\\CUDA"
VERSIONS = {"2017": "15.9.28307.2094", "2019": "16.11.35425.106", "2022": "17.14.36518.9", "18": "18.6.11806.211"}
# A toolset's oldest compiler and oldest CUDA, from yvals_core.h in microsoft/STL.
TOOLSETS = {
    "14.11.25503": ("", ""),
    "14.16.27023": ("19.15", ""),
    "14.29.30133": ("19.29", "10.1"),
    "14.36.32532": ("19.35", "11.6"),
    "14.39.33519": ("19.38", "11.6"),
    "14.40.33807": ("19.40", "11.6"),
    "14.44.35207": ("19.44", "12.4"),
    "14.51.36231": ("19.50", "13.2"),
    "14.52.36615": ("19.51", "13.3"),
}
# A toolkit's guard, and the numbers in the names of its DLLs.
TOOLKITS = {
    "9.0": ("< 1600 || _MSC_VER > 1911", "90 90 90 90 90 90 90"),
    "11.3": ("< 1910 || _MSC_VER >= 1930", "110 11 10 10 11 11 112_0"),
    "11.8": ("< 1910 || _MSC_VER >= 1940", "110 11 10 10 11 11 112_0"),
    "12.1": ("< 1910 || _MSC_VER >= 1940", "12 12 11 10 12 11 120_0"),
    "12.4": ("< 1910 || _MSC_VER >= 1950", "12 12 11 10 12 11 120_0"),
    "12.8": ("< 1910 || _MSC_VER >= 1950", "12 12 11 10 12 11 120_0"),
    "13.0": ("< 1920 || _MSC_VER >= 1950", "13 13 12 10 12 12 130_0"),
    "13.2": ("< 1920 || _MSC_VER >= 1960", "13 13 12 10 12 12 130_0"),
    "14.0": ("< 1930 || _MSC_VER >= 1970", "14 14 13 11 13 13 140_0"),  # Made up: newer than any table.
}
# The other releases at which a guard changed. Those in between are like the one before.
_OTHER_TOOLSETS = {"14.0": ("", ""), "14.34": ("19.34", "11.6"), "14.41": ("19.40", "12.4"), "14.50": ("19.44", "12.4")}
_OTHER_TOOLKITS = {
    "9.2": ("< 1600 || _MSC_VER > 1913", "92 92 92 92 92 92 92"),
    "10.0": ("< 1700 || _MSC_VER >= 1920", "100 100 100 100 100 100 100_0"),
    "10.1": ("< 1700 || _MSC_VER >= 1930", "101 10 10 10 10 10 101_0"),
    "11.6": TOOLKITS["11.8"],
    "12.0": TOOLKITS["12.1"],
}
CUDNN_PARTS = ("", "_graph", "_ops", "_cnn", "_adv", "_heuristic", "_engines_precompiled", "_engines_runtime_compiled")


def _like(version, table):
    return table[max((each for each in table if numbers(each)[:2] <= numbers(version)[:2]), key=numbers)]


class Installs(ABC):
    """An empty machine, and the variables of the shell that the user types in."""

    project = "C:\\project"

    def __init__(self, variables):
        self.variables = Environment(variables)
        self.instances = []
        # By a Visual Studio's folder, the default first.
        self.toolsets = {}

    @abstractmethod
    def write(self, path, text=""): ...

    @abstractmethod
    def remove(self, path): ...

    @abstractmethod
    def program(self, path, answers):
        """A program that prints the first answer whose key is in its command line."""

    @abstractmethod
    def vcvarsall(self, root, toolsets): ...

    @abstractmethod
    def activate(self, root, arguments="x64"):
        """Call vcvarsall.bat in the user's shell."""

    def set(self, **variables):
        self.variables = self.variables.changed(variables)

    def on_path(self, *folders):
        self.set(PATH=";".join([*folders, self.variables["PATH"]]))

    def touch(self, folder, *names):
        for name in names:
            self.write(join(folder, name))

    def sdk(self, version=SDK, architectures=("x64", "x86")):
        self.touch(f"{KITS}\\Include\\{version}", "ucrt/corecrt.h", "um/Windows.h", "um/winsdkver.h")
        for arch in architectures:
            self.touch(f"{KITS}\\Lib\\{version}", f"ucrt/{arch}/ucrt.lib", f"um/{arch}/kernel32.Lib")
            self.touch(f"{KITS}\\bin\\{version}", f"{arch}/rc.exe")

    def visual_studio(self, year, *toolsets, edition="BuildTools", root=None, sdk=True, complete=True):
        """The first of `toolsets` is the default."""
        root = root or f"{X86}\\Microsoft Visual Studio\\{year}\\{edition}"
        self.touch(root, "Common7/Tools/VsDevCmd.bat")
        if sdk:
            self.sdk()
        self.toolsets[root] = list(toolsets)
        for toolset in toolsets:
            self.toolset(root, toolset)
        if toolsets:
            self.touch(root, f"MSBuild/Microsoft/VC/v{VERSIONS[year][:2]}0/BuildCustomizations/masm.props")
            self.write(join(root, "VC/Auxiliary/Build/Microsoft.VCToolsVersion.default.txt"), toolsets[0] + "\n")
            self.vcvarsall(root, toolsets)
        product = f"Microsoft.VisualStudio.Product.{edition}"
        record = {"installationPath": root, "installationVersion": VERSIONS[year]}
        self.instances = [each for each in self.instances if each[0]["installationPath"] != root]
        state = json.dumps(record | {"product": {"id": product}})
        self.write(f"{RECORDS}\\{list(self.toolsets).index(root)}\\state.json", state)
        self.instances.append((record | {"productId": product, "isComplete": complete}, bool(toolsets) and complete))
        offered = sorted((each["installationVersion"], each["installationPath"]) for each, ok in self.instances if ok)
        listing = json.dumps([each for each, _ in self.instances], ensure_ascii=False)
        self.program(VSWHERE, {"-property": offered[-1][1] if offered else "", "": listing})
        return root

    def toolset(self, root, version, pairs=(("x64", "x64"), ("x86", "x64"), ("x86", "x86"))):
        folder = join(root, "VC/Tools/MSVC", version)
        for host, target in pairs:
            self.touch(join(folder, "bin", f"Host{host}", target), "cl.exe", "link.exe")
            self.touch(folder, f"lib/{target}/msvcrt.lib", "include/vcruntime.h")
        compiler, cuda = _like(version, TOOLSETS | _OTHER_TOOLSETS)
        form = '_EMIT_STL_ERROR({}, "{}");\n' if version >= "14.34" else "#error {}: {}\n"
        guards = [("STL1002", "CUDA", cuda), ("STL1001", "MSVC", compiler)]
        lines = (form.format(code, f"Expected {what} {limit} or newer.") for code, what, limit in guards if limit)
        self.write(join(folder, "include/yvals_core.h"), "".join(lines))

    @staticmethod
    def compiler(root, toolset):
        return join(root, "VC/Tools/MSVC", toolset, "bin/Hostx64/x64/cl.exe")

    def cuda(self, version, integrate=None):
        """As NVIDIA's installer does it: the last one installed becomes the default."""
        root, (major, minor) = f"{CUDA}\\v{version}", map(int, version.split("."))
        guard, suffixes = _like(version, TOOLKITS | _OTHER_TOOLKITS)
        self.program(
            join(root, "bin/nvcc.exe"), {"--version": f"Cuda compilation tools, release {version}, V{version}.8"}
        )
        libraries = ("cudart", "cublas", "cufft", "curand", "cusparse", "cusolver", "nvrtc")
        names = [f"{name}64_{number}" for name, number in zip(libraries, suffixes.split(), strict=True)]
        names += [names[2].replace("cufft", "cufftw"), f"nvrtc-builtins64_{major}{minor}"]
        names += [f"cublasLt64_{major}"] * (major >= 11) + [f"nvJitLink_{major}0_0"] * (major >= 12)
        self.touch(join(root, "bin/x64" if major >= 13 else "bin"), *(name + ".dll" for name in names))
        self.touch(root, "lib/x64/cudart.lib", "include/cuda_runtime.h")
        self.touch(root, f"extras/visual_studio_integration/MSBuildExtensions/CUDA {version}.props")
        self.write(join(root, "include/crt/host_config.h"), f"#if _MSC_VER {guard}\n\n#error -- unsupported\n#endif\n")
        if integrate:
            release = next(each["installationVersion"] for each, _ in self.instances if integrate in each.values())
            self.touch(integrate, f"MSBuild/Microsoft/VC/v{release[:2]}0/BuildCustomizations/CUDA {version}.props")
        self.set(**{"CUDA_PATH": root, f"CUDA_PATH_V{major}_{minor}": root})
        self.on_path(join(root, "bin"))
        return root

    def cudnn(self, root, variant="", dlls_in=""):
        """cuDNN 9.8. NVIDIA's installer puts it one folder deeper, under the CUDA version that is the `variant`."""
        self.touch(join(root, "bin", variant, dlls_in), *(f"cudnn{part}64_9.dll" for part in CUDNN_PARTS))
        self.touch(root, f"include/{variant}/cudnn.h", f"lib/{variant}/x64/cudnn.lib")
        defines = "#define CUDNN_MAJOR 9\n#define CUDNN_MINOR 8\n#define CUDNN_PATCHLEVEL 0\n"
        self.write(join(root, "include", variant, "cudnn_version.h"), defines)

    def tool(self, name, output=""):
        self.program(f"C:\\Tools\\{name}\\{name}.exe", {"": output})
        self.on_path(f"C:\\Tools\\{name}")

    def gpu(self, name, capability, driver):
        self.tool("nvidia-smi", f"{name}, {driver}, {capability}\r\n")

    def project_files(self, files):
        for name, text in files.items():
            self.write(join(self.project, name), text)
