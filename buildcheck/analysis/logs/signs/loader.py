"""Imports and programs that do not load."""

from __future__ import annotations

import re
from dataclasses import replace

from buildcheck.analysis.fixes import loading as fixes
from buildcheck.analysis.logs.context import LogContext
from buildcheck.analysis.logs.matching import PACKAGE_IN_PATH, Cause, Match, log_pattern
from buildcheck.analysis.logs.signs.unexplained import last_frame
from buildcheck.core import paths
from buildcheck.core.findings import Fix
from buildcheck.knowledge import loader_messages as windows
from buildcheck.knowledge.dll_owners import owner_of
from buildcheck.rules.loading.pyinit_missing import no_init_function
from buildcheck.rules.system.out_of_memory import paging_file_full
from buildcheck.rules.system.path_too_long import path_too_long

_BINARY = re.compile(r"[\w.+-]{1,120}\.(?:dll|pyd)\b")
# A program's exit status, in hexadecimal, as Python and as cmd show it.
_STATUSES = {
    0xC0000135: windows.MODULE,
    0xC0000139: windows.PROCEDURE,
    0xC0000138: windows.ORDINAL,
    0xC000007B: windows.BAD_IMAGE,
    0xC0000142: windows.INIT,
}
_SPELLINGS = {
    spelling: number
    for status, number in _STATUSES.items()
    for spelling in (f"0x{status:x}", f"0x{status:X}", str(status), str(status - (1 << 32)))
}


def _failed_load(number: int | None, name: str, match: Match, log: LogContext) -> Cause:
    packages = PACKAGE_IN_PATH.findall(match.before[-500:] + match.line)
    ask = fixes.diagnose_import(packages[-1] if packages else name if name.isidentifier() else "")
    runtime = fixes.install_redistributable(update=True)
    notes = []
    if number in (windows.PROCEDURE, windows.ORDINAL):
        rule, why = "symbol-missing", "a DLL that it uses is another version, which lacks a function"
        remedies = [ask, Fix("reinstall or rebuild it for the versions of torch, CUDA or Qt that are installed")]
    elif number == windows.BAD_IMAGE:
        rule, why = "arch-mismatch", "it, or a DLL that it needs, is for another architecture, or is damaged"
        remedies = [ask, Fix("install the build that matches Python: both 64-bit, or both 32-bit")]
    elif number == windows.INIT:
        rule, why, remedies = "dll-init-failed", "a DLL failed as it started", [ask, runtime]
        notes = ["The usual cause is an old msvcp140.dll, which another package, such as PyQt5, loaded first."]
    elif number == windows.PAGING:
        return paging_file_full()
    elif number == windows.TOO_LONG:
        return path_too_long()
    elif number == windows.SIDE_BY_SIDE:
        rule, why = (
            "side-by-side",
            "its manifest names an assembly that is absent, most often an old Visual C++ runtime",
        )
        remedies = [fixes.install_redistributable(version="2008")]
    elif number == windows.BLOCKED:
        rule, why = "dll-blocked", "Windows' security settings refuse the file"
        remedies = [Fix("look in Windows Security for what blocked it: Smart App Control, a policy or the virus scan")]
    elif "Redistributable is not installed" in match.before:  # torch has looked for it.
        rule, why = "vc-runtime-missing", "the Visual C++ Redistributable is not installed"
        remedies = [fixes.install_redistributable()]
    else:
        rule, why, remedies = "dll-not-found", "a DLL that it needs was not found", [ask, runtime]
        notes = ["Windows does not say which. Since Python 3.8, PATH is not searched for it."]
        if number is None:
            notes = ["Windows' reason is in words that buildcheck does not know; a missing DLL is the commonest."]
        elif name.lower() == "fbgemm.dll":
            notes = ["In torch 2.4.0, what it lacks is libomp140.x86_64.dll; torch 2.4.1 does not need that."]
    return Cause(rule, name, f"{name} cannot load: {why}", remedies, notes, last_frame(match))


@log_pattern(r"DLL load failed(?: while importing ([\w.]{1,100}))?(?: with error code (-?\d{1,10}))?(?= :| while|$)")
def import_fails(match: Match, log: LogContext) -> Cause:
    code = next((group for group in match.groups if group.lstrip("-").isdigit()), "")
    name = match.name if match.name != code else ""
    number = _SPELLINGS.get(code, int(code)) if code else windows.error_number(match.rest_of_message.lstrip(": "))
    return _failed_load(number, name or "an extension module", match, log)


