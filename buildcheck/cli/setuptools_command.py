"""`python setup.py buildcheck`. setuptools loads this for every `--help-commands`, so it imports little."""

from __future__ import annotations

from typing import ClassVar

from setuptools import Command


class BuildcheckCommand(Command):
    description = "check that this machine and these extensions will build with MSVC"
    user_options: ClassVar[list[tuple[str, str | None, str]]] = [
        ("output-format=", None, "text (the default), or a format for programs, such as json"),
        ("output-file=", None, "write that format to this file, and text to the terminal"),
        ("ignore=", None, "findings to silence, as RULE or RULE:SUBJECT, with commas between"),
        ("fail-on=", None, "the least severity that fails: error (the default) or warning"),
    ]

    def initialize_options(self) -> None:
        self.output_format: str | None = None
        self.output_file: str | None = None
        self.ignore: str | None = None
        self.fail_on: str | None = None

    def finalize_options(self) -> None:
        pass

    def run(self) -> None:
        from buildcheck.cli.project_check import check_distribution

        chosen = [("output-format", self.output_format), ("output-file", self.output_file), ("fail-on", self.fail_on)]
        chosen += [("ignore", pattern.strip()) for pattern in (self.ignore or "").split(",")]
        if status := check_distribution(self.distribution, [f"--{name}={value}" for name, value in chosen if value]):
            raise SystemExit(status)
