"""PATH or a command is too long for cmd.

cmd takes lines of 8,191 characters at most. vcvarsall.bat adds to PATH on every call, and fails with "The input line is
too long" once the sum passes that. Any other command is limited to 32,767 characters, which a link of many object files
can reach.

What to do: Start from a fresh shell, and drop PATH's repeated and dead folders; `buildcheck activate` does. For a long
command, use a shorter build folder or a response file.
"""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from buildcheck.analysis.fixes import system
from buildcheck.analysis.logs.matching import Cause, Match, log_diagnostic, log_pattern
from buildcheck.core.findings import Fix
from buildcheck.core.rule import Rule

if TYPE_CHECKING:
    from buildcheck.analysis.logs.context import LogContext
    from buildcheck.analysis.logs.diagnostics import Diagnostic

RULE = Rule(is_compiler_setup=True, on_machine="confirmed")


def command_too_long(what: str) -> Cause:
    fixes = [system.use_short_folder(), Fix("split the target into static libraries, or pass fewer folders and files")]
    return Cause("command-line-too-long", "command", f"{what} is too long", fixes)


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


@log_diagnostic
def tool_command_too_long(error: Diagnostic, log: LogContext) -> Cause | None:
    what = {"D8049": "the compiler's command line", "LNK1170": "a line of the linker's response file"}.get(error.code)
    return command_too_long(what) if what else None
