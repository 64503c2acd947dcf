"""What the built-in functions, sys, os and platform answer on Windows."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from itertools import product
from math import prod
from typing import TYPE_CHECKING, NamedTuple

from buildcheck.formats.python import files
from buildcheck.formats.python.operations import all_true, computed, is_key, negated
from buildcheck.formats.python.statements import SELF
from buildcheck.formats.python.values import (
    GAP,
    TYPES,
    UNKNOWN,
    Call,
    Class,
    Failure,
    FilePath,
    Imported,
    Instance,
    Module,
    Value,
    Version,
    as_text,
    certain_part,
    is_plain,
    is_sure,
    is_text,
    items_of,
    known,
    maybe,
    truth,
)

if TYPE_CHECKING:
    from buildcheck.formats.python.evaluator import Evaluator

Native = Callable[["Evaluator", Call], Value]
# What `from ... import *` brings that matters here.
STAR_NAMES = {
    "ctypes": ("CDLL", "WinDLL", "OleDLL", "PyDLL", "cdll", "windll", "oledll", "pydll", "sizeof", "c_void_p"),
    "ctypes.util": ("find_library",),
    "glob": ("glob", "iglob"),
    "os": ("path", "environ", "getenv", "listdir", "name", "sep", "pathsep"),
    "os.path": ("join", "dirname", "basename", "abspath", "realpath", "normpath", "exists", "isdir", "isfile"),
    "pathlib": ("Path",),
}
_PRESENT = ("add_dll_directory", "AddDllDirectory", "WinDLL", "windll", "getwindowsversion")


class _Uname(NamedTuple):
    system: str
    node: str
    release: str
    version: str
    machine: str
    processor: str


def platform_values(version: tuple[int, ...], arch: str) -> dict[str, Value]:
    """Constants, and functions whose answer is always the same, by dotted name."""
    release, bits = Version(*version[:3]), 32 if arch == "x86" else 64
    machine = "ARM64" if arch == "arm64" else "AMD64"
    tag = {"x86": "win32", "arm64": "win-arm64"}.get(arch, "win-amd64")
    answers: dict[str, Value] = {
        "platform.system": "Windows",
        "platform.machine": machine,
        "platform.architecture": (f"{bits}bit", "WindowsPE"),
        "platform.platform": f"Windows-{GAP}",
        "platform.uname": _Uname("Windows", GAP, GAP, GAP, machine, GAP),
        "platform.python_implementation": "CPython",
        "platform.python_version": ".".join(map(str, release)),
        "platform.python_version_tuple": tuple(map(str, release)),
        "sysconfig.get_platform": tag,
        "distutils.util.get_platform": tag,
    }
    return {name: always(answer) for name, answer in answers.items()} | {
        **dict.fromkeys(("os.sep", "os.path.sep"), "\\"),
        **dict.fromkeys(("os.pathsep", "os.path.pathsep"), ";"),
        **dict.fromkeys(("os.pardir", "os.path.pardir"), ".."),
        **dict.fromkeys(("os.curdir", "os.path.curdir"), "."),
        "os.name": "nt",
        "sys.platform": "win32",
        "sys.byteorder": "little",
        "sys.maxsize": 2 ** (bits - 1) - 1,
        "sys.version_info": release,
        "sys.version": f"{'.'.join(map(str, release))} [MSC v.1930 {bits} bit ({machine})]",
        "sys.builtin_module_names": ("builtins", "msvcrt", "nt", "sys", "winreg"),
        "sys.hexversion": release.major << 24 | release.minor << 16 | release.micro << 8 | 0xF0,
        "sys.implementation.name": "cpython",
        "typing.TYPE_CHECKING": False,
        "struct.calcsize": lambda _, call: bits // 8 if call.first == "P" else UNKNOWN,
        "ctypes.sizeof": lambda _, call: bits // 8 if _is_pointer(call.first) else UNKNOWN,
    }


def always(answer: Value) -> Native:
    return lambda *_: answer


def _is_pointer(value: Value) -> bool:
    return isinstance(value, Imported) and value.last in ("c_void_p", "c_voidp")


def _sequence(evaluator: Evaluator, call: Call, position: int = 0) -> list[Value]:
    items = items_of(call.get(position, default=[]))
    evaluator.spend(len(items))
    return items


def _sorted(evaluator: Evaluator, call: Call) -> Value:
    items = _sequence(evaluator, call)
    return sorted(items) if not call.keywords and all(map(is_text, items)) else items


def _dict(evaluator: Evaluator, call: Call) -> Value:
    pairs = list(call.first.items()) if isinstance(call.first, dict) else _sequence(evaluator, call)
    evaluator.spend(len(pairs))
    is_known = [isinstance(pair, tuple | list) and len(pair) == 2 and is_key(pair[0]) for pair in pairs]
    return dict(pair if ok else (UNKNOWN, UNKNOWN) for pair, ok in zip(pairs, is_known, strict=True)) | call.keywords


def _map(evaluator: Evaluator, call: Call) -> Value:
    def apply(item: Value) -> list[Value]:
        return [evaluator.call(call.first, call.passing(certain_part(item)))]

    found: list[Value] = []
    for item in _sequence(evaluator, call, 1):
        found += apply(item) if is_sure(item) else evaluator.either(partial(apply, item), list)
    return found


def _filter(evaluator: Evaluator, call: Call) -> Value:
    kept = []
    for item in _sequence(evaluator, call, 1):
        value = certain_part(item)
        verdict = truth(value if call.first is None else evaluator.call(call.first, call.passing(value)))
        if verdict is not False:
            kept.append(item if verdict else maybe(item))
    return kept


def _all(evaluator: Evaluator, call: Call, *, wanted: bool = True) -> bool | None:
    """Whether every item's truth is the wanted one. An item that may be absent cannot show that it is not."""
    verdicts = ((truth(certain_part(item)), is_sure(item)) for item in _sequence(evaluator, call))
    return all_true(
        verdict is wanted or (False if verdict is not None and sure else None) for verdict, sure in verdicts
    )


