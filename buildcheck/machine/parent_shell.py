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
    if sys.platform != "win32":
        return "cmd"
    return _nearest_shell_process() or _shell_from_variables()


def _nearest_shell_process() -> Shell | None:
    try:
        import psutil

        for process in psutil.Process().parents():
            shell = _BY_PROGRAM.get(process.name().lower())
            # `cmd /c` is a launcher's shim, such as pyenv's, rather than the user's prompt. CI's own has CALL.
            if shell and not (shell == "cmd" and _is_shim(process.cmdline())):
                return shell
    except Exception:  # psutil is itself a native extension, in an environment that may be broken.
        return None
    return None


def _is_shim(command_line: list[str]) -> bool:
    words = " ".join(command_line[1:]).lower()
    return "/c" in words.split() and "call " not in words


def _shell_from_variables() -> Shell:
    if "MSYSTEM" in os.environ:
        return "bash"
    # cmd defines PROMPT; PowerShell adds the user's own folder to PSModulePath.
    in_powershell = "PROMPT" not in os.environ and os.environ.get("PSMODULEPATH", "").count(";") >= 2
    return "powershell" if in_powershell else "cmd"
