"""What stops a CUDA build: the toolkit, its guards, nvcc's options and torch's checks."""

from __future__ import annotations

import re

from buildcheck.analysis.fixes import cuda, msvc
from buildcheck.analysis.fixes.general import ASK_THE_MACHINE, first_install
from buildcheck.analysis.logs.context import LogContext
from buildcheck.analysis.logs.matching import Cause, Match, log_pattern
from buildcheck.core import paths
from buildcheck.core.findings import Fix
from buildcheck.environment.distributions import Distribution
from buildcheck.knowledge.cuda import capability_text, cuda_release, releases_for_architecture, suits
from buildcheck.knowledge.msvc import compiler_number
from buildcheck.rules.cuda.cuda_toolkit_missing import no_cuda
from buildcheck.rules.loading.arch_mismatch import mixed_architectures


def _names(log: LogContext) -> tuple[str, str]:
    return f"CUDA {log['cuda']}" if log["cuda"] else "this CUDA", f"MSVC {log.toolset}" if log.toolset else "this MSVC"


def _suitable_pair(log: LogContext) -> list[Fix]:
    return cuda.toolset_for_cuda_fixes(log["cuda"], log.toolset, log["root"], log.visual_studio)


def unsuited_pair(log: LogContext) -> Cause | None:
    """For an nvcc that compiles nothing, where the log has the versions but not the guard's own words."""
    known = cuda_release(log["cuda"])
    if not (known and log.toolset) or suits(log["cuda"], log.toolset) or log["unsupported_allowed"]:
        return None
    is_in_range = known.oldest_compiler <= compiler_number(log.toolset) <= known.newest_compiler
    rule = "stl-cuda-mismatch" if is_in_range else "cuda-msvc-unsupported"
    toolkit, toolset = _names(log)
    message = f"nvcc compiles nothing, and {toolkit} and {toolset} are known not to work together"
    return Cause(rule, toolset if is_in_range else toolkit, message, _suitable_pair(log), is_inferred=True)


def torch_in(log: LogContext) -> Distribution | None:
    return Distribution("torch", log["torch"]) if log["torch"] else None


@log_pattern(
    r"unsupported Microsoft Visual Studio version",
    r"nvcc fatal : (?:nvcc cannot find a supported (?:cl )?version|Microsoft Visual Studio [^\n]{0,40}not supported)",
    r"Host compiler targets unsupported OS",
)
def toolset_rejected(match: Match, log: LogContext) -> Cause:
    log = log.near(match.before).near(match.line)
    if "unsupported OS" in match.words:
        message = "nvcc was given a cl.exe that does not compile for x64, or that it does not know"
        fixes = [msvc.activate_toolset(log["root"]), *_suitable_pair(log)]
        return Cause("cuda-msvc-unsupported", "host compiler", message, fixes)
    toolkit, toolset = _names(log)
    notes = []
    if (known := cuda_release(log["cuda"])) and known.newest_compiler == 1939:
        notes.append("Its message says that it accepts Visual Studio 2022, but that ends at 17.9 (MSVC 14.39).")
    fixes = [*_suitable_pair(log), cuda.allow_unsupported_compiler()]
    return Cause("cuda-msvc-unsupported", toolkit, f"{toolkit} does not accept {toolset}", fixes, notes)


@log_pattern(r"STL1002\b[^\n]{0,20}?Unexpected compiler version, expected CUDA (\d\d?\.\d)")
def headers_reject_cuda(match: Match, log: LogContext) -> Cause:
    log = log.near(match.before).near(match.line)
    toolkit, toolset = _names(log)
    fixes = cuda.toolset_for_cuda_fixes(log["cuda"], "", log["root"], log.visual_studio) if log["cuda"] else []
    fixes += [cuda.install_cuda(match.name), msvc.allow_stl_mismatch()]
    message = f"{toolset}'s C++ headers need CUDA {match.name} or newer, and {toolkit} is older"
    return Cause("stl-cuda-mismatch", toolset, message, fixes)


@log_pattern(r"cudafe\+\+' died with status 0xC0000005")
def front_end_crashes(match: Match, log: LogContext) -> Cause | None:
    """Known to happen with the 32-bit compiler; otherwise the cause is not known."""
    if not re.search(r"(?i)Hostx(?:86|64)[\\/]+x86", match.surroundings):
        return None
    return mixed_architectures("nvcc was given the cl.exe for x86, and compiles for x64 only", log)


@log_pattern(
    r"different than (?:the )?one specified with -ccbin",
    r"Could not find (?:the )?compiler (?:set|specified) in (?:the )?environment variable CUDAHOSTCXX",
    r"Failed to (?:preprocess|run) host compiler properties",
    r"nvcc fatal : Failed to run [^\n]{0,300}?cl(?:\.exe)? ",
)
def host_compiler_unusable(match: Match, log: LogContext) -> Cause:
    differs = "ccbin" in match.words
    message = "nvcc's host compiler " + ("is not the cl.exe on PATH" if differs else "is one that cannot be run")
    fixes = [cuda.clear_host_compiler(), msvc.activate_toolset(log["root"]), msvc.forget_cmake_cache()]
    return Cause("cudahostcxx-invalid", "CUDAHOSTCXX", message, fixes)


