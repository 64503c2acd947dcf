"""What the standard library and setuptools answer on 64-bit Windows with MSVC."""

from __future__ import annotations

import ntpath
from collections.abc import Callable
from fnmatch import fnmatchcase

from buildcheck.core import paths
from buildcheck.core.findings import Location
from buildcheck.project.setup_script.operations import as_path, computed, joined, known
from buildcheck.project.setup_script.state import SetupCall, State, Stopped
from buildcheck.project.setup_script.values import (
    EXTENSION_CLASSES,
    PACKAGE_FOLDER,
    UNKNOWN,
    Extension,
    FilePath,
    Imported,
    Instance,
    is_sure,
    items_of,
    truth,
)

CONSTANTS: dict[str, object] = {
    "os.name": "nt",
    "os.sep": "\\",
    "os.path.sep": "\\",
    "os.pardir": "..",
    "os.curdir": ".",
    "sys.platform": "win32",
    "sys.maxsize": 2**63 - 1,
    "sys.implementation.name": "cpython",
    "sys.version_info": (3, 12, 0),
    "sys.version_info.major": 3,
}
# The methods of build_ext, in the order in which they run.
BUILD_STEPS = ("initialize_options", "finalize_options", "run", "build_extensions", "build_extension")
EXITS = ("exit", "quit", "_exit")
_ANSWERS: dict[str, object] = {
    "system": "Windows",
    "machine": "AMD64",
    "python_implementation": "CPython",
    "get_platform": "win-amd64",
    "get_default_compiler": "msvc",
}
_PATH_FUNCTIONS: dict[str, Callable[..., object]] = {
    "join": joined,
    "dirname": ntpath.dirname,
    "basename": ntpath.basename,
    "splitext": ntpath.splitext,
    "split": ntpath.split,
    "normpath": lambda path: path,
}
_ONLY_LOOK = ("print", "len", "isinstance", "hasattr", "repr", "format", "any", "all", "info", "warn", "debug")
_EXTENSION_ARGUMENTS = """
    name sources include_dirs define_macros undef_macros library_dirs libraries runtime_library_dirs extra_objects
    extra_compile_args extra_link_args
"""


def call_imported(state: State, name: str, arguments: list[object], named: dict[str, object], at: Location) -> object:
    module, _, last = name.rpartition(".")
    first = arguments[0] if arguments else UNKNOWN
    if last in EXTENSION_CLASSES:
        return new_extension(state, arguments, named, at)
    if last == "setup":
        state.setup_calls.append(SetupCall(named, not state.branch))
        return UNKNOWN
    if last == "cythonize":
        return [first] if isinstance(first, Extension) else items_of(named.get("module_list", first))
    if last in EXITS and module in ("sys", "os", "builtins"):
        raise Stopped
    if last in _ANSWERS and module.rpartition(".")[2] in ("platform", "sysconfig", "util", "ccompiler"):
        return _ANSWERS[last]
    if last == "new_compiler" and not arguments and not named:
        return Instance({"compiler_type": "msvc"})
    if module == "sys.path" and arguments and isinstance(folder := arguments[-1], str):
        is_new = len(state.import_folders) < 10 and paths.relative(_absolute(state, folder), state.folder)
        state.import_folders += [_absolute(state, folder)] if is_new else []
    if last == "with_options":  # PyTorch's BuildExtension.
        return Imported(module)
    if name == "versioneer.get_cmdclass":
        return arguments[0] if arguments else named.get("cmdclass", {})
    if last == "get_include":
        return PACKAGE_FOLDER
    if module == "builtins" and (result := _builtin(state, last, arguments, named)) is not NotImplemented:
        return result
    if module in ("os", "os.path", "glob", "pathlib", "pathlib.Path"):
        return _about_files(state, last, arguments, named)
    if last not in _ONLY_LOOK:
        state.lose_sight_of([*arguments, *named.values()])
    return UNKNOWN


def new_extension(state: State, arguments: list[object], named: dict[str, object], at: Location) -> Extension:
    names = _EXTENSION_ARGUMENTS.split()
    settings: dict[str, object] = dict(zip(names, arguments, strict=False)) | named
    is_open = "**" in settings or UNKNOWN in arguments[2:]
    for name in names[1:]:
        value = settings.get(name, UNKNOWN if is_open else None)
        # As in setuptools, a list stays shared with the script unless it is empty or the sources.
        is_copied = name == "sources" or value is UNKNOWN or isinstance(value, tuple)
        settings[name] = [] if value is None or value == [] else items_of(value) if is_copied else value
    state.extensions.append(extension := Extension(settings, location=at))
    return extension


