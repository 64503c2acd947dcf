"""What ships a DLL, told from its name.

Sources: NVIDIA's cuda-pathfinder; Microsoft's lists of redistributable files; the contents of each product's own
wheels or installer.
"""

from __future__ import annotations

import re
from dataclasses import dataclass, replace
from typing import Literal

from buildcheck.knowledge.cuda import RELEASES, toolkit_dlls

Kind = Literal[
    "vc-runtime", "debug-runtime", "driver", "windows", "python", "distribution", "cuda", "cudnn", "mingw", "other"
]


@dataclass(frozen=True)
class Owner:
    kind: Kind
    # Completes "the DLL comes with ...".
    product: str
    advice: str = ""
    # PyPI distributions that ship it, or require one that does. Fixes name the first.
    distributions: tuple[str, ...] = ()
    winget: str = ""
    # Start-up code that holds one of these words finds the product itself, wherever it is installed.
    clues: tuple[str, ...] = ()
    # For CUDA, the release to install; for cuDNN and old runtimes, their version.
    version: str = ""


def _distribution(product: str, *names: str) -> Owner:
    return Owner("distribution", product, distributions=names)


_MKL_SYCL_WHEELS = {
    part: "onemkl-sycl-" + part.replace("_", "")
    for part in ("blas", "data_fitting", "dft", "lapack", "rng", "sparse", "stats", "vm")
}
_CUDA_CLUES = ("CUDA_PATH", "CUDA_HOME", "pathfinder", "nvidia")
_NVIDIA_DRIVER = Owner("driver", "the NVIDIA driver", "install the NVIDIA driver, from https://www.nvidia.com/drivers")
_GPU_DRIVER = Owner("driver", "the graphics driver", "install the driver from the GPU's maker")
_OWNERS = (
    (r"ucrtbased|(vcruntime|msvcp|concrt|vcomp|vccorlib|vcamp|msvcr)\d+(_\d|_threads)?d(_\w+)?|mfc\d+u?d|libomp140d\..*",
     Owner("debug-runtime", "Visual Studio's debug C runtime")),
    (r"(vcruntime|msvcp|concrt|vcomp|vccorlib|vcamp|mfcm?)140\w*",
     Owner("vc-runtime", "the Visual C++ Redistributable", version="2015+")),
    *((rf"(msvcr|msvcp|vcomp|mfc){number}u?",
       Owner("vc-runtime", f"the Visual C++ {year} Redistributable", version=year))
      for number, year in (("120", "2013"), ("110", "2012"), ("100", "2010"), ("90", "2008"), ("80", "2005"))),
    (r"libomp140\..*", Owner(
        "other", "Visual Studio, as LLVM's OpenMP runtime; it is not in the VC++ Redistributable",
        "rebuild with /openmp in place of /openmp:llvm, or install Visual Studio's C++ build tools")),
    (r"nvcuda|nvfatbinaryloader|nvml|nvapi(64)?|nvcuvid|nvencodeapi(64)?|nvofapi(64)?|nvoptix", _NVIDIA_DRIVER),
    (r"vulkan-1|opencl|ze_loader|amdhip64(_\d+)?|amfrt64|atiadlxx|libmfxhw64", _GPU_DRIVER),
    (r"mf|mfplat|mfreadwrite|mfcore|wmvcore|evr", Owner(
        "windows", "Windows' Media Foundation, which N and Server editions lack",
        "add the Media Feature Pack (on Server, the Media Foundation feature) in Windows' optional features")),
    (r"dxcore|icu|d3d12core", Owner("windows", "Windows 11 and later builds of Windows 10", "update Windows")),
    (r"t(cl|k)8\dt|tcl9\w+|libffi-[78]", Owner(
        "python", "Python, in its DLLs folder", "import tkinter or ctypes first, which loads it")),
    (r"cudnn\w*64_(\d+)", Owner("cudnn", "cuDNN", clues=("CUDNN", *_CUDA_CLUES))),
    (r"zlibwapi", Owner("other", "zlib, which cuDNN 8.3 to 8.9 needs and does not include",
                        "follow the zlib step of NVIDIA's cuDNN installation guide, or move to cuDNN 9")),
    (r"nvtoolsext64_1", Owner("cuda", "CUDA", clues=("NVTOOLSEXT_PATH",))),
    (r"(cudart|cublas(lt)?|cufftw?|curand|cusparse|cusolver(mg)?|nvrtc(-builtins)?|npp[a-z]*|nvjpeg|nvblas"
     r"|cupti|nvvm)64_[\d._]+|(nvjitlink|nvfatbin)_\d+_0", Owner("cuda", "CUDA", clues=_CUDA_CLUES)),
    (r"nv(infer|onnxparser)\w*", _distribution("TensorRT", "tensorrt", "tensorrt-libs")),
    (r"cutensor(mg)?", _distribution("cuTENSOR", "cutensor-cu12", "cutensor-cu13")),
    (r"cusparselt", _distribution("cuSPARSELt", "nvidia-cusparselt-cu12", "nvidia-cusparselt-cu13")),
    (r"libiomp(stubs)?5md", Owner("other", "Intel OpenMP", distributions=("intel-openmp", "mkl", "dpcpp-cpp-rt"))),
    *((rf"mkl_sycl_{part}(\.\d)?", Owner("other", f"oneMKL's SYCL {part} library", distributions=(wheel,)))
      for part, wheel in _MKL_SYCL_WHEELS.items()),
    (r"mkl_\w+(\.\d)?", Owner("other", "Intel MKL", distributions=("mkl", *_MKL_SYCL_WHEELS.values()))),
    (r"libmmd|svml_dispmd|libirngmd",
     Owner("other", "Intel's compiler runtime",
           distributions=("intel-cmplr-lib-rt", "intel-sycl-rt", "dpcpp-cpp-rt", "intel-fortran-rt"))),
    (r"libif(core|port)mdd?", Owner("other", "Intel's Fortran runtime", distributions=("intel-fortran-rt",))),
    (r"sycl\d*", _distribution("Intel's SYCL runtime", "intel-sycl-rt")),
    (r"onedal\S*", _distribution("oneDAL", "daal")),
    (r"tbb(12|malloc)?", _distribution("oneTBB", "tbb")),
    (r"lib(stdc\+\+|gcc_s_\w+|winpthread|gfortran|quadmath|gomp|ssp|atomic)-\d+|libc\+\+|libunwind",
     Owner("mingw", "MinGW's runtime")),
    (r"cyg(win1|stdc\+\+-6|gcc_s\S+)|msys-.*", Owner(
        "other", "Cygwin or MSYS, whose programs are not native Windows ones", "rebuild with MSVC or mingw-w64")),
    (r"libomp", Owner("other", "LLVM, as its OpenMP runtime", winget="LLVM.LLVM")),
    (r"clang_rt\.asan\S+",
     Owner("other", "the compiler, as AddressSanitizer's runtime", "rebuild without /fsanitize=address")),
    (r"c10(_\w+)?|torch(_\w+)?|caffe2_nvrtc|fbgemm|asmjit", _distribution("torch", "torch")),
    (r"arrow(_\w+)?|parquet", _distribution("pyarrow", "pyarrow")),
    (r"shiboken6\S*", _distribution("shiboken6", "shiboken6")),
    (r"qt6\w+|pyside6\S*", _distribution("Qt 6", "PySide6", "PyQt6-Qt6", "PySide6-Essentials", "PySide6-Addons")),
    (r"qt5\w+", _distribution("Qt 5", "PyQt5-Qt5")),
    (r"(pywintypes|pythoncom)\d+", _distribution("pywin32", "pywin32")),
    (r"_pywrap_tensorflow_\w+\.pyd|tensorflow_framework\S*",
     _distribution("TensorFlow", "tensorflow", "tensorflow-intel")),
    (r"onnxruntime\w*", _distribution("ONNX Runtime", "onnxruntime", "onnxruntime-gpu")),
    (r"openvino\w*", _distribution("OpenVINO", "openvino")),
    (r"impi", _distribution("Intel MPI", "impi-rt")),
    (r"msmpi", Owner("other", "Microsoft MPI", winget="Microsoft.msmpi", clues=("MSMPI",))),
    (r"jvm", Owner("other", "a Java runtime", "install a JDK and set JAVA_HOME", clues=("JAVA_HOME",))),
    (r"wpcap|packet", Owner("driver", "Npcap", "install Npcap, from https://npcap.com")),
    (r"d3dx\d+_\d+|d3dcompiler_4[0-3]|xinput1_[123]|x3daudio1_\d|xapofx1_\d", Owner(
        "other", "the legacy DirectX runtime", winget="Microsoft.DirectX")),
    (r"(av(codec|format|util|filter|device)|sw(scale|resample))-\d+", Owner(
        "other", "FFmpeg's shared build", "install the FFmpeg release that has these numbers, and add its bin folder")),
    (r"lib(ssl|crypto)-[\d_]+(-\w+)?",
     Owner("other", "OpenSSL", "add the bin folder of the OpenSSL that it was built with")),
    (r"g(lib|object|streamer)-[\d.-]+", Owner(
        "other", "GStreamer or GTK", "install it, and add its bin folder", ("kivy-deps.gstreamer",))),
    (r"libpq", Owner("other", "PostgreSQL's client", "install PostgreSQL's client, and add its bin folder")),
    (r"oci", Owner("other", "Oracle Instant Client", "install Oracle Instant Client, and add its folder")),
)  # fmt: skip
# NVIDIA's wheels, by the start of the DLL's name.
_CUDA_WHEELS = {
    "cudart": "cuda-runtime", "cublas": "cublas", "nvblas": "cublas", "cufft": "cufft", "curand": "curand",
    "cusparse": "cusparse", "cusolver": "cusolver", "nvrtc": "cuda-nvrtc", "nvjitlink": "nvjitlink",
    "nvjpeg": "nvjpeg", "npp": "npp", "cupti": "cuda-cupti", "nvtoolsext": "nvtx", "cudnn": "cudnn",
}  # fmt: skip


