"""The pure parts of the standard library that start-up code builds paths with, as Windows would compute them."""

from __future__ import annotations

import ntpath
from collections.abc import Callable
from fnmatch import fnmatchcase

from buildcheck.analysis.loader.layout import Layout
from buildcheck.analysis.loader.startup.mentions import CTYPES_CLASSES, CTYPES_INDEXES
from buildcheck.analysis.loader.startup.values import (
    GAP,
    UNKNOWN,
    Call,
    Method,
    Name,
    PathObject,
    Value,
    as_items,
    as_path,
    as_text,
    is_known,
    truth,
)
from buildcheck.core import paths
from buildcheck.environment.interpreter import Interpreter

MAX_LENGTH = 40_000
_STRING_METHODS = frozenset(
    "lower upper strip lstrip rstrip split rsplit splitlines startswith endswith partition rpartition "  # noqa: SIM905
    "removeprefix removesuffix find".split()
)
_SAME_TEXT = ("str", "os.fspath", "os.fsdecode", "os.path.normcase", "os.path.expanduser")
# What `from ... import *` brings that matters here.
STAR_NAMES = {
    "ctypes": (*CTYPES_CLASSES, *CTYPES_INDEXES),
    "glob": ("glob", "iglob"),
    "os": ("path", "environ", "getenv", "listdir", "name", "sep", "pathsep"),
    "os.path": ("join", "dirname", "basename", "abspath", "realpath", "normpath", "exists", "isdir", "isfile"),
    "pathlib": ("Path",),
}
_NORMALISED = ("os.path.abspath", "os.path.realpath", "os.path.normpath")


def constant(dotted: str, python: Interpreter, prefix: str) -> Value:
    version = [*python.version[:2], python.version[2] if len(python.version) > 2 else 0]
    base = python.base_prefix or prefix
    known: dict[str, Value] = {
        "os.name": "nt", "sys.platform": "win32", "os.sep": "\\", "os.path.sep": "\\", "os.pathsep": ";",
        "os.path.pathsep": ";", "os.pardir": "..", "os.path.pardir": "..", "os.curdir": ".",
        "typing.TYPE_CHECKING": False, "sys.version_info": version, "sys.version_info.major": version[0],
        "sys.version_info.minor": version[1], "sys.maxsize": 2**31 - 1 if python.arch == "x86" else 2**63 - 1,
        "sys.prefix": prefix, "sys.exec_prefix": prefix, "sys.base_prefix": base, "sys.base_exec_prefix": base,
        "sys.executable": python.executable or joined(prefix, "python.exe"),
    }  # fmt: skip
    return known.get(dotted, Name(dotted))


def joined(*parts: Value) -> str:
    return as_path(ntpath.join(*map(as_text, parts)))


def _parent(text: str) -> str:
    return GAP if text.endswith(GAP) else ntpath.dirname(text)


def matching(layout: Layout, pattern: str) -> list[str]:
    head = paths.join(pattern)
    parts: list[str] = []
    while any(mark in head for mark in "*?") and paths.parent(head) != head:
        head, name = paths.parent(head), paths.name(head)
        parts.insert(0, name.lower())
    found = [head] if layout.item(head) else []
    for part in parts:
        if part == "**":
            for folder in found:
                if len(found) < 2000:
                    found += [item.path for item in layout.listing(folder).values() if item.is_folder]
        else:
            listings = (layout.listing(folder).items() for folder in found)
            found = [item.path for listing in listings for name, item in listing if fnmatchcase(name, part)]
    return found


def _on_disk(layout: Layout, question: str, value: Value) -> Value:
    text = as_path(value)
    if GAP in text or (text and not paths.is_absolute(text)):
        return UNKNOWN
    if not text:
        return False if question != "listdir" else UNKNOWN
    listing = layout.listing(paths.join(text))
    if question == "listdir":
        return [paths.name(item.path) for item in listing.values()]
    item = layout.item(text)
    is_folder = bool(listing) or bool(item and item.is_folder)
    return {"exists": is_folder or bool(item), "isdir": is_folder, "isfile": bool(item) and not is_folder}[question]


