"""The calls with which a setup script runs a program, or looks for one."""

from __future__ import annotations

from buildcheck.core import paths
from buildcheck.formats.python import files
from buildcheck.formats.python.values import GAP, UNKNOWN, Call, Failure, Imported, Value, is_text, items_of, truth
from buildcheck.project.setup_script.model import ProgramUse
from buildcheck.project.setup_script.script import Script, program_name

# Those that raise an exception if the program fails, and those that always go through cmd.exe.
_CHECKED = ("check_call", "check_output", "spawn")
_THROUGH_SHELL = ("system", "popen", "getoutput", "getstatusoutput")
RUNNERS = {
    *(f"subprocess.{name}" for name in ("run", "call", "Popen", "getoutput", "getstatusoutput", *_CHECKED)),
    "os.system",
    "os.popen",
}
_SHELL_COMMANDS = "call cd chdir copy del dir echo for if md mkdir mklink move pushd rd ren rmdir set start type"


def find_program(script: Script, call: Call) -> Value:
    """As shutil.which does."""
    if not is_text(call.first):
        return UNKNOWN
    script.look_for_program(call.first, call.location)
    return UNKNOWN if call.get(2, "path") or len(call.arguments) > 1 else _locate(script, call.first)


def _locate(script: Script, command: str) -> Value:
    if command != paths.name(command):
        found = [files.exists(script, command + suffix) for suffix in ("", ".exe")]
        return command if True in found else None if found == [False, False] and paths.is_absolute(command) else UNKNOWN
    if script.host.find_program is None or ("variable", "PATH") in script.facts:
        return UNKNOWN
    return script.host.find_program(program_name(command))


def run_program(script: Script, how: str, call: Call) -> Value:
    """`how` is the name of the function, such as check_call."""
    command = call.get(0, "args")
    words = [word.strip('"') for word in command.split()] if isinstance(command, str) else items_of(command)
    if isinstance(command, str) and command.startswith('"'):
        words = [command.split('"')[1], *command.partition('" ')[2].split()]
    if words and words[0] == Imported("sys.executable"):
        arguments = tuple(str(word) for word in words[1:] if is_text(word))
        script.programs.append(ProgramUse("python", call.location, arguments))
    program = words[0] if words and isinstance(words[0], str) else GAP
    name = program_name(program)
    if is_text(name) and name not in _SHELL_COMMANDS.split():
        uses_shell = how in _THROUGH_SHELL or truth(call.keywords.get("shell", False)) is not False
        arguments = tuple(str(word) for word in words[1:] if is_text(word))
        script.programs.append(ProgramUse(name, call.location, arguments))
        script.causes.consult(f"program:{name}")
        if not uses_shell or how in _CHECKED or truth(call.keywords.get("check")):
            _need(script, program, "CalledProcessError" if uses_shell or how == "spawn" else "FileNotFoundError", call)
    script.may_have_written = True
    return UNKNOWN


def _need(script: Script, program: str, error: str, call: Call) -> None:
    name = program_name(program)
    if name == "configure" or name.endswith(".sh"):
        script.fail_over("platform", Failure("OSError", f"{program} is a shell script", call.location))
        return
    # One that is given by its path, or that the build has just made, is not looked for on PATH.
    if program == paths.name(program):
        script.note_need("program", name, error)
    if is_text(program) and _locate(script, program) is None:
        failure = Failure(error, f"{name} was not found", call.location)
        script.fail_over(f"program:{name}", failure, only_if_caught=True)
