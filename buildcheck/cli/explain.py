"""`buildcheck explain`."""

from __future__ import annotations

import sys

from buildcheck.core.catalogue import find_rule, rule_files, rules_by_area
from buildcheck.core.console import write_text

TYPE_CHECKING = False  # Importing argparse or typing would double this command's time.
if TYPE_CHECKING:
    import argparse


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("rule", nargs="?", metavar="RULE", help="a rule's name; without one, all are listed")


def run(arguments: argparse.Namespace) -> int:
    return explain(arguments.rule)


def explain(name: str | None) -> int:
    if name is None:
        width = max(map(len, rule_files()))
        areas = (
            "\n".join([area, *(f"  {rule.name:{width}}  {rule.page().summary}" for rule in rules)])
            for area, rules in rules_by_area().items()
        )
        write_text("\n\n".join(areas) + "\n", sys.stdout)
    else:
        page = find_rule(name).page()
        write_text(f"{name}: {page.summary}\n\n{page.explanation}\n\nWhat to do\n\n{page.remedy}\n", sys.stdout)
    return 0