def call_function(dotted: str, call: Call, layout: Layout) -> Value:
    first = call.get(0, "path", UNKNOWN)
    text = as_path(first)
    simple: dict[str, Callable[[], Value]] = {
        "os.path.join": lambda: joined(first, *call.arguments[1:]),
        "os.path.dirname": lambda: _parent(text),
        "os.path.basename": lambda: ntpath.basename(text),
        "os.path.split": lambda: [_parent(text), ntpath.basename(text)],
        "os.path.splitext": lambda: list(ntpath.splitext(text)),
        "glob.glob": lambda: matching(layout, text) if GAP not in text else [text],
        "glob.iglob": lambda: matching(layout, text) if GAP not in text else [text],
        "glob.escape": lambda: text,
        "platform.system": lambda: "Windows",
        "reversed": lambda: as_items(first)[::-1],
        "len": lambda: len(first) if isinstance(first, list) and UNKNOWN not in first else UNKNOWN,
        "bool": lambda: UNKNOWN if truth(first) is None else truth(first),
        "map": lambda: [call.invoke(first, [item]) for item in as_items(call.get(1, ""))],
        "filter": lambda: _filtered(call),
    }
    if dotted in simple:
        return simple[dotted]()
    if dotted in _SAME_TEXT:
        return text
    if dotted in _NORMALISED:
        return paths.join(text) if GAP not in text and paths.is_absolute(text) else text
    if dotted in ("pathlib.Path", "pathlib.PurePath", "pathlib.WindowsPath"):
        return PathObject(joined(first, *call.arguments[1:]))
    if dotted in ("os.path.exists", "os.path.isdir", "os.path.isfile", "os.listdir"):
        return _on_disk(layout, dotted.rpartition(".")[2], first)
    if dotted in ("list", "tuple", "set", "sorted", "frozenset"):
        return as_items(first) if call.arguments else []
    if dotted in ("any", "all"):
        truths = {truth(item) for item in as_items(first)}
        return (dotted == "any") if (dotted == "any") in truths else UNKNOWN if None in truths else dotted == "all"
    if dotted == "hasattr" and call.get(1, "") in ("add_dll_directory", "AddDllDirectory", "WinDLL", "windll"):
        return True
    if dotted == "getattr" and isinstance(first, Name) and call.get(1, "") == "add_dll_directory":
        return Name(f"{first.dotted}.add_dll_directory")
    if dotted in ("hasattr", "getattr") and first == Name("sys") and call.get(1, "") in ("frozen", "_MEIPASS"):
        return call.get(2, "", False)
    return UNKNOWN


def _filtered(call: Call) -> list[Value]:
    test = call.get(0, "")
    items = as_items(call.get(1, ""))
    judged = [(item, truth(item if test is None else call.invoke(test, [item]))) for item in items]
    may_lack_one = any(verdict is None and is_known(item) for item, verdict in judged)
    return [item for item, verdict in judged if verdict is not False] + [UNKNOWN] * may_lack_one


def path_attribute(path: PathObject, name: str) -> Value:
    if name == "parent":
        return PathObject(_parent(path.text))
    if name == "parents":
        parents = [_parent(path.text)]
        while len(parents) < 16:
            parents.append(_parent(parents[-1]))
        return [PathObject(parent) for parent in parents]
    stem, suffix = ntpath.splitext(paths.name(path.text))
    return {"name": stem + suffix, "stem": stem, "suffix": suffix}.get(name, Method(path, name))


def call_method(method: Method, call: Call, layout: Layout) -> Value:
    owner, name, first = method.owner, method.name, call.get(0, "", UNKNOWN)
    if isinstance(owner, PathObject):
        return _call_path_method(owner.text, name, call, layout)
    if isinstance(owner, str) and name == "join":
        return owner.join(map(as_text, as_items(first)[: MAX_LENGTH // (len(owner) + 100)]))
    if isinstance(owner, str) and name == "replace" and len(owner) * len(as_text(call.get(1, ""))) < MAX_LENGTH:
        return owner.replace(as_text(first), as_text(call.get(1, "")))
    if isinstance(owner, str) and name in _STRING_METHODS and all(map(is_known, call.arguments)):
        if GAP in owner and name != "split":
            return UNKNOWN
        result = getattr(owner, name)(*(tuple(value) if isinstance(value, list) else value for value in call.arguments))
        return list(result) if isinstance(result, tuple) else result
    if isinstance(owner, list) and name in ("append", "extend", "insert") and len(owner) < MAX_LENGTH:
        if name == "insert":
            owner.insert(first if isinstance(first, int) else 0, call.get(1, ""))
        else:
            owner += as_items(first) if name == "extend" else [first]
        return None
    if isinstance(owner, list | dict):  # Changed in some way that is not followed.
        owner.clear() if isinstance(owner, dict) else owner.append(UNKNOWN)
    return UNKNOWN


def _call_path_method(text: str, name: str, call: Call, layout: Layout) -> Value:
    if name in ("resolve", "absolute", "expanduser"):
        return PathObject(text if GAP in text else paths.join(text))
    if name in ("joinpath", "with_name"):
        return PathObject(joined(text if name == "joinpath" else _parent(text), *call.arguments))
    if name in ("with_suffix", "with_stem"):
        (stem, suffix), new = ntpath.splitext(paths.name(text)), as_text(call.get(0, name[5:]))
        return PathObject(joined(_parent(text), stem + new if name == "with_suffix" else new + suffix))
    if name in ("exists", "is_dir", "is_file"):
        return _on_disk(layout, name.replace("_", ""), text)
    if name in ("glob", "rglob", "iterdir"):
        pattern = joined(text, *["**"] * (name == "rglob"), call.get(0, "pattern", "*"))
        return [PathObject(path) for path in ([pattern] if GAP in pattern else matching(layout, pattern))]
    return text if name in ("as_posix", "__str__", "__fspath__") else UNKNOWN
