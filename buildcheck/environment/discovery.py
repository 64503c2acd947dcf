"""Find the Python under test, and gather its facts: by asking it on Windows, by reading its folder elsewhere."""

from __future__ import annotations

import json
import re
from dataclasses import replace

from buildcheck.core import paths
from buildcheck.core.errors import BuildcheckError
from buildcheck.environment.interpreter import Interpreter, runtime_named
from buildcheck.formats.pe.image import BadImage
from buildcheck.formats.pe.tables import read_architecture
from buildcheck.machine.base import Machine
from buildcheck.machine.probes import probe_path

_PROBE_SECONDS = 20
_PROBE_MARK = b"buildcheck-facts "
_EXECUTABLES = ("python.exe", "Scripts/python.exe", "python_d.exe", "Scripts/python_d.exe", "bin/python.exe")


def find_python(machine: Machine, requested: str | None, running: str | None = None) -> Interpreter:
    """The `requested` one; else `running`, the interpreter behind `python -m`; else the active one; else PATH's."""
    if choice := requested or running:
        return describe_python(machine, choice)
    for variable in ("VIRTUAL_ENV", "CONDA_PREFIX"):
        if (folder := machine.environment.get(variable)) and _executable_in(machine, folder):
            return describe_python(machine, folder)
    if found := _on_path(machine, "python") or _on_path(machine, "py"):
        return describe_python(machine, found)
    raise BuildcheckError("no Python is active or on PATH. Name one with --python")


def describe_python(machine: Machine, path: str) -> Interpreter:
    """`path` is an interpreter or its folder, or the name of a program on PATH."""
    executable = _executable_for(machine, path)
    failure = ""
    if machine.is_windows:
        outcome = machine.run([executable, "-S", "-B", probe_path("interpreter_facts.py")], timeout=_PROBE_SECONDS)
        if interpreter := _from_probe(machine, outcome.stdout):
            return interpreter
        last_words = outcome.stderr.decode(machine.console_encoding, "replace").strip().splitlines()[-1:]
        failure = outcome.failure or f"exited with status {outcome.status}: {''.join(last_words)[:200]}"
    if interpreter := _from_folder(machine, executable):
        return interpreter
    if failure:
        raise BuildcheckError(f"{executable} is not a working Python: it {failure}")
    home = _venv_settings(machine, executable)[1].get("home")
    if home:
        raise BuildcheckError(f"{path} is a virtual environment whose base Python, {home}, is not on this machine")
    raise BuildcheckError(f"{path} is not a Windows Python: there is no python3XX.dll beside it")


def _on_path(machine: Machine, name: str) -> str | None:
    names = [name] if paths.suffix(name) in (".exe", ".bat") else [name + ".exe", name + ".bat"]
    for folder in machine.path_folders():
        # The Store's python.exe is an alias rather than a regular file, so it is found by listing.
        is_alias_folder = paths.name(folder).lower() == "windowsapps"
        for candidate in names:
            path = paths.join(folder, candidate)
            if machine.is_file(path) or (is_alias_folder and machine.glob(folder, candidate)):
                return path
    return None


def _executable_in(machine: Machine, folder: str) -> str | None:
    return next(filter(machine.is_file, (paths.join(folder, name) for name in _EXECUTABLES)), None)


def _executable_for(machine: Machine, path: str) -> str:
    full = machine.absolute(path)
    if machine.is_folder(full):
        if found := _executable_in(machine, full):
            return found
        raise BuildcheckError(f"{path} is not a Windows Python: it holds no python.exe or Scripts\\python.exe")
    if paths.name(path) == path and (found := _on_path(machine, path)):
        return found
    for name in (paths.name(full), paths.name(full) + ".exe"):
        if any(entry.name.lower() == name.lower() for entry in machine.entries(paths.parent(full))):
            return paths.join(paths.parent(full), name)
    raise BuildcheckError(f"there is no Python at {path}")


