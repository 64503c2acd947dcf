"""What a rule's file declares: how the rule ranks against others, and the functions that find it."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from importlib import import_module
from typing import Generic, Literal, NamedTuple, TypeVar

from buildcheck.core.catalogue import find_rule, rule_files

Entry = TypeVar("Entry")


class Rule(NamedTuple):
    """A rule's file assigns one to RULE, unless the defaults are right."""

    # The rules whose presence explains this one away.
    follows_from: tuple[str, ...] = ()
    # Any earlier failure in a log can bring it about, by leaving a file unbuilt or a declaration unread.
    follows_any_failure: bool = False
    # A parallel build still gets this far after a file did not compile.
    follows_compile_error: bool = False
    # One fault in setting the compiler up shows as several such rules.
    is_compiler_setup: bool = False
    # It says that something failed, but not why, so every other rule outranks it.
    is_generic: bool = False
    # Each subject needs a fix of its own.
    is_per_subject: bool = False
    # What its subjects are called, where a finding counts the others.
    subject_noun: str = ""
    # Whether `env` can settle a log's finding either way, or can only confirm it.
    on_machine: Literal["", "settled", "confirmed"] = ""
    # The other rules under which `env` may find the same fault.
    also_seen_as: tuple[str, ...] = ()
    # The kind of build in which it arises.
    backend: str = ""
    implies: tuple[Literal["cuda", "cudnn", "debug"], ...] = ()
    # In a program's output, it is a library's own account of why an import failed.
    explains_import_failure: bool = False


@cache
def rule_named(name: str) -> Rule:
    rule: Rule = getattr(import_module(find_rule(name).module), "RULE", Rule())
    return rule


@cache
def causes_of(name: str) -> frozenset[str]:
    """The rules that this one follows from, directly or through others."""
    direct = rule_named(name).follows_from
    return frozenset(direct).union(*map(causes_of, direct))


class Hook(Generic[Entry]):
    """A question that an analysis puts to every rule. A rule's file answers it by decorating a function.

    `name` is the name that rule files import. Only the files that hold it are loaded, so a command pays for no rule
    that has nothing to say to it.
    """

    def __init__(self, name: str) -> None:
        self._name = name.encode()
        self._entries: dict[str, list[Entry]] = {}
        self._ordered: list[Entry] | None = None

    def __call__(self, function: Entry) -> Entry:
        self._entries.setdefault(function.__module__, []).append(function)
        return function

    def add(self, entry: Entry, declared_by: Callable[..., object]) -> None:
        """For a decorator that takes arguments, and keeps them in `entry` with the function."""
        self._entries.setdefault(declared_by.__module__, []).append(entry)

    def entries(self) -> list[Entry]:
        """In the catalogue's order, and within a file from the top. Those from outside rules/ come last."""
        if self._ordered is None:
            modules = [rule.module for rule in rule_files().values() if self._name in rule.source()]
            for module in modules:
                import_module(module)
            modules += sorted(self._entries.keys() - modules)
            self._ordered = [entry for module in modules for entry in self._entries.get(module, ())]
        return self._ordered
