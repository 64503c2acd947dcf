"""Find the rules, which are the files under rules/, and read their pages.

A page is its file's docstring. It is read as text and this module imports next to nothing, so that `explain` starts
as fast as Python does.
"""

from __future__ import annotations

import os

from buildcheck.core.errors import BuildcheckError

_FOLDER = os.path.join(os.path.dirname(os.path.dirname(__file__)), "rules")
_REMEDY = "\n\nWhat to do: "
_files: dict[str, RuleFile] = {}


class Page:
    """`summary` is a line; `explanation` and `remedy` are Markdown."""

    def __init__(self, docstring: str) -> None:
        summary, _, body = docstring.partition("\n\n")
        self.summary = summary.removesuffix(".")
        self.explanation, _, self.remedy = body.partition(_REMEDY)


class RuleFile:
    """rules/loading/dll_not_found.py is the rule dll-not-found."""

    def __init__(self, area: str, stem: str) -> None:
        self.area = area
        self.name = stem.replace("_", "-")
        self.module = f"buildcheck.rules.{area}.{stem}"
        self._path = f"{_FOLDER}{os.sep}{area}{os.sep}{stem}.py"

    def source(self) -> bytes:
        return _read(self._path)

    def page(self) -> Page:
        return Page(_docstring(self.source()))


def rule_files() -> dict[str, RuleFile]:
    """By name, in the order of the areas and then of the names."""
    if not _files:
        areas = sorted(name for name in os.listdir(_FOLDER) if name.isalpha())
        found = [
            RuleFile(area, file.removesuffix(".py"))
            for area in areas
            for file in sorted(os.listdir(os.path.join(_FOLDER, area)))
            if file.endswith(".py") and file[0].isalpha()
        ]
        _files.update({rule.name: rule for rule in found})
    return _files


def rules_by_area() -> dict[str, list[RuleFile]]:
    """By the area's title, which is its folder's docstring."""
    areas: dict[str, list[RuleFile]] = {}
    for rule in rule_files().values():
        areas.setdefault(rule.area, []).append(rule)
    return {_docstring(_read(os.path.join(_FOLDER, area, "__init__.py"))): rules for area, rules in areas.items()}


def find_rule(name: str) -> RuleFile:
    if name in rule_files():
        return rule_files()[name]
    from buildcheck.core.wording import nearest_hint

    hint = nearest_hint(name, rule_files())
    raise BuildcheckError(f"there is no rule '{name}'.{hint} `buildcheck explain` lists them all")


def _read(path: str) -> bytes:
    with open(path, "rb", buffering=0) as file:
        return file.read()


def _docstring(source: bytes) -> str:
    return source.split(b'"""', 2)[1].decode().replace("\r\n", "\n").strip()
