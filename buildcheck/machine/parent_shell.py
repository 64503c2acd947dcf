"""Which shell the user typed the command in."""

from __future__ import annotations

import os
import sys

from buildcheck.core.shell.render import Shell

_BY_PROGRAM: dict[str, Shell] = {
    "cmd.exe": "cmd",
    "powershell.exe": "powershell",
    "powershell_ise.exe": "powershell",
    "pwsh.exe": "powershell",
    "bash.exe": "bash",
    "sh.exe": "bash",
    "zsh.exe": "bash",
}


def detect_shell() -> Shell:
    """Off Windows the fixes are for some Windows machine, and cmd is the shell that all of them have."""
    if sys.platform == "win32":
        from buildcheck.machine.ancestors import ancestors

        for process in ancestors():
            shell = _BY_PROGRAM.get(os.path.basename(process.program).lower())
            if shell and not (shell == "cmd" and _is_shim(process.command_line)):
                return shell
        return _shell_from_variables()
    return "cmd"


def _is_shim(command_line: str) -> bool:
    """`cmd /c` is a launcher's shim, such as pyenv's, rather than the user's prompt. CI's own has CALL."""
    return "/c" in command_line.lower().split() and "call " not in command_line.lower()


def _shell_from_variables() -> Shell:
    if "MSYSTEM" in os.environ:
        return "bash"
    # cmd defines PROMPT; PowerShell adds the user's own folder to PSModulePath.
    in_powershell = "PROMPT" not in os.environ and os.environ.get("PSMODULEPATH", "").count(";") >= 2
    return "powershell" if in_powershell else "cmd"
