"""The syntax of Meson's language, as the grammar in its manual gives it."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

_TOKEN = re.compile(
    r"""[ \t\f]+ | \\[ \t]*(?:\#[^\n]*)?\n | \#[^\n]*
    | (?P<string>f?'''.*?''' | f?'[^'\\]*(?:\\.[^'\\]*)*')
    | (?P<number>0[xX][0-9a-fA-F]{1,32} | 0[oO][0-7]{1,32} | 0[bB][01]{1,64} | [0-9]{1,32})
    | (?P<name>[A-Za-z_]\w*)
    | (?P<symbol>\+= | [=!<>]= | .)""",
    re.VERBOSE | re.DOTALL | re.ASCII,
)
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "\\": "\\", "'": "'"}
# From the loosest binding to the tightest.
_LEVELS = (("or",), ("and",), ("==", "!=", "<", "<=", ">", ">=", "in", "not"), ("+", "-"), ("*", "/", "%"))
_BLOCK_ENDS = ("elif", "else", "endif", "endforeach", "")


class MesonSyntaxError(ValueError):
    """The message names the line."""


class Node(NamedTuple):
    """`parts` by `kind`:

    constant: the value.  name: the name.  template: the text of an f-string.  array: the items.  dict: (key, value)s.
    call: name, arguments, keywords.  method: the same, and the object.  index: object, index.  not, negate: operand.
    binary: operator, left, right.  choice: condition, if true, if false.  assign: name, value.  break, continue: none.
    if: (condition or None, body)s.  foreach: names, items, body.
    """

    kind: str
    parts: tuple[Any, ...]
    line: int


class _Token(NamedTuple):
    kind: str
    text: str
    line: int


def parse(text: str) -> list[Node]:
    parser = _Parser(text)
    try:
        body = parser.block()
    except RecursionError:
        raise MesonSyntaxError(f"line {parser.token.line}: it is nested too deeply") from None
    parser.expect("")
    return body


def _tokens(text: str) -> Iterator[_Token]:
    line, depth = 1, 0
    for found in _TOKEN.finditer(text):
        word = found[0]
        if found.lastgroup == "symbol" and word in "([{}])":
            depth += 1 if word in "([{" else -1
        if found.lastgroup and not (word == "\n" and depth > 0):
            yield _Token(found.lastgroup, word, line)
        line += word.count("\n")
    while True:
        yield _Token("end", "", line)


class _Parser:
    def __init__(self, text: str) -> None:
        self._tokens = _tokens(text)
        self.token = next(self._tokens)

    def take(self) -> _Token:
        taken, self.token = self.token, next(self._tokens)
        return taken

    def accept(self, text: str) -> bool:
        return self.token.text == text and bool(self.take())

    def expect(self, text: str) -> None:
        if not self.accept(text):
            raise self._unexpected()

    def _unexpected(self) -> MesonSyntaxError:
        what = {"": "the end of the file", "\n": "the end of the line"}.get(self.token.text, self.token.text[:40])
        return MesonSyntaxError(f"line {self.token.line}: {what} was not expected")

    def block(self) -> list[Node]:
        body = []
        while self.token.text not in _BLOCK_ENDS:
            if not self.accept("\n"):
                body.append(self._statement())
        return body

    def _statement(self) -> Node:
        line = self.token.line
        if self.token.text in ("break", "continue"):
            return Node(self.take().text, (), line)
        if self.accept("if"):
            branches: list[tuple[Node | None, list[Node]]] = [(self._expression(), self.block())]
            while self.accept("elif"):
                branches.append((self._expression(), self.block()))
            if self.accept("else"):
                branches.append((None, self.block()))
            self.expect("endif")
            return Node("if", tuple(branches), line)
        if self.accept("foreach"):
            names = [self.take().text]
            while self.accept(","):
                names.append(self.take().text)
            self.expect(":")
            loop = Node("foreach", (names, self._expression(), self.block()), line)
            self.expect("endforeach")
            return loop
        target = self._expression()
        if target.kind != "name" or self.token.text not in ("=", "+="):
            return target
        is_addition = self.take().text == "+="
        value = self._expression()
        return Node(
            "assign", (*target.parts, Node("binary", ("+", target, value), line) if is_addition else value), line
        )

    def _expression(self) -> Node:
        condition = self._binary(0)
        if not self.accept("?"):
            return condition
        if_true = self._expression()
        self.expect(":")
        return Node("choice", (condition, if_true, self._expression()), condition.line)

    def _binary(self, level: int) -> Node:
        if level == len(_LEVELS):
            return self._unary()
        left = self._binary(level + 1)
        while self.token.text in _LEVELS[level]:
            operator = self.take().text
            if operator == "not":
                self.expect("in")
                operator = "not in"
            left = Node("binary", (operator, left, self._binary(level + 1)), left.line)
        return left

    def _unary(self) -> Node:
        if self.token.text in ("not", "-"):
            token = self.take()
            return Node("not" if token.text == "not" else "negate", (self._unary(),), token.line)
        node = self._primary()
        while True:
            if self.accept("."):
                name = self.take()
                self.expect("(")
                node = Node("method", (name.text, *self._arguments(), node), name.line)
            elif self.accept("["):
                node = Node("index", (node, self._expression()), node.line)
                self.expect("]")
            else:
                return node

    def _primary(self) -> Node:
        line = self.token.line
        if self.accept("("):
            inner = self._expression()
            self.expect(")")
            return inner
        if self.accept("["):
            return Node("array", tuple(item for _, item in self._items("]")), line)
        if self.accept("{"):
            return Node("dict", tuple((key or item, item) for key, item in self._items("}")), line)
        if self.token.kind not in ("string", "number", "name"):
            raise self._unexpected()
        kind, text, _ = self.take()
        if kind == "string":
            return Node("template" if text[0] == "f" else "constant", (_string(text.removeprefix("f")),), line)
        if kind == "number":
            return Node("constant", (int(text) if text.isdigit() else int(text, 0),), line)
        if text in ("true", "false"):
            return Node("constant", (text == "true",), line)
        return Node("call", (text, *self._arguments()), line) if self.accept("(") else Node("name", (text,), line)

    def _arguments(self) -> tuple[list[Node], dict[str, Node]]:
        items = self._items(")")
        keywords = {key.parts[0]: value for key, value in items if key and key.kind == "name"}
        return [value for key, value in items if key is None], keywords

    def _items(self, closer: str) -> list[tuple[Node | None, Node]]:
        """Each with the key before its colon, if it has one."""
        items: list[tuple[Node | None, Node]] = []
        while not self.accept(closer):
            first = self._expression()
            items.append((first, self._expression()) if self.accept(":") else (None, first))
            if self.token.text != closer:
                self.expect(",")
        return items


def _string(literal: str) -> str:
    if literal.startswith("'''") and len(literal) >= 6:
        return literal[3:-3]
    return re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[0]), literal[1:-1])
