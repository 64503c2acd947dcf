"""Is there a whole cuDNN where the build will find it?"""

from __future__ import annotations

from collections.abc import Iterator

from buildcheck.analysis.fixes.cuda import install_cudnn
from buildcheck.analysis.toolchain import compatibility
from buildcheck.analysis.toolchain.fix_planner import FixPlanner
from buildcheck.analysis.toolchain.plan import Build
from buildcheck.core import paths
from buildcheck.core.findings import Finding, Fix
from buildcheck.core.versions import numbers
from buildcheck.core.wording import listed

_RULE = "cudnn-dll-missing"


def check_cudnn(build: Build, planner: FixPlanner) -> Iterator[Finding]:
    assert build.cuda is not None
    cudnn, toolkit = build.cuda.cudnn, build.cuda.toolkit
    cuda = toolkit.version if toolkit else ""
    switch = planner.select() if planner.solution and planner.solution.cudnn else []
    if cudnn is None:
        message = f"no cuDNN{f' for {toolkit.label}' if toolkit else ''} was found"
        others = tuple(f"cuDNN {each.version} in {each.root} is for another CUDA" for each in build.cudas.cudnns)
        yield Finding(_RULE, "error", "cuDNN", message, others, fixes=(*switch, install_cudnn(cuda, "", build.python)))
        return

    name = f"cuDNN {cudnn.version} in {cudnn.root}"
    install = install_cudnn(cuda, cudnn.version, build.python if cudnn.source == "conda" else None)
    is_on_path = paths.key(cudnn.dll_folder) in map(paths.key, build.facts.settings.path)
    is_elsewhere = cudnn.source == "installer" or (cudnn.source == "toolkit" and toolkit and cudnn.root != toolkit.root)
    if missing := compatibility.missing_cudnn_dlls(cudnn):
        notes = ("The main DLL loads the others on first use, so the build succeeds and the program then fails.",)
        message = f"{name} lacks {listed(missing, most=8)}"
        yield Finding(
            _RULE, "error", missing[0], message, (), notes * (len(missing) < len(cudnn.dlls)), (*switch, install)
        )
    elif not (cudnn.include_folder and cudnn.library_folder):
        absent = "cudnn.lib" if cudnn.include_folder else "cudnn.h"
        message = f"{name} has no {absent}, so programs can run with it but not be built against it"
        yield Finding(_RULE, "warning", absent, message, fixes=(install_cudnn(cuda, cudnn.version, build.python),))
    elif is_elsewhere and not is_on_path:
        message = f"{name} is whole, but neither CUDNN_PATH nor PATH leads there"
        yield Finding(_RULE, "warning", "cuDNN", message, fixes=tuple(switch or [Fix("set CUDNN_PATH to that folder")]))
    elif (8, 3) <= numbers(cudnn.version) < (8, 9, 4) and not cudnn.finds_zlib:
        message = f"{name} needs zlibwapi.dll, which is not beside it or on PATH"
        zlib = Fix("put the zlibwapi.dll that cuDNN's installation guide names beside cuDNN's DLLs")
        yield Finding(_RULE, "warning", "zlibwapi.dll", message, fixes=(zlib, install_cudnn(cuda, "9", build.python)))