def _on_sure_items(function: Callable[..., Value]) -> Native:
    """For functions that count on the items' positions."""

    def apply(evaluator: Evaluator, call: Call) -> Value:
        lists = [_sequence(evaluator, call, position) for position in range(len(call.arguments))]
        is_known = not call.keywords and all(is_sure(item) for items in lists for item in items)
        return computed(function, *lists) if is_known else UNKNOWN

    return apply


def _on_plain(function: Callable[..., Value]) -> Native:
    return lambda _, call: computed(function, *call.arguments) if all(map(is_plain, call.arguments)) else UNKNOWN


def _next(evaluator: Evaluator, call: Call) -> Value:
    """An iterator is the list of what it has left."""
    if not isinstance(items := call.first, list):
        return UNKNOWN
    if not items:
        is_error = len(call.arguments) == 1
        return evaluator.fail(Failure("StopIteration"), only_if_caught=True) if is_error else call.get(1)
    first = items[0]
    evaluator.shorten(items, items[1:] if is_sure(first) else map(maybe, items))
    return first if is_sure(first) else UNKNOWN


def _has_attribute(evaluator: Evaluator, call: Call) -> Value:
    owner, name = call.first, as_text(call.get(1))
    if isinstance(owner, Imported):
        dotted = f"{owner.name}.{name}"
        is_present = name in _PRESENT or dotted in evaluator.constants
        return is_present or (False if dotted in evaluator.absent_attributes else UNKNOWN)
    return (isinstance(owner, Module | Class | Instance) and name in owner.variables) or UNKNOWN


def _get_attribute(evaluator: Evaluator, call: Call) -> Value:
    if _has_attribute(evaluator, call) is False:
        return call.get(2, default=UNKNOWN)
    return evaluator.attribute(call.first, call.get(1), call.scope) if is_text(call.get(1)) else UNKNOWN


def _set_attribute(evaluator: Evaluator, call: Call) -> None:
    if is_text(call.get(1)):
        evaluator.set_attribute(call.first, call.get(1), call.get(2))
    else:
        evaluator.lose_sight_of(call.arguments)


def _is_instance(evaluator: Evaluator, call: Call) -> Value:
    value, kinds = call.first, call.get(1) if isinstance(call.get(1), tuple) else (call.get(1),)
    if isinstance(value, Instance) and value.kind:
        is_related = any(kind is value.kind or kind in value.kind.bases for kind in kinds)
        return is_related or (False if all(isinstance(kind, Class) for kind in kinds) else UNKNOWN)
    types = tuple(TYPES.get(kind.name) if isinstance(kind, Imported) else None for kind in kinds)
    if truth(value) is None or None in types:
        return UNKNOWN
    return not isinstance(value, FilePath) and isinstance(value, tuple(filter(None, types)))


def _type(evaluator: Evaluator, call: Call) -> Value:
    is_known = truth(call.first) is not None and not isinstance(call.first, FilePath) and len(call.arguments) == 1
    names = [name for name, kind in TYPES.items() if is_known and isinstance(call.first, kind)]
    return Imported(names[-1]) if names else UNKNOWN


