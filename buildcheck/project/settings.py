"""A project's `[tool.buildcheck]` table, from the nearest pyproject.toml that has one."""

from __future__ import annotations

from dataclasses import dataclass, fields

from buildcheck.core import paths
from buildcheck.core.errors import BuildcheckError
from buildcheck.core.findings import Severity, parse_ignore
from buildcheck.core.wording import listed, nearest_hint
from buildcheck.formats.toml import TomlError, parse_toml
from buildcheck.machine.base import Machine

_TYPE_NAMES = {bool: "true or false", str: "a string", list: "a list of strings"}


@dataclass(frozen=True)
class Settings:
    """Each field is a key, with `-` for `_`. None is a key that the project leaves open."""

    cuda: bool | None = None
    cudnn: bool | None = None
    backend: str | None = None
    cuda_versions: str | None = None
    toolset_versions: str | None = None
    tools: tuple[str, ...] = ()
    libraries: tuple[str, ...] = ()
    dll_dirs: tuple[str, ...] = ()
    supplied_dlls: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    fail_on: Severity | None = None


KEYS = {
    field.name.replace("_", "-"): list if field.default == () else bool if "bool" in str(field.type) else str
    for field in fields(Settings)
}


def find_settings(machine: Machine) -> Settings:
    """The search goes up from the current folder, and stops at the root of a Git checkout."""
    folder = machine.cwd
    while True:
        path = paths.join(folder, "pyproject.toml")
        text = machine.read_text(path) or ""
        # Another tool's mistake in the file is no reason to stop, unless the file speaks to buildcheck too.
        if "buildcheck" in text and "tool" in text:
            try:
                if (table := _table(text)) is not None:
                    return _settings(machine, folder, table)
            except BuildcheckError as error:
                raise BuildcheckError(f"{path}: {error}") from error
        git = paths.join(folder, ".git")
        if paths.parent(folder) == folder or machine.is_folder(git) or machine.is_file(git):
            return Settings()
        folder = paths.parent(folder)


def _table(text: str) -> dict[str, object] | None:
    try:
        table = parse_toml(text).get("tool", "buildcheck")
    except TomlError as error:
        hint = " (a Windows path needs single quotes, or / in place of \\)" if "\\" in text else ""
        raise BuildcheckError(f"it is not valid TOML: {error}{hint}") from error
    if table is not None and not isinstance(table, dict):
        raise BuildcheckError("tool.buildcheck must be a table")
    return table


def _settings(machine: Machine, folder: str, table: dict[str, object]) -> Settings:
    for key, value in table.items():
        _validate(key, value)
    values = {key.replace("-", "_"): tuple(value) if isinstance(value, list) else value for key, value in table.items()}
    if isinstance(folders := values.get("dll_dirs"), tuple):
        # One that is absent may be a build's output, or another contributor's.
        values["dll_dirs"] = tuple(filter(machine.is_folder, (paths.join(folder, each) for each in folders)))
    return Settings(**values)  # type: ignore[arg-type]  # _validate has checked each type.


def _validate(key: str, value: object) -> None:
    if key not in KEYS:
        hint = nearest_hint(key, KEYS) or f" The keys are {listed(KEYS, len(KEYS))}."
        raise BuildcheckError(f"[tool.buildcheck] has no key '{key}'.{hint}")
    is_list_of_others = isinstance(value, list) and not all(isinstance(item, str) for item in value)
    if not isinstance(value, KEYS[key]) or is_list_of_others:
        raise BuildcheckError(f"{key} must be {_TYPE_NAMES[KEYS[key]]}")
    if key == "ignore" and isinstance(value, list):
        for pattern in value:
            parse_ignore(pattern)
    elif key.endswith("-versions"):
        from buildcheck.core.versions import parse_range

        parse_range(str(value))
    elif key in ("backend", "fail-on"):
        from buildcheck.project.requirements import BACKENDS

        choices = BACKENDS if key == "backend" else ("error", "warning")
        if value not in choices:
            raise BuildcheckError(f"{key} must be {listed(choices, joiner='or')}.{nearest_hint(str(value), choices)}")
