"""The machine's limits, as Python, cmd, ninja and MSBuild report them."""

from __future__ import annotations

import re

from buildcheck.analysis.fixes import system
from buildcheck.analysis.logs.context import LogContext
from buildcheck.analysis.logs.matching import Cause, Match, log_pattern
from buildcheck.analysis.logs.signs.compiler import too_many_sections
from buildcheck.rules.system.command_line_too_long import command_too_long
from buildcheck.rules.system.disk_full import disk_full
from buildcheck.rules.system.file_locked import file_locked
from buildcheck.rules.system.out_of_memory import out_of_memory, paging_file_full
from buildcheck.rules.system.path_too_long import path_too_long

_PATH = re.compile(r"""['"“]((?:[A-Za-z]:)?[^'"”\n]{0,600}[\\/][^'"”\n]{1,300}|[^'"”\s]{1,200}\.\w{1,4})['"”]""")
_BINARIES = (".pyd", ".dll", ".exe")


def _path_in(match: Match) -> str:
    found = _PATH.search(match.words + " " + match.rest_of_message) or _PATH.search(match.lead[-900:])
    return found[1].replace("\\\\", "\\") if found else ""


@log_pattern(
    r"The input line is too long",
    r"The command line is too long",
    r"Die (?:eingegebene Zeile|Befehlszeile) ist zu lang",
    r"La ligne (?:entr.{1,2}e|de commande) est trop longue",
    r"La l.{1,2}nea de (?:entrada|comandos) es demasiado larga",
    r"A linha de (?:entrada|comando) .{1,2} muito longa",
    r"Linea in ingresso troppo lunga",
    r"Слишком длинная (?:входная|командная) строка",
    r"(?:输入行|命令行|輸入行|命令列)太[长長]",
    r"(?:入力行|コマンド ライン)が長すぎます",
    r"(?:입력 줄|명령줄)이 너무 깁니다",
    r"is the command line too long\?",
    r"CreateProcess(?: failed)?: The (?:parameter is incorrect|filename or extension is too long)",
    r"Argument list too long",
)
def line_too_long(match: Match, log: LogContext) -> Cause:
    if re.search(r"(?i)vcvars|vsdevcmd|activate|input line|输入行|入力行|eingegebene|entr|входная", match.surroundings):
        message = "a line passed cmd's limit of 8,191 characters; usually PATH has, by calling vcvarsall.bat again"
        return Cause("command-line-too-long", "PATH", message, [system.shorten_path()])
    return command_too_long("a command of the build")


@log_pattern(r"\[WinError 206\]", r"os error 206\)")
def name_or_command_too_long(match: Match, log: LogContext) -> Cause:
    """Windows has one number for both. Only for a path does Python name it."""
    if not _path_in(match) and re.search(r"CreateProcess|_execute_child|spawn|link\.exe", match.before + match.line):
        return command_too_long("a command of the build")
    return path_too_long()


@log_pattern(
    r"does not have Windows Long Path support enabled",
    r"Filename (?:longer than 260 characters|too long)",
    r"exceeds the OS max path limit",
    r"The specified path, file name, or both are too long",
    r"must be less than 260 characters",
    r"MSB(?:3491|4184)\b[^\n]{0,900}\b260\b",
    r"File name too long",
    role="diagnostic",
)
def path_over_limit(match: Match, log: LogContext) -> Cause | None:
    return None if "warning" in match.lead.lower() else path_too_long()


@log_pattern(r"No such file or directory: (?=['\"])", r"\[WinError 3\]", r"error: could not create (?=')", r"FTK1011\b")
def long_path_not_found(match: Match, log: LogContext) -> Cause | None:
    path = _path_in(match)
    is_long = len(path) >= 260 or ("could not create" in match.words and len(path) >= 170)
    return path_too_long(path) if is_long and "\\" in path else None


@log_pattern(
    r"\[WinError (?:1455|8)\]",
    r"os error 1455\)",
    r"The paging file is too small",
    r"LLVM ERROR: out of memory",
    r"out of memory allocating \d",
    r"virtual memory exhausted",
    r"Catastrophic error: out of memory",
    r"catastrophic error: out of memory",
    r"Memory allocation failure",
    r"died (?:due to signal 9|with status 0xC0000017)",
    r"^MemoryError\b",
    r"System\.OutOfMemoryException",
    r"^memory allocation of \d{1,15} bytes failed",
)
def memory_exhausted(match: Match, log: LogContext) -> Cause:
    if re.search(r"1455|paging", match.words) and not re.search(r"cl\.exe|nvcc|ninja", match.surroundings):
        return paging_file_full()
    return out_of_memory("the machine", match.surroundings)


@log_pattern(
    r"No space left on device", r"\[WinError 112\]", r"There is not enough space on the disk", r"os error 112\)"
)
def no_space(match: Match, log: LogContext) -> Cause:
    return disk_full()


@log_pattern(
    r"\[WinError (32|1224)\]",
    r"os error (32)\)",
    r"because it is being used by (another) process",
    r"MSB(3027|3021)\b",
    r"\[WinError 5\]",
    r"os error 5\)",
    r"Permission denied(?=: ['\"])",
    r"error: could not (?:delete|create) (?=')",
)
def file_in_use(match: Match, log: LogContext) -> Cause | None:
    """Windows calls the deletion of a loaded module "access denied", as it does a lack of rights."""
    path = _path_in(match)
    if not path and (quoted := re.search(r"`([^`\n]{1,400})`", match.lead)):
        path = quoted[1]
    is_loaded = path.lower().endswith(_BINARIES) and "program files" not in path.lower()
    if match.name == "another" and re.search(r"WinError|MSB30", match.lead):
        return None
    return file_locked(path) if match.groups or is_loaded else None


@log_pattern(r"too many sections \(\d", r"file too big(?=\n|')", r"File too big")
def assembler_limit(match: Match, log: LogContext) -> Cause:
    return too_many_sections("", "-Wa,-mbig-obj")
