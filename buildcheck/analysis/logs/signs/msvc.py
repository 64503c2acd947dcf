"""A build that cannot find, set up or start Microsoft's compiler."""

from __future__ import annotations

import re

from buildcheck.analysis.fixes import cuda, msvc, system
from buildcheck.analysis.fixes.general import ASK_THE_MACHINE, first_install
from buildcheck.analysis.logs.context import LogContext
from buildcheck.analysis.logs.matching import Cause, Match, log_pattern
from buildcheck.core.findings import Fix
from buildcheck.core.steps import Snippet
from buildcheck.knowledge.msvc import toolset_component
from buildcheck.rules.cuda.cuda_toolkit_missing import no_cuda
from buildcheck.rules.msvc.msvc_missing import no_compiler
from buildcheck.rules.msvc.vcvars_not_active import no_prompt
from buildcheck.rules.msvc.windows_sdk_missing import no_sdk

_TOOLS = ("cl", "link", "nmake", "msbuild", "MSBuild")
# cmd's "is not recognized as an internal or external command", as far as it takes to tell it from other sentences.
_NOT_A_COMMAND = (
    r"(?:is not recognized|n.est pas reconnu|ist entweder falsch|no se reconoce|n.o . reconhecido|non . riconosciuto"
    r"|не является|不是[内內]部|は、内部コマンド|은\(는\) 내부|[^\x00-\x7f]{2})"
)
_LAST_TOOLSETS = {"v140": "14.0", "v141": "14.16", "v142": "14.29", "v143": "14.44", "v145": "14.50"}


@log_pattern(
    r"Microsoft Visual C\+\+ \d\d?\.\d(?: or greater)? is required",
    r"Unable to find vcvarsall\.bat",
    r"MSB4019\b[^\n]{0,400}?Microsoft\.Cpp\.Default\.props",
    r"Unable to find a compatible Visual Studio installation",
    r"Could not find any Visual Studio installation",
    r"scikit-build could not get a working generator for your system\.[^\n]{0,40}\n[^\n]{0,60}(?i:windows)",
)
def setuptools_finds_no_compiler(match: Match, log: LogContext) -> Cause:
    return no_compiler("the build found no Microsoft C++ compiler")


@log_pattern(r"Failed to find C compiler\. Please specify via CC")
def triton_finds_no_compiler(match: Match, log: LogContext) -> Cause | None:
    return no_compiler("Triton found no C compiler") if log["windows"] else None


@log_pattern(
    r"linker `link\.exe` not found", r"you may need to install Visual Studio build tools with", role="diagnostic"
)
def cargo_finds_no_linker(match: Match, log: LogContext) -> Cause | None:
    if match.words.startswith("you") and re.search(r"LNK\d{4}|link --help", match.before):
        return None
    return no_compiler("Rust found no link.exe, which comes with Microsoft's C++ compiler")


@log_pattern(r"Unknown compiler\(s\): \[\[([^\n]{0,300})", r"Compiler (cl)(?:\.exe)? cannot compile programs")
def meson_finds_no_compiler(match: Match, log: LogContext) -> Cause | None:
    if match.name == "cl":
        return no_prompt("cl.exe cannot compile meson's test program", log)
    return no_compiler("meson found no C or C++ compiler") if "'cl'" in match.name else None


@log_pattern(
    r"Cannot find compiler '(cl)\.exe' in PATH",
    r"Command '\['where', '(cl)'\]' returned non-zero",
    *(rf"{tool}(?<=['\"]({tool}))(?:\.exe)?['\"] {_NOT_A_COMMAND}" for tool in _TOOLS),
    rf"The term '({'|'.join(_TOOLS)})(?:\.exe)?' is not recognized",
    r"cl(?<=\s(cl))(?:\.exe)?: command not found",
    r"command '(cl|link)\.exe' failed: (?:No such file|None)",
    r"Compiler: (cl) is not found",
    r"ailed to find tool\.? (?:Is `|\")(cl|lib)\.exe",
)
def compiler_not_on_path(match: Match, log: LogContext) -> Cause:
    return no_prompt(f"{match.name}.exe is not on PATH", log)


@log_pattern(r"CreateProcess failed: ", r"^error: \[WinError 2\]", r"CreateProcess: (?!The param|The filename)")
def compiler_cannot_start(match: Match, log: LogContext) -> Cause | None:
    """Neither names the program, but the command above does, or torch has warned of it."""
    above, failed, below = match.before.rpartition("FAILED: ")
    command = below.partition("\n")[2] if failed else match.before.rpartition("\n")[2]
    if failed and not command:  # Trimmed logs keep only ninja's progress line above.
        command = above.rstrip().rpartition("\n")[2].partition("] ")[2]
    if re.match(r"cl(?:\.exe)? ", command) or (log["no_cl"] and "nvcc" not in command[:200]):
        return no_prompt("cl.exe is not on PATH", log)
    if re.match(r".{0,200}\bnvcc(?:\.exe)?\"? ", command):
        return no_cuda("nvcc is not where the build looked for it", log)
    return None


@log_pattern(r"C1034: (\S{1,100}): ", r"no include path set", role="diagnostic")
def no_include_path(match: Match, log: LogContext) -> Cause:
    return no_prompt("INCLUDE is not set", log)


@log_pattern(r"VC environment is activated but DISTUTILS_USE_SDK is not set", role="diagnostic")
def prompt_not_declared(match: Match, log: LogContext) -> Cause:
    """torch raises this UserWarning as an exception."""
    message = "torch refuses to build in a developer prompt unless DISTUTILS_USE_SDK is set"
    return Cause("distutils-use-sdk", "DISTUTILS_USE_SDK", message, [msvc.use_active_prompt()])