@log_pattern(
    r"\[(?:Win)?Error (126|127|182|193|1114|14001|4551)\]",
    r"LoadLibrary\w{0,3} failed with error (126|127|193|1114)\b",
    r"cannot load library [^\n]{1,400}?error 0x(7e|7f|c1|45a)\b",
)
def numbered_load_failure(match: Match, log: LogContext) -> Cause:
    number = int(match.name, 16 if "0x" in match.words else 10)
    binary = _BINARY.search(match.words + match.rest_of_message)
    if number == windows.BAD_IMAGE and not binary and re.search(r"CreateProcess|_execute_child", match.before[-300:]):
        fix = Fix("run a script through its interpreter, as in [sys.executable, script]")
        return Cause("bad-image", "program", "a file that was run is not a Windows program", [fix])
    return _failed_load(number, binary[0] if binary else "a library", match, log)


@log_pattern(
    r"Could not find module '([^'\n]{1,400})'(?: \(or one of its dependencies\)|\. Try using the full path)",
    r"cannot proceed because ([\w.+-]{1,120}) was not found",
    r"can.t start because ([\w.+-]{1,120}) is missing",
    r"error while loading shared libraries: ([\w.+-]{1,120}\.dll)",
)
def named_dll_missing(match: Match, log: LogContext) -> Cause:
    name = paths.name(match.name)
    cause = _failed_load(windows.MODULE, name, match, log)
    if name != match.name:  # With a full path, it is as likely to be one of its dependencies.
        return replace(cause, message=f"{name}, or a DLL that it needs, was not found")
    if not (owner := owner_of(name)):
        return replace(cause, message=f"{name} was not found", notes=())
    rules = {"vc-runtime": "vc-runtime-missing", "debug-runtime": "debug-crt"}
    remedies, notes = fixes.obtain(owner, [name], log.python), [f"It comes with {owner.product}."]
    return Cause(rules.get(owner.kind, "dll-not-found"), name, f"{name} was not found", remedies, notes, cause.source)


@log_pattern(r"procedure entry point (\S{1,400}) could not be located", r"The ordinal (\d{1,6}) could not be located")
def entry_point_missing(match: Match, log: LogContext) -> Cause:
    binary = _BINARY.search(match.rest_of_message)
    return _failed_load(windows.PROCEDURE, binary[0] if binary else "a program", match, log)


@log_pattern(*(rf"{spelling}(?<![\w.]{spelling})\b" for spelling in _SPELLINGS))
def program_does_not_start(match: Match, log: LogContext) -> Cause | None:
    if not re.search(r"(?i)(?:exit|code|status|error|correctly|exception)\W{0,4}(?:with\W{1,2})?$", match.lead[-30:]):
        return None
    if "Windows fatal exception" in match.lead:  # faulthandler also reports loads whose failure is then handled.
        return None
    cause = _failed_load(_SPELLINGS[match.words], "a program", match, log)
    remedy = Fix("run `buildcheck inspect` on the program, which names the DLL at fault")
    return replace(cause, fixes=[remedy], notes=[f"That is the meaning of the exit status {match.words}."])


@log_pattern(
    r"operator (torchvision)::nms does not exist", r"Couldn't load custom C\+\+ ops\. This can happen if your PyTorch"
)
def torchvision_lost_its_operators(match: Match, log: LogContext) -> Cause:
    remedies = [fixes.diagnose_import("torchvision"), Fix("install the torchvision that was published with this torch")]
    message = "torchvision could not load its operators; most often it was built for another torch"
    return Cause("symbol-missing", "torchvision", message, remedies)


@log_pattern(r"dynamic module does not define (?:module export|init) function \((\w{1,200})")
def init_function_missing(match: Match, log: LogContext) -> Cause:
    return no_init_function(match.name)


@log_pattern(
    r"Module use of (python\w{1,6}\.dll) conflicts with this version of Python",
    r"module was compiled for (Python \d\.\d\d?), but the interpreter version is incompatible",
)
def built_for_another_python(match: Match, log: LogContext) -> Cause:
    fix = Fix("reinstall or rebuild it with the Python that imports it, and look at PYTHONPATH for another's packages")
    return Cause("python-mismatch", match.name, f"a module was built for {match.name}, not for this Python", [fix])


@log_pattern(r"OMP: Error \#15: Initializing ([\w.]{1,60}?),? but found ([\w.]{1,60}?) already")
def two_openmp_runtimes(match: Match, log: LogContext) -> Cause:
    message = "two OpenMP runtimes were loaded: " + " and ".join(dict.fromkeys(match.groups))
    return Cause("openmp-duplicate", "OpenMP", message, fixes.share_one_openmp())