def _super(evaluator: Evaluator, call: Call) -> Value:
    kind, instance = call.get(0, default=call.scope.get("__class__")), call.get(1, default=call.scope.get(SELF))
    if not (isinstance(instance, Instance) and instance.kind):
        return UNKNOWN
    line = [instance.kind, *instance.kind.bases]
    return Instance(kind=Class(line[line.index(kind) + 1 :]), delegate=instance) if kind in line else UNKNOWN


def _exit(evaluator: Evaluator, call: Call) -> Value:
    return evaluator.fail(Failure("SystemExit", call.first if isinstance(call.first, str) else "", call.location))


def _get_variable(evaluator: Evaluator, call: Call) -> Value:
    value = evaluator.get_variable(call.first.upper(), call) if is_text(call.first) else UNKNOWN
    return call.get(1, "default") if value is None else value


def _require_variable(evaluator: Evaluator, call: Call) -> Value:
    value = _get_variable(evaluator, call)
    if value is None:
        return evaluator.fail(Failure("KeyError", f"the variable {call.first} is not set", call.location))
    return value


def _has_variable(evaluator: Evaluator, call: Call) -> Value:
    value = _get_variable(evaluator, call)
    return UNKNOWN if value is UNKNOWN else value is not None


def _set_variable(evaluator: Evaluator, call: Call) -> Value:
    evaluator.set_variable(as_text(call.first).upper(), call.get(1))
    return call.get(1)


def _update_variables(evaluator: Evaluator, call: Call) -> None:
    for name, value in _dict(evaluator, call).items():
        _set_variable(evaluator, call.passing(name, value))


def _add_import_folder(evaluator: Evaluator, call: Call) -> None:
    folder = files.absolute(evaluator, call.arguments[-1] if call.arguments else UNKNOWN)
    if is_text(folder) and folder not in evaluator.import_path and len(evaluator.import_path) < 100:
        evaluator.import_path.append(folder)


FUNCTIONS: dict[str, Native] = {
    **files.FUNCTIONS,
    **dict.fromkeys(("list", "set", "frozenset", "iter"), _sequence),
    "tuple": lambda evaluator, call: tuple(_sequence(evaluator, call)),
    "reversed": lambda evaluator, call: _sequence(evaluator, call)[::-1],
    "sorted": _sorted,
    **dict.fromkeys(("dict", "collections.OrderedDict"), _dict),
    "str": lambda _, call: as_text(call.get(0, default="")),
    "bool": lambda _, call: known(truth(call.first)),
    "int": _on_plain(int),
    "range": _on_plain(lambda *bounds: list(range(*bounds)) if len(range(*bounds)) < 100 else UNKNOWN),
    "len": lambda evaluator, call: len(call.first) if is_text(call.first) else _on_sure_items(len)(evaluator, call),
    "enumerate": _on_sure_items(lambda items: list(enumerate(items))),
    "zip": _on_sure_items(lambda *lists: list(zip(*lists, strict=False))),
    "itertools.product": _on_sure_items(
        lambda *lists: list(product(*lists)) if prod(map(len, lists)) < 1000 else UNKNOWN
    ),
    "itertools.chain": lambda evaluator, call: [
        item for position in range(len(call.arguments)) for item in _sequence(evaluator, call, position)
    ],
    "map": _map,
    "filter": _filter,
    "next": _next,
    "all": lambda evaluator, call: known(_all(evaluator, call)),
    "any": lambda evaluator, call: known(negated(_all(evaluator, call, wanted=False))),
    "hasattr": _has_attribute,
    "getattr": _get_attribute,
    "setattr": _set_attribute,
    "isinstance": _is_instance,
    "type": _type,
    "super": _super,
    **dict.fromkeys(("print", "warnings.warn"), always(None)),
    **dict.fromkeys(("exit", "quit", "sys.exit", "os._exit"), _exit),
    **dict.fromkeys(("os.getenv", "os.environ.get", "os.environ.pop"), _get_variable),
    "os.environ.__getitem__": _require_variable,
    "os.environ.__contains__": _has_variable,
    **dict.fromkeys(("os.environ.__setitem__", "os.putenv"), _set_variable),
    "os.environ.setdefault": lambda evaluator, call: _set_variable(
        evaluator, call.passing(call.first, _get_variable(evaluator, call))
    ),
    "os.environ.update": _update_variables,
    **dict.fromkeys(("sys.path.append", "sys.path.insert"), _add_import_folder),
    "importlib.import_module": lambda evaluator, call: evaluator.import_named(call),
    "__import__": lambda evaluator, call: evaluator.import_named(call),
}