@log_pattern(
    r"MSB8036\b",
    r"MSB8037\b",
    r"RC1015\b[^\n]{0,80}?(?i:windows|winres)\.h",
    r"Windows SDK (?:was not|not) found",
    r"Could not find an appropriate version of the Windows 10 SDK",
    r"command \"(?:rc /fo|CMAKE_MT-NOTFOUND)",
    r"No CMAKE_RC_COMPILER could be found",
    r"TRK0005[^\n]{0,60}\"(?i:rc|mt)\.exe",
)
def sdk_not_found(match: Match, log: LogContext) -> Cause:
    if version := "MSB" in match.words and re.search(r"\b(?:10\.0\.\d{5}\.\d|8\.1)\b", match.rest_of_message):
        fixes = [
            Fix("aim the project at an SDK that is installed", (Snippet("/p:WindowsTargetPlatformVersion=10.0"),)),
            Fix("if there is none, add one", msvc.add_sdk(log["root"], log.visual_studio).steps),
        ]
        message = f"the project asks for Windows SDK {version[0]}, which is not installed"
        return Cause("windows-sdk-missing", "Windows SDK", message, fixes)
    is_tool = re.search(r"(?i)\brc\b|_RC_|MT-NOT|mt\.exe", match.words)
    return no_sdk("rc.exe or mt.exe" if is_tool else "the SDK's folder", log)


@log_pattern(
    r"Toolset directory for version '([\d.]{1,20})' was not found",
    r"MSB8020\b[^\n]{0,200}?\b(v1\d\d)(?![\d.])",
    r"MSB8052\b[^\n]{0,80}?(14\.\d\d)",
    r"MSB8070\b[^\n]{0,80}?(14\.\d\d)",
    r"given toolset and version specification (?:v\d{3},)?version=([\d.]{1,20}) does not seem to be installed",
)
def toolset_not_installed(match: Match, log: LogContext) -> Cause:
    asked = match.name
    toolset = _LAST_TOOLSETS.get(asked, asked if asked[0] != "v" else "")
    is_offered = toolset and toolset_component(toolset, log.visual_studio)
    fixes = [msvc.add_toolset(toolset, log["root"], log.visual_studio)] if is_offered else []
    fixes.append(Fix("ask for a toolset that is installed; `buildcheck env` lists them"))
    return Cause("toolset-missing", asked, f"the build asks for MSVC toolset {asked}, which is not installed", fixes)


@log_pattern(
    r"Error executing cmd /u /c",
    r"^\[ERROR:(?:VsDevCmd|vcvars\w{0,8})\.bat\]",
    r"Could not set up the environment for Microsoft Visual Studio",
    r"Microsoft Visual Studio configuration file '[^\n']{0,30}' could not be found",
    r"The specified configuration type is missing",
    r"was unexpected at this time\.(?=[\s\S]{0,400}(?i:vcvars|vsdevcmd))",
)
def vcvars_fails(match: Match, log: LogContext) -> Cause | None:
    if "Toolset directory" in match.line:
        return None
    fixes = [ASK_THE_MACHINE, system.shorten_path(), msvc.remove_autorun()]
    return Cause("vcvars-failed", "vcvarsall.bat", "vcvarsall.bat, which sets the compiler up, failed", fixes)


@log_pattern(
    r"link(?:\.exe)?: (?:extra|missing) operand",
    r"Try 'link --help'",
    r"Found GNU link\.exe instead of MSVC",
    role="diagnostic",
)
def gnu_link(match: Match, log: LogContext) -> Cause:
    message = "the link.exe that ran is the file tool of Git or MSYS2, not Microsoft's linker"
    fixes = [msvc.put_linker_first(), first_install(msvc.install_build_tools())]
    return Cause("wrong-linker", "link.exe", message, fixes)


@log_pattern(
    r"STL100[01]\b[^\n]{0,20}?Unexpected compiler version, expected (MSVC|Clang)(?: Compiler)? (\d{1,3}\.\d{1,3})"
)
def compiler_older_than_headers(match: Match, log: LogContext) -> Cause:
    compiler, version = match.groups
    log = log.near(match.line)
    headers = f"MSVC {log.toolset}'s C++ headers" if log.toolset else "the C++ headers"
    message = f"{headers} need {compiler} {version} or newer, and an older compiler read them"
    if compiler == "Clang":
        fixes = [Fix(f"update LLVM to {version} or later"), msvc.allow_stl_mismatch()]
        return Cause("stl-compiler-mismatch", "Clang", message, fixes)
    fixes = [msvc.activate_toolset(log["root"], log.toolset)]
    notes = ["The compiler comes from one toolset, and INCLUDE from another."]
    if re.search(r"CUDAHOSTCXX|ccbin|\.cu\b|nvcc", match.surroundings):
        notes.append("CUDAHOSTCXX and -ccbin change nvcc's compiler, but not the headers that it reads.")
        older = re.search(r"(?:CUDAHOSTCXX|ccbin)[^\n]{0,160}?MSVC[\\/]+(14\.\d\d)", match.before)
        if older and older[1] != log.toolset:
            fixes.insert(0, msvc.activate_toolset(log["root"], older[1]))
        fixes.append(cuda.clear_host_compiler())
    return Cause("stl-compiler-mismatch", "MSVC", message, [*fixes, msvc.allow_stl_mismatch()], notes)
