"""From a setup.py to the targets that it builds on Windows."""

from __future__ import annotations

import ast
from contextlib import suppress
from dataclasses import replace

from buildcheck.analysis.loader.startup.sources import parse
from buildcheck.core import paths
from buildcheck.core.wording import counted
from buildcheck.machine.base import Machine
from buildcheck.project.extensions import extension_target
from buildcheck.project.folders import COMPILED_SUFFIXES
from buildcheck.project.setup_script.build_command import changes_out_of_sight, follow_build_command
from buildcheck.project.setup_script.model import BuildHost, DeclaredExtension, Language, Mention, SetupScript
from buildcheck.project.setup_script.state import State, Stopped, TooComplex
from buildcheck.project.setup_script.model import BuildHost, DeclaredExtension, Language, Mention, SetupScript
from buildcheck.project.setup_script.statements import Interpreter
from buildcheck.project.setup_script.syntax import strings_in
from buildcheck.project.setup_script.values import UNKNOWN, Extension, Maybe, certain_part, items_of
from buildcheck.project.targets import Plan, Target, UnreadableBuildFile

MAX_SCRIPT_BYTES = 1 << 20
_UNDECIDED = "whether setup.py builds it on Windows depends on something that only running it would tell"


def evaluate_setup_script(machine: Machine, path: str, text: str, host: BuildHost) -> SetupScript:
    """What the script would do on `host`. None of it is run. Raises UnreadableBuildFile if it does not parse."""
    plan = read_setup_script(machine, path, text)
    return SetupScript(plan, tuple(map(_declared, plan.targets)), is_partial=plan.is_partial)


def _declared(target: Target) -> DeclaredExtension:
    by_suffix: dict[str, Language] = {".c": "c", ".cpp": "c++", ".cc": "c++", ".cu": "cuda", ".pyx": "cython"}
    return DeclaredExtension(
        target.module,
        target.location,
        "Extension",
        frozenset(by_suffix[suffix] for suffix in map(paths.suffix, target.sources) if suffix in by_suffix),
        is_certain=not target.doubt,
        libraries=tuple(Mention(*word) for word in target.libraries),
        sources=tuple(Mention(source, target.location) for source in target.sources),
        include_folders=tuple(Mention(folder, target.location) for folder in target.include_folders),
    )


def read_setup_script(machine: Machine, path: str, text: str) -> Plan:
    tree = parse(text)
    if tree is None:
        raise UnreadableBuildFile(f"does not parse as Python{_first_fault(text)}")
    interpreter = Interpreter(state := State(machine, path))
    try:
        try:
            interpreter.run_module(path, tree, "__main__")
        except Stopped:
            if not state.setup_calls:
                return Plan(summaries={path: "stops on Windows before it calls setup()"})
        state.branch = 0
        uncertainty, is_partial = _uncertainty(interpreter)
    except (TooComplex, RecursionError):
        return Plan(summaries={path: "too complex to follow; try `python setup.py buildcheck`"}, is_partial=True)
    names = {getattr(node, "name", None) for each in state.trees for node in ast.walk(each)}
    # A build_ext of the project's own may choose what is exported, or not use setuptools' linker at all.
    has_own_link = "get_export_symbols" in names or "get_ext_filename" in names
    targets = [_target(state, extension, doubt, has_own_link) for extension, doubt in uncertainty.items()]
    summary = "up to " * (_UNDECIDED in uncertainty.values() and len(targets) > 1) + counted(len(targets), "extension")
    summary += " on Windows"
    if is_partial:
        summary += "; `python setup.py buildcheck` may see more"
    return Plan(
        targets,
        left_out={name for name in strings_in(state.skipped) if paths.suffix(name) in COMPILED_SUFFIXES},
        named_headers={paths.name(name) for name in strings_in(state.trees) if name.endswith(".h")},
        summaries={path: summary},
        is_partial=is_partial,
    )


def _uncertainty(interpreter: Interpreter) -> tuple[dict[Extension, str], bool]:
    """The extensions that Windows may build, each with why that is not certain; and whether there may be others."""
    state = interpreter.state
    uncertainty: dict[Extension, str] = {}
    is_partial = not state.setup_calls
    names_compiler = any(text.startswith("--compiler") for text in strings_in(state.trees))
    for arguments, is_certain in list(state.setup_calls):
        given = arguments.get("ext_modules", UNKNOWN if "**" in arguments else None)
        listed = items_of([] if given is None else given)
        is_partial |= not all(isinstance(certain_part(item), Extension) for item in listed)
        if is_partial:
            seen = {id(certain_part(item)) for item in listed}
            listed += [Maybe(each) for each in state.extensions if id(each) not in seen]
        state.spend(len(listed))
        doubt = "its build_ext stops on Windows"
        with suppress(Stopped):
            doubt = follow_build_command(interpreter, arguments.get("cmdclass"), listed)
        if "distclass" in arguments:
            doubt = doubt or "its distclass may change how it is built"
        if state.patches_compiler or names_compiler or _chooses_compiler(arguments.get("options")):
            doubt = "setup.py changes the compiler"
        for item in listed:
            if isinstance(extension := certain_part(item), Extension):
                uncertainty[extension] = doubt or ("" if is_certain and item is extension else _UNDECIDED)
    if not state.setup_calls:
        uncertainty = dict.fromkeys(state.extensions, _UNDECIDED)
    if changes_out_of_sight(interpreter):
        uncertainty = {each: doubt or "code that was not followed may change it" for each, doubt in uncertainty.items()}
    return uncertainty, is_partial


def _chooses_compiler(options: object) -> bool:
    commands = options.values() if isinstance(options, dict) else ()
    return any(isinstance(each, dict) and "compiler" in each for each in commands)


def _target(state: State, extension: Extension, doubt: str, has_own_link: bool) -> Target:
    target = extension_target(extension.attributes, extension.location, state.folder, doubt)
    is_built_otherwise = doubt not in ("", _UNDECIDED)
    incomplete = target.incomplete | ({"include_folders", "options"} if is_built_otherwise else set())
    if any("libraries" in call.arguments for call in state.setup_calls[:1]):  # build_clib's are linked into each.
        incomplete |= {"libraries", "library_folders"}
    return replace(
        target,
        needs_init=target.needs_init and not has_own_link,
        links_objects=target.links_objects or is_built_otherwise,
        incomplete=incomplete,
    )


def _first_fault(text: str) -> str:
    try:
        compile(text, "setup.py", "exec", ast.PyCF_ONLY_AST)
    except SyntaxError as error:
        return f" (line {error.lineno}: {error.msg})" if error.lineno else f" ({error.msg})"
    except (ValueError, RecursionError, MemoryError):
        pass
    return ""