def owner_of(dll: str) -> Owner | None:
    name = dll.lower().removesuffix(".dll")
    for pattern, owner in _OWNERS:
        if match := re.fullmatch(pattern, name):
            if owner.kind == "cudnn":
                return replace(owner, product=f"cuDNN {match[1]}", version=match[1], distributions=_wheels(name))
            return replace(owner, distributions=_wheels(name)) if owner.kind == "cuda" else owner
    return None


def product_of(dll: str) -> Owner | None:
    """Equal for the DLLs of one product, though CUDA's libraries have a wheel each."""
    owner = owner_of(dll)
    return Owner("cuda", "CUDA") if owner and owner.kind == "cuda" else owner


def shipped_with(owner: Owner, dlls: list[str]) -> str:
    """Completes "these come with ..."."""
    releases = cuda_releases_with(dlls) if owner.kind == "cuda" else []
    return f"CUDA {releases[0]}" + f" to {releases[-1]}" * (len(releases) > 1) if releases else owner.product


def _wheels(name: str) -> tuple[str, ...]:
    parts = [part for start, part in _CUDA_WHEELS.items() if name.startswith(start)]
    return (*(f"nvidia-{part}{cuda}" for part in parts for cuda in ("", "-cu11", "-cu12", "-cu13")), "cuda-toolkit")


def cuda_releases_with(dlls: list[str]) -> list[str]:
    """The CUDA releases that ship all of these, oldest first. A name that no table has does not narrow it down."""
    releases = [release.version for release in RELEASES]
    shipped = {version: {name.lower() for name in toolkit_dlls(version)} for version in releases}
    narrowed = False
    for dll in dlls:
        fitting = [version for version in releases if dll.lower() in shipped[version]]
        if not fitting and (match := re.match(r"(?:npp[a-z]*|nvjpeg|nvblas)64_(\d+)\.", dll.lower())):
            fitting = [version for version in releases if f"cublas64_{match[1]}.dll" in shipped[version]]
        if fitting:
            releases, narrowed = fitting, True
    return releases if narrowed else []
