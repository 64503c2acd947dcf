"""The syntax of CMake's language, as cmake-language(7) gives it: commands, their arguments, and blocks."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

_TOKEN = re.compile(
    r"""\s+
    | \#\[(?P<comment_fill>=*)\[ | \#[^\n]*
    | \[(?P<fill>=*)\[
    | "(?P<quoted>[^"\\]*(?:\\.[^"\\]*)*)"
    | (?P<parenthesis>[()])
    | (?P<unquoted>(?:[^\s()\#"\\]|\\.) (?:[^\s()\#"\\]|\\.|"[^"\\\n()]*")*)
    | (?P<stray>.)""",
    re.VERBOSE | re.DOTALL,
)
_BLOCKS = frozenset(("if", "foreach", "while", "function", "macro", "block"))
_DEEPEST = 100


class CMakeSyntaxError(ValueError):
    """The message names the line."""


class Argument(NamedTuple):
    """As written: references and escapes are not yet replaced."""

    text: str
    kind: Literal["unquoted", "quoted", "bracket", "parenthesis"]


@dataclass
class Command:
    # In lower case.
    name: str
    arguments: list[Argument]
    line: int
    # Of a command that opens a block.
    body: list[Command] = field(default_factory=list)
    # Of an `if`: its elseif and else, each with its body.
    alternatives: list[Command] = field(default_factory=list)


def parse(text: str) -> list[Command]:
    top: list[Command] = []
    # Each open block, with the list that its commands now go to.
    blocks: list[tuple[Command, list[Command]]] = []
    for command in _commands(text):
        opener = blocks[-1][0] if blocks else None
        if command.name in ("elseif", "else") and opener and opener.name == "if":
            opener.alternatives.append(command)
            blocks[-1] = (opener, command.body)
        elif opener and command.name == "end" + opener.name:
            blocks.pop()
        else:
            (blocks[-1][1] if blocks else top).append(command)
            if command.name in _BLOCKS:
                blocks.append((command, command.body))
        if len(blocks) > _DEEPEST:
            raise CMakeSyntaxError(f"line {command.line}: blocks are nested more than {_DEEPEST} deep")
    if blocks:
        raise CMakeSyntaxError(f"line {blocks[-1][0].line}: {blocks[-1][0].name}() is never ended")
    return top


def _commands(text: str) -> Iterator[Command]:
    tokens = _tokens(text)
    line, counted_to = 1, 0
    for start, name in tokens:
        line += text.count("\n", counted_to, start)
        counted_to = start
        if name.kind != "unquoted" or next(tokens, (0, None))[1] != ("(", "parenthesis"):
            raise CMakeSyntaxError(f"line {line}: a command was expected")
        arguments, depth = [], 1
        for _, token in tokens:
            if token.kind == "parenthesis":
                depth += 1 if token.text == "(" else -1
                if depth == 0:
                    break
            arguments.append(token)
        if depth:
            raise CMakeSyntaxError(f"line {line}: a parenthesis is never closed")
        yield Command(name.text.lower(), arguments, line)


def _tokens(text: str) -> Iterator[tuple[int, Argument]]:
    position = 0
    while found := _TOKEN.match(text, position):
        start, position, group = position, found.end(), found.lastgroup
        if group in ("fill", "comment_fill"):
            content_end = text.find(f"]{found[group]}]", position)
            if content_end < 0:
                raise _unclosed("a bracket", text, start)
            if group == "fill":
                yield start, Argument(text[position:content_end].removeprefix("\n"), "bracket")
            position = content_end + len(found[group]) + 2
        elif group == "stray":
            raise _unclosed("a quotation", text, start)
        elif group == "quoted":
            yield start, Argument(found[group], "quoted")
        elif group:
            yield start, Argument(found[group], "unquoted" if group == "unquoted" else "parenthesis")


def _unclosed(what: str, text: str, start: int) -> CMakeSyntaxError:
    line = text.count("\n", 0, start) + 1
    return CMakeSyntaxError(f"line {line}: {what} is never closed")
