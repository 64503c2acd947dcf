"""A script that assigns variables. It holds plain values only, so applying it twice is the same as once."""

from __future__ import annotations

import re
from collections.abc import Mapping

from buildcheck.core.shell.quoting import (
    bash_assignment,
    batch_assignment,
    powershell_ascii_string,
    powershell_variable,
)
from buildcheck.core.shell.render import Shell

_PLAIN_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")


def assignment_script(title: str, variables: Mapping[str, str], shell: Shell, console_encoding: str) -> bytes:
    """An empty value removes its variable. cmd reads a .bat file in the console's code page."""
    title = re.sub(r"[^A-Za-z0-9 .,:-]", " ", title)
    plain = {name: value for name, value in variables.items() if _PLAIN_NAME.fullmatch(name)}
    if shell == "bash":
        lines = [f"# {title}", *(bash_assignment(name, value) for name, value in plain.items())]
        return "".join(line + "\n" for line in lines).encode("utf-8", "replace")
    if shell == "powershell":
        values = {name: powershell_ascii_string(value) if value else "$null" for name, value in plain.items()}
        lines = [f"# {title}", *(f"{powershell_variable(name)} = {value}" for name, value in values.items())]
        return "".join(line + "\r\n" for line in lines).encode("ascii")
    return _batch_file(title, plain, console_encoding)


def _batch_file(title: str, variables: Mapping[str, str], console_encoding: str) -> bytes:
    # Removing a variable that is not set would leave an error level behind.
    guards = {name: "" if value else f"if defined {name} " for name, value in variables.items()}
    lines = [f"@rem {title}", *(f"@{guards[name]}{batch_assignment(name, value)}" for name, value in variables.items())]
    text = "".join(line + "\r\n" for line in lines)
    try:
        return text.encode(console_encoding)
    except UnicodeEncodeError:
        code_page = re.sub(r"[^0-9]", "", console_encoding) if console_encoding.startswith("cp") else ""
        code_page = code_page or {"gbk": "936"}.get(console_encoding, "65001")
        return f"@chcp 65001 >nul\r\n{text}@chcp {code_page} >nul\r\n".encode("utf-8", "replace")