def _from_probe(machine: Machine, output: bytes) -> Interpreter | None:
    try:
        facts = json.loads(output.rpartition(_PROBE_MARK)[2].splitlines()[0])
        banner, implementation = facts["banner"], facts["implementation"]
        bare = Interpreter(
            version=tuple(facts["version"]),
            arch="arm64" if "ARM64" in banner else "x64" if facts["bits"] == 64 else "x86",
            executable=facts["executable"],
            base_prefix=facts["base_prefix"],
            debug=facts["debug"],
            free_threaded=facts["free_threaded"],
        )
    except (ValueError, LookupError, TypeError):
        return None
    if implementation != "cpython":
        raise BuildcheckError(f"{bare.executable} is {implementation}; buildcheck knows how CPython works, only")
    if not machine.is_file(paths.join(bare.base_prefix, bare.dll_name)):  # Built from source, in PCbuild\amd64.
        folder = paths.parent(facts["base_executable"])
        bare = replace(bare, base_prefix=folder) if machine.is_file(paths.join(folder, bare.dll_name)) else bare
    return _with_layout(machine, bare, facts["user_site"], is_mingw="GCC" in banner or "MINGW" in banner.upper())


def _from_folder(machine: Machine, executable: str) -> Interpreter | None:
    base = _venv_settings(machine, executable)[1].get("home") or paths.parent(executable)
    stem = paths.name(executable).lower().removesuffix(".exe")
    debug, free_threaded = stem.endswith("_d"), bool(re.search(r"\dt(_d)?$", stem))
    runtimes = [
        ((runtime.debug == debug, runtime.free_threaded == free_threaded, runtime.minor), runtime, entry.name)
        for entry in machine.entries(base)
        if (runtime := runtime_named(entry.name)) and runtime.minor is not None
    ]
    if not runtimes:
        return None
    _, runtime, dll = max(runtimes)
    try:
        with machine.open(paths.join(base, dll)) as file:
            arch = read_architecture(file)
    except (OSError, BadImage) as error:
        raise BuildcheckError(f"{paths.join(base, dll)} cannot be read: {error}") from error
    version = (runtime.major, runtime.minor or 0)
    bare = Interpreter(version, arch, executable, "", base, runtime.debug, runtime.free_threaded)
    return _with_layout(machine, bare, "", is_mingw=dll.lower().startswith("lib"))


def _venv_settings(machine: Machine, executable: str) -> tuple[str, dict[str, str]]:
    """The virtual environment's folder and its pyvenv.cfg, or nothing."""
    for folder in (paths.parent(executable), paths.parent(paths.parent(executable))):
        if (text := machine.read_text(paths.join(folder, "pyvenv.cfg"))) is not None:
            pairs = (line.partition("=") for line in text.splitlines())
            return folder, {name.strip().lower(): value.strip() for name, _, value in pairs}
    return "", {}


def _with_layout(machine: Machine, bare: Interpreter, user_site: str, *, is_mingw: bool) -> Interpreter:
    base = bare.base_prefix
    venv, settings = _venv_settings(machine, bare.executable)
    origin = "mingw" if is_mingw else _origin(machine, base)
    sees_base = not venv or settings.get("include-system-site-packages", "").lower() == "true"
    sites = [paths.join(venv, "Lib", "site-packages")] if venv else []
    if sees_base:
        sites += [user_site, paths.join(base, "Lib", "site-packages")]
    manager = "uv" if "uv" in settings else "conda" if origin == "conda" and not venv else "pip"
    return replace(bare, prefix=venv or base, origin=origin, manager=manager, site_folders=tuple(filter(None, sites)))


def _origin(machine: Machine, base: str) -> str:
    if machine.is_folder(paths.join(base, "conda-meta")):
        return "conda"
    if "\\windowsapps\\" in paths.key(base):
        return "store"
    if machine.glob(base, "python*._pth") and not machine.is_folder(paths.join(base, "include")):
        return "embedded"
    if re.match(r"cpython-\d.*-windows-", paths.name(base)):
        return "uv"
    return "python.org"
