"""Follow a project's own build_ext, which may change its extensions once the compiler is known."""

from __future__ import annotations

import ast

from buildcheck.project.setup_script.library import BUILD_STEPS
from buildcheck.project.setup_script.statements import Interpreter
from buildcheck.project.setup_script.values import UNKNOWN, Class, Extension, Function, Imported, Instance, certain_part

# Their build_ext passes an extension's sources, options and libraries on as they are.
PLAIN_BUILDERS = ("setuptools", "distutils", "Cython", "pybind11", "torch", "versioneer")
_SETTINGS = ("extra_compile_args", "libraries", "sources", "extensions", "ext_modules")


def follow_build_command(interpreter: Interpreter, commands: object, extensions: list[object]) -> str:
    """Apply what `cmdclass` does to the extensions. Returns why they may still be built differently, if so."""
    if commands is None:
        return ""
    if not isinstance(commands, dict) or (UNKNOWN in commands and "build_ext" not in commands):
        return "its cmdclass could not be followed, and may change how it is built"
    command = commands.get("build_ext")
    ancestry = command.ancestry() if isinstance(command, Class) else [command] if command else []
    for each in ancestry:
        is_plain = isinstance(each, Imported) and each.name.startswith((*PLAIN_BUILDERS, "builtins.object"))
        if not isinstance(each, Class) and not is_plain:
            return "its build_ext could not be followed, and may change how it is built"
    if not isinstance(command, Class):
        return ""
    compiler = Instance({"compiler_type": "msvc"})
    distribution = Instance({"ext_modules": extensions})
    builder = Instance({"compiler": compiler, "extensions": extensions, "distribution": distribution}, command)
    doubt = ""
    for step in BUILD_STEPS:
        for owner in (each for each in ancestry if isinstance(each, Class)):
            if isinstance(method := owner.body.variables.get(step), Function):
                _call(interpreter, method, builder, extensions if step == "build_extension" else None)
                doubt = doubt or (_doubt_from(method.node, step) if step in BUILD_STEPS[2:] else "")
    if builder.attributes["compiler"] is not compiler or set(compiler.attributes) - {"compiler_type", UNKNOWN}:
        return "its build_ext changes the compiler"
    if isinstance(kept := builder.attributes["extensions"], list):
        extensions[:] = kept
    else:
        interpreter.state.lose_sight_of([extensions])
    return doubt


def _call(interpreter: Interpreter, method: Function, builder: Instance, each_of: list[object] | None) -> None:
    if each_of is None:
        interpreter.call_function(method, [builder], {})
    for extension in map(certain_part, list(each_of or ())):
        if isinstance(extension, Extension):
            interpreter.call_function(method, [builder, extension], {})


def _doubt_from(method: ast.AST, step: str) -> str:
    """A step that is sure to hand over to the next one, and lets it fail, builds as setuptools does."""
    handovers = (step, *BUILD_STEPS[BUILD_STEPS.index(step) + 1 :])
    for statement in getattr(method, "body", ()):
        if isinstance(statement, ast.Expr | ast.Return | ast.For | ast.With | ast.Assign):
            parts = list(ast.walk(statement))
            if any(isinstance(part, ast.Attribute) and part.attr in handovers for part in parts):
                return "its build_ext may go on without it" * any(isinstance(part, ast.Try) for part in parts)
        elif any(isinstance(part, ast.Return) for part in ast.walk(statement)):
            break
    return "its build_ext may build it another way, or go on without it"


def changes_out_of_sight(interpreter: Interpreter) -> bool:
    """Whether a function that was never followed, such as another command's, handles extensions."""
    state = interpreter.state
    functions = (node for tree in state.trees for node in ast.walk(tree) if isinstance(node, ast.FunctionDef))
    return any(
        isinstance(part, ast.Attribute) and part.attr in _SETTINGS
        for function in functions
        if function not in state.called
        for part in ast.walk(function)
    )
