"""Quoting for each shell, so that a path stays a path whatever it holds."""

import re
import shlex

_CMD_BARE = re.compile(r"[\w@+:./\\-][\w@+=:./\\-]*")
_POWERSHELL_BARE = re.compile(r"(?:--\w[\w-]*|-\w+|[\w/\\][\w+=:./\\-]*)")
_LINE_BREAKS = re.compile(r"[\r\n\0]")


def cmd_word(word: str) -> str:
    """One argument, typed at cmd's prompt."""
    word = _LINE_BREAKS.sub(" ", word)
    if _CMD_BARE.fullmatch(word):
        return word
    # `%` expands even inside quotes, so it is escaped between two quoted runs. `""` is a literal
    # quote to the C runtime, and leaves cmd's own idea of being inside quotes as it was.
    runs = (re.sub(r'(?<!\\)(\\+)(?="|$)', r"\1\1", run) for run in word.split("%"))
    return "^%".join('"' + run.replace('"', '""') + '"' if run or not word else "" for run in runs)


def cmd_assignment(name: str, value: str) -> str:
    """Typed at cmd's prompt."""
    text = _LINE_BREAKS.sub(" ", f"{name}={value}")
    if "%" in text or '"' in text:
        return "set " + re.sub(r'[%"^&|<>()]', r"^\g<0>", text)
    return f'set "{text}"'


def batch_assignment(name: str, value: str) -> str:
    """In a .bat file, where `%` is doubled rather than escaped."""
    text = _LINE_BREAKS.sub(" ", f"{name}={value}").replace("%", "%%")
    return "set " + re.sub(r'["^&|<>()]', r"^\g<0>", text) if '"' in text else f'set "{text}"'


def powershell_string(text: str) -> str:
    # PowerShell also ends a string at a typographic quote.
    return "'" + re.sub("['\u2018\u2019\u201a\u201b]", r"\g<0>\g<0>", _LINE_BREAKS.sub(" ", text)) + "'"


def powershell_ascii_string(text: str) -> str:
    """An expression in plain ASCII, which survives whatever code page a pipe or a file is read in."""
    if text.isascii():
        return powershell_string(text)
    escaped = re.sub(r'[`"$]', r"`\g<0>", _LINE_BREAKS.sub(" ", text))
    data = escaped.encode("utf-16-be", "surrogatepass")
    units = (int.from_bytes(data[at : at + 2], "big") for at in range(0, len(data), 2))
    return '"' + "".join(chr(unit) if unit < 0x80 else f"$([char]0x{unit:X})" for unit in units) + '"'


def powershell_variable(name: str) -> str:
    return f"$env:{name}" if name.isidentifier() else "${env:" + re.sub(r"[`{}]", r"`\g<0>", name) + "}"


def powershell_word(word: str) -> str:
    # A bare 1.10 or 0x10 would be read as a number and passed on in another spelling.
    return word if _POWERSHELL_BARE.fullmatch(word) and not word[0].isdigit() else powershell_string(word)


def bash_word(word: str) -> str:
    return shlex.quote(_LINE_BREAKS.sub(" ", word))


def msys_path(path: str) -> str:
    """C:\\Tools as Git Bash lists it in PATH: /c/Tools."""
    return re.sub(r"^([A-Za-z]):", lambda drive: "/" + drive[1].lower(), path).replace("\\", "/")


def bash_assignment(name: str, value: str) -> str:
    """Git Bash keeps PATH in its own form, and turns it back for Windows programs. Other lists stay as they are."""
    if name.upper() == "PATH":
        name, value = "PATH", ":".join(msys_path(folder) for folder in value.split(";") if folder)
    return f"export {name}={bash_word(value)}" if value else f"unset {name}"
