"""Real shells: cmd on Windows or under Wine, and this machine's own PowerShell and bash."""

import os
import shutil
import subprocess
import sys
from functools import cache

from tests.lab.setup import NATIVE, conda_environment, program


def type_in_cmd(windows, lines, folder, env=None):
    """At cmd's prompt, whose rules are not a .bat file's. From a pipe, Wine's cmd would take one line only."""
    (folder / "typed.txt").write_bytes("".join(line + "\r\n" for line in (*lines, "exit")).encode("cp437"))
    return windows.run("cmd", "/d", "/c", "cmd /d < typed.txt", env=env, cwd=folder)


@cache
def powershell():
    """The command and variables that start PowerShell: the installed one, else conda-forge's."""
    offline = {"POWERSHELL_TELEMETRY_OPTOUT": "1", "POWERSHELL_UPDATECHECK": "Off"}
    if found := shutil.which("pwsh") or shutil.which("powershell"):
        return found, offline
    folder = conda_environment("powershell", "powershell")
    return str(folder / "bin" / "pwsh"), offline | {"DOTNET_ROOT": str(folder / "lib" / "dotnet")}


def run_script(shell, script, folder, env=None):
    """Run `script`, which is text or bytes, in bash or PowerShell."""
    variables = {}
    if shell == "bash":
        # On Windows, the bash.exe on PATH may be the Linux subsystem's.
        git = ["C:/Program Files/Git/bin"] if NATIVE else []
        argv, name, encoding = [program("bash", "bash", folders=git)], "script.sh", "utf-8"
    else:
        executable, variables = powershell()
        argv, name = [executable, "-NoProfile", "-ExecutionPolicy", "Bypass", "-File"], "script.ps1"
        encoding = "utf-8-sig"
    (folder / name).write_bytes(script if isinstance(script, bytes) else script.encode(encoding))
    environment = os.environ | variables | (env or {})
    done = subprocess.run([*argv, name], cwd=folder, env=environment, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0 and not done.stderr, done.stdout + done.stderr
    return done.stdout


def print_variables(shell):
    """A line that prints the shell's variables as JSON, through this Python."""
    code = "import json, os; print(json.dumps(dict(os.environ)))"
    call = "& " if shell == "powershell" else ""
    return f"{call}'{sys.executable}' -c '{code}'"
