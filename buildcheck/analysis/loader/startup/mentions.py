"""Where source text and syntax trees name something that loads a DLL or adds a folder."""

from __future__ import annotations

import ast
from functools import lru_cache

from buildcheck.formats.python.source import last_name

CTYPES_CLASSES = ("CDLL", "WinDLL", "OleDLL", "PyDLL")
_LOADERS = ("add_dll_directory", "AddDllDirectory", "SetDllDirectory", "LoadLibrary", "load_library", *CTYPES_CLASSES)
# These load a library when they are indexed.
CTYPES_INDEXES = ("cdll", "windll", "oledll", "pydll")
# Without one of these, a file cannot itself change the DLL search.
LOADING_WORDS = (*_LOADERS, "dll[", ".dlopen(")


def is_loader_name(name: str) -> bool:
    return name.startswith(_LOADERS) or name == "dlopen"


def loader_aliases(tree: ast.AST) -> frozenset[str]:
    """The other names that a file gives to loaders."""
    aliases: set[str] = set()
    for node in ast.walk(tree):
        if isinstance(node, ast.alias) and node.asname and is_loader_name(node.name):
            aliases.add(node.asname)
        elif isinstance(node, ast.Assign) and _is_loader(node.value):
            aliases.update(filter(None, map(last_name, node.targets)))
    return frozenset(aliases)


@lru_cache(1024)
def names_a_loader(tree: ast.AST, aliases: frozenset[str] = frozenset()) -> bool:
    return any(_is_loader(node) or last_name(node) in aliases for node in ast.walk(tree))


def _is_loader(node: ast.AST) -> bool:
    match node:
        case ast.Subscript(whole):
            return last_name(whole) in CTYPES_INDEXES
        case ast.Call(ast.Name("getattr"), [_, ast.Constant(str() as name), *_]):
            return is_loader_name(name)
    return is_loader_name(last_name(node))