@log_pattern(
    r"CUDA_HOME environment variable is not set",
    r"CUDA_HOME (?:does not exist|is not set|not found)",
    r"nvcc(?:\.exe)?['\"] (?:is not recognized|[^\x00-\x7f]{2}|n.est pas reconnu|ist entweder|no se reconoce)",
    r"nvcc: (?:command )?not found",
    r"No such file or directory: '[^'\n]{0,300}nvcc(?:\.exe)?'",
    r"nvcc(?:\.exe)?' failed: (?:No such file|None)",
    r"The nvcc binary could not be located",
    r"The CUDA Toolkit (?:v[\d.]{0,6} )?directory '[^'\n]{0,300}' does not exist",
    r"nvcc was not found\. Are you sure",
)
def toolkit_not_found(match: Match, log: LogContext) -> Cause:
    cause = no_cuda("the build found no CUDA toolkit", log)
    if "CUDA_HOME environment" not in match.words:
        return cause
    note = "torch says this too when it is a CPU-only build, as PyPI's is for Windows: then torch.version.cuda is None."
    return Cause(cause.rule, cause.subject, cause.message, cause.fixes, [note])


@log_pattern(r"No CUDA toolset found", r"MSB4019\b[^\n]{0,400}?CUDA (\d\d?\.\d)\.props")
def integration_missing(match: Match, log: LogContext) -> Cause:
    version = match.name or log["cuda"]
    fixes = [msvc.set_generator("Ninja"), cuda.install_cuda(version, again=True)]
    if version and log["root"]:
        folder = paths.join(log["root"], f"MSBuild\\Microsoft\\VC\\v{log.visual_studio[:2]}0\\BuildCustomizations")
        fixes.insert(0, cuda.copy_integration(paths.join(cuda.TOOLKITS_FOLDER, f"v{version}"), folder))
    note = "CUDA's installer adds them only to a Visual Studio that is there first, and often not to Build Tools."
    return Cause("cuda-vs-integration-missing", "MSBuild", "Visual Studio lacks CUDA's MSBuild files", fixes, [note])


@log_pattern(
    r"The detected CUDA version \((\d\d?\.\d)\) mismatches the version that was used to compile PyTorch \((\d\d?\.\d)",
    r"The detected CUDA version \(%s\) mismatches[^\n]{0,200}?'(\d\d?\.\d)', '(\d\d?\.\d)'",
    r"does not match the version used to compile Py[Tt]orch binaries",
    r"were compiled with different CUDA (?:major )?versions",
    r"FindCUDA says CUDA version is",
)
def versions_differ(match: Match, log: LogContext) -> Cause:
    if not match.groups:
        fixes = [Fix("install the toolkit, torch and its companions for one CUDA version"), ASK_THE_MACHINE]
        return Cause("cuda-version-mismatch", "CUDA", "the build mixes CUDA versions", fixes)
    toolkit, torch = match.groups
    fixes = [
        cuda.select_cuda(paths.join(cuda.TOOLKITS_FOLDER, f"v{torch}")),
        first_install(cuda.install_cuda(torch)),
        cuda.install_cuda_torch(toolkit, log.python, torch_in(log)),
    ]
    message = f"the toolkit is CUDA {toolkit}, but torch was built with CUDA {torch}"
    return Cause("cuda-version-mismatch", f"CUDA {toolkit}", message, fixes)


@log_pattern(
    r"Unsupported gpu architecture '(?:compute|sm)_(\d{2,3})",
    r"Value '(?:sm|compute)_(\d{2,3})\w?' is not defined for option 'gpu",
    r"Unknown CUDA arch \((\d\d?\.\d)[^)\n]{0,10}\) or GPU not supported",
    r"Unknown CUDA Architecture Name (\d\d?\.\d)",
    r"invalid value for --gpu-architecture",
)
def architecture_unsupported(match: Match, log: LogContext) -> Cause:
    number = int(match.name.replace(".", "") or 0)
    who = "this torch" if "Unknown" in match.words else _names(log)[0]
    known = cuda_release(log["cuda"])
    usable = cuda.common_architectures(known.architectures if known else ())
    listing = cuda.set_architecture_list([each for each in usable if number < 75 or each < number] or [70])
    releases = releases_for_architecture(number)
    if "Unknown" in match.words:
        fixes = [cuda.install_cuda_torch(releases[0] if releases else "", log.python), listing]
    elif number < 75:  # Dropped from newer toolkits.
        fixes = [listing, *filter(None, [cuda.cuda_for_architecture(number, log["cuda"])])]
    else:
        fixes = [*filter(None, [cuda.cuda_for_architecture(number, log["cuda"] or "9.0")]), listing]
    what = f"compute capability {capability_text(number)}" if number else "this GPU"
    notes = [f"CUDA {releases[0]} to {releases[-1]} can."] if releases and "Unknown" not in match.words else []
    return Cause("cuda-arch-unsupported", f"sm_{number}", f"{who} cannot compile for {what}", fixes, notes)


@log_pattern(
    r"^IndexError: list index out of range",
    r"Unsupported gpu architecture '(?:compute_'|native'|'|compute_No CUDA)",
    r"CUDA_ARCHITECTURES is (?:empty for target|set to \"native\", but no (?:NVIDIA )?GPU)",
    r"CMAKE_CUDA_ARCHITECTURES must be non-empty",
)
def no_architectures(match: Match, log: LogContext) -> Cause | None:
    if match.words.startswith("IndexError") and not re.search(r"arch_list\[|_get_cuda_arch_flags", match.before[-400:]):
        return None
    if "must be non-empty" in match.words and "identification is unknown" in match.before:
        return None  # nvcc does not work at all.
    fixes = [cuda.set_architecture_list()]
    if "CUDA_ARCHITECTURES" in match.words:
        fixes = [Fix("name the GPUs to compile for, with -DCMAKE_CUDA_ARCHITECTURES or the CUDAARCHS variable")]
    message = "the build names no GPU architecture, and found no GPU to take one from"
    return Cause("cuda-arch-list-missing", "architectures", message, fixes)