def _builtin(state: State, name: str, arguments: list[object], named: dict[str, object]) -> object:
    first = arguments[0] if arguments else []
    state.spend(len(first) if isinstance(first, list | tuple | dict) else 0)
    if name in ("list", "sorted", "tuple", "set", "reversed"):
        return tuple(items_of(first)) if name == "tuple" else items_of(first)
    if name == "dict":
        start = first if isinstance(first, dict) else {UNKNOWN: UNKNOWN} if arguments else {}
        return start | {UNKNOWN if key == "**" else key: value for key, value in named.items()}
    if name == "str":
        return str(first) if isinstance(first, FilePath) else computed(str, first)
    if name == "bool":
        return known(truth(first))
    if name == "map" and first == Imported("builtins.str") and len(arguments) == 2:
        return items_of(arguments[1])
    if name in ("any", "all") and isinstance(first, list | tuple) and all(map(is_sure, first)):
        truths = set(map(truth, first))
        return name == "any" if (name == "any") in truths else UNKNOWN if None in truths else name == "all"
    return NotImplemented


def _about_files(state: State, name: str, arguments: list[object], named: dict[str, object]) -> object:
    if name in ("getcwd", "cwd"):
        return state.folder if name == "getcwd" else FilePath(state.folder)
    if name == "chdir":
        state.folder = _absolute(state, arguments[0]) if arguments and isinstance(arguments[0], str) else state.folder
    if name in _PATH_FUNCTIONS:
        return computed(_PATH_FUNCTIONS[name], *arguments)
    if name in ("Path", "PurePath"):
        return as_path(computed(joined, *arguments or ["."]))
    if not arguments or not isinstance(path := arguments[0], str):
        return UNKNOWN
    if name in ("abspath", "realpath") or (name == "relpath" and arguments[1:] in ([], [state.folder]) and not named):
        return _absolute(state, path)
    if name in ("glob", "iglob") and "root_dir" not in named:
        return _glob(state, path, named.get("recursive") is True)
    if name == "listdir":
        return [entry.name for entry in state.machine.entries(_absolute(state, path))] or UNKNOWN
    if name in ("exists", "isfile", "isdir"):
        return _exists(state, path, name)
    return str(path) if name == "fspath" else UNKNOWN


def path_attribute(path: FilePath, name: str) -> object:
    stem, suffix = ntpath.splitext(paths.name(path))
    parts = {"parent": FilePath(ntpath.dirname(path) or "."), "name": stem + suffix, "stem": stem, "suffix": suffix}
    return parts.get(name, UNKNOWN)


def call_path_method(state: State, path: FilePath, name: str, arguments: list[object]) -> object:
    if name in ("resolve", "absolute") or (name == "relative_to" and arguments == [state.folder]):
        return FilePath(_absolute(state, path))
    if name == "joinpath":
        return as_path(computed(joined, path, *arguments))
    if name in ("glob", "rglob") and arguments and isinstance(pattern := arguments[0], str):
        found = _glob(state, joined(path, "**" * (name == "rglob"), pattern), True)
        return [as_path(each) for each in found]
    if name in ("exists", "is_file", "is_dir"):
        return _exists(state, path, name.replace("_", ""))
    return str(path) if name == "as_posix" else UNKNOWN


def _absolute(state: State, path: str) -> str:
    return paths.join(path) if paths.is_absolute(path) else paths.join(state.folder, path)


def _exists(state: State, path: str, test: str) -> object:
    """What is absent may be generated, and what is outside the project belongs to this machine only."""
    path = _absolute(state, path)
    if paths.relative(path, state.folder) is None:
        return UNKNOWN
    is_file, is_folder = state.machine.is_file(path), state.machine.is_folder(path)
    return {"isfile": is_file, "isdir": is_folder}.get(test, True) if is_file or is_folder else UNKNOWN


def _glob(state: State, pattern: str, is_recursive: bool) -> list[object]:
    below = paths.relative(_absolute(state, pattern), state.folder)
    if below is None:
        return [UNKNOWN]
    found = [state.folder if paths.is_absolute(pattern) else ""]
    for part in below.replace("\\", "/").lower().split("/"):
        bases, found = found, []
        for base in bases:
            folder = _absolute(state, base)
            if part == "**" and is_recursive:
                for each, entries in state.machine.walk(folder, frozenset((".git",))):
                    state.spend(len(entries) + 10)
                    found.append(joined(base, paths.relative(each, folder) or ""))
            else:
                state.spend(len(entries := state.machine.entries(folder)) + 10)
                found += [joined(base, name) for name, _ in entries if fnmatchcase(name.lower(), part)]
    return [*found] or [UNKNOWN]  # Files that are not there yet may be generated.
