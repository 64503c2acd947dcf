"""Clashes between compilers, CUDA, torch's headers and code that was written before them."""

from buildcheck.knowledge.known_cases.case import KnownCase, Remedy, nvcc_and_cl_option

_RULE = "known-toolchain-bug"

# fmt: off
CASES = (
    KnownCase(
        _RULE, "compiled_autograd.h", "torch's compiled_autograd.h does not compile with nvcc and MSVC",
        (r"compiled_autograd\.h\(\d{1,5}\) ?: [^\n]{0,30}C2872",),
        (nvcc_and_cl_option("define USE_CUDA, which turns on torch's own workaround", "-DUSE_CUDA", "/DUSE_CUDA"),),
        "pytorch/pytorch#166123, ashawkey/cubvh#31",
    ),
    KnownCase(
        _RULE, "small", "windows.h defines `small` as a macro, and {0} uses it as a name",
        (r"dispatch_segmented_sort(?<=(dispatch_segmented_sort))\.cuh\(\d{1,5}\) ?: error",
         r"CUDACachingAllocator(?<=(CUDACachingAllocator))\.h\(\d{1,5}\) ?: error ?: (?:invalid comb|type name)"),
        (nvcc_and_cl_option("define WIN32_LEAN_AND_MEAN, which leaves the macro out",
                            "-DWIN32_LEAN_AND_MEAN", "/DWIN32_LEAN_AND_MEAN"),),
        "NVIDIA/cub#422, facebookresearch/pytorch3d#1614, pytorch/pytorch#179100, pyg-team/pyg-lib#672",
    ),
    KnownCase(
        _RULE, "chrono", "the code uses {0} without including <chrono>, which MSVC 14.43 no longer brings along",
        (r"C2039 ?: \W{0,2}(system_clock|high_resolution_clock)[^\n]{1,60}std::chrono",),
        (Remedy("have cl.exe include it in every C++ file", variables=(("CXXFLAGS", "/FIchrono"),)),
         Remedy("add the include to the file", snippet="#include <chrono>")),
        "microsoft/STL#5105, ggml-org/llama.cpp#11834",
    ),
    KnownCase(
        _RULE, "cudafe++", "nvcc's front end crashed, as it does with the x86 compiler or an unknown MSVC",
        (r"cudafe\+\+' died with status 0xC0000(?:005|409)",),
        ("prompt",),
        "ikawrakow/ik_llama.cpp#1853", is_last_choice=True,
    ),
    KnownCase(
        _RULE, "preprocessor", "CUDA's C++ library needs MSVC's conforming preprocessor, which is off by default",
        (r"cl\.exe with traditional preprocessor is used",),
        (nvcc_and_cl_option("turn it on", "-Xcompiler /Zc:preprocessor", "/Zc:preprocessor"),),
        "the message itself, in NVIDIA/cccl",
    ),
    KnownCase(
        _RULE, "nvToolsExt", "torch's CMake files ask for nvToolsExt, which CUDA 12 for Windows no longer has",
        (r"Failed to find nvToolsExt", r"CUDA::nvToolsExt but the target was not found"),
        (Remedy("give CMake a stand-in, above find_package(Torch)",
                snippet="add_library(CUDA::nvToolsExt INTERFACE IMPORTED)"),
         Remedy("use a torch that takes NVTX from the toolkit's headers: 2.5 began the change")),
        "pytorch/pytorch#116242, pytorch/pytorch#133293, vllm-project/vllm#20892",
    ),
    KnownCase(
        _RULE, "float.h", "the code uses {0} without including <float.h>, which CUDA's headers no longer bring along",
        (r"identifier \"((?:FLT|DBL)_(?:MAX|MIN|EPSILON))\" is undefined",),
        (Remedy("have nvcc include it in every file", variables=(("NVCC_APPEND_FLAGS", "--pre-include float.h"),)),
         Remedy("add the include to the file", snippet="#include <float.h>")),
        "camenduru/simple-knn#2",
    ),
    KnownCase(
        _RULE, "WITH_CUDA", "nms_rotated_cuda.cu includes its helpers only under a macro that the build leaves out",
        (r"nms_rotated_cuda\.cu\(\d{1,5}\) ?: error ?: (?:name must be a namespace|identifier \"single_box)",),
        (Remedy("define WITH_CUDA", variables=(("NVCC_APPEND_FLAGS", "-DWITH_CUDA"),)),),
        "facebookresearch/detectron2#5168",
    ),
    KnownCase(
        _RULE, "Tensor.type()", "the code passes tensor.type() to AT_DISPATCH, which torch 2.6 no longer accepts",
        (r"DeprecatedTypeProperties\W{1,3}to\W{1,3}(?:const )?(?:c10|at|torch::headeronly)::ScalarType",),
        (Remedy("in each AT_DISPATCH of that file, write in place of .type()", snippet=".scalar_type()"),),
        "IDEA-Research/GroundingDINO#409 and #462",
    ),
    KnownCase(
        _RULE, "AT_CHECK", "the code uses AT_CHECK, which torch has renamed TORCH_CHECK",
        (r"C3861 ?: \W{0,2}AT_CHECK\b", r"identifier \"AT_CHECK\" is undefined"),
        (nvcc_and_cl_option("define the old name", "-DAT_CHECK=TORCH_CHECK", "/DAT_CHECK#TORCH_CHECK"),),
        "model-recalled",
    ),
    KnownCase(
        _RULE, "pybind11", "this nvcc cannot compile pybind11, which torch/extension.h brings in",
        (r"too few arguments for template template parameter \"Tuple\"",),
        (Remedy("in the .cu files, write in place of torch/extension.h", snippet="#include <torch/all.h>"),),
        "pytorch/pytorch#69460, sunset1995/torch_efficient_distloss#8",
    ),
    KnownCase(
        _RULE, "code page", "torch cannot decode what a localised MSVC prints, which also hides any error of its own",
        (r"UnicodeDecodeError: '(?:cp1|oem)' codec", r"decoding with 'oem' codec failed"),
        (Remedy("add the English language pack in the Visual Studio Installer, and have MSVC use it",
                variables=(("VSLANG", "1033"),)),),
        "SUBPROCESS_DECODE_ARGS in torch/utils/cpp_extension.py", is_last_choice=True,
    ),
    KnownCase(
        _RULE, "pycrypto", "pycrypto is abandoned, and its stdint.h clashes with that of any current MSVC",
        (r"inttypes\.h\(\d{1,4}\): error C2061[^\n]{1,60}intmax_t",),
        (Remedy("use its successor, which has wheels and the same modules", install=("pycryptodome",)),),
        "model-recalled", near=r"winrand|Crypto",
    ),
    KnownCase(
        "arch-mismatch", "architecture", "a 32-bit build was linked against a 64-bit Python: the prompt targets x86",
        (r"lib\.win32-[^\n]{1,300}-win_amd64\.pyd ?: [^\n]{0,30}LNK1120",),
        ("prompt",),
        "setuptools' get_platform(), which follows VSCMD_ARG_TGT_ARCH", role="diagnostic",
    ),
)
# fmt: on
