"""Describe an extension for the preflight: its languages, and what it is compiled and linked with."""

from __future__ import annotations

from buildcheck.core import paths
from buildcheck.core.findings import Location
from buildcheck.formats.python import files
from buildcheck.formats.python.values import Instance, Text, Value, as_text, certain_part, is_sure, is_text, truth
from buildcheck.knowledge.setup_scripts import CONSTRUCTORS, LANGUAGE_OF_SUFFIX, Language
from buildcheck.project.extensions import PACKAGE_FOLDER, define_text
from buildcheck.project.setup_script.build_command import SetupCall
from buildcheck.project.setup_script.model import DeclaredExtension, Mention
from buildcheck.project.setup_script.script import Script

_LISTS = ("sources", "include_dirs", "library_dirs", "libraries", "extra_compile_args", "extra_link_args")


def mentions(value: Value, location: Location, *, is_certain: bool = True) -> tuple[Mention, ...]:
    """The strings in a value that are known in full."""
    return tuple(
        Mention(str(text), text.location if isinstance(text, Text) else location, is_certain and is_sure(item))
        for item in _items(value)
        if is_text(text := certain_part(item))
    )


def _items(value: Value) -> list[Value]:
    """A dict is torch's form for options, with a list for each compiler."""
    lists = value.values() if isinstance(value, dict) else [value]
    return [item for each in lists for item in (each if isinstance(each, list | tuple) else [each]) if item is not None]


def declared_extension(script: Script, extension: Instance, call: SetupCall | None) -> DeclaredExtension:
    settings, location = call.settings[extension] if call else extension.variables, extension.location
    constructor = script.extensions[extension]
    builder = call.commands.get("build_ext") if call else None
    shared = builder.variables if builder else {}

    def listed(*names: str) -> tuple[Mention, ...]:
        tables = [settings.get(name) for name in names] + [shared.get(name) for name in names]
        return tuple(mention for table in tables for mention in mentions(table, location))

    def absolute(name: str) -> tuple[Mention, ...]:
        return tuple(each._replace(name=files.absolute(script, each.name)) for each in listed(name))

    sure, possible = _languages(constructor, settings)
    is_forgiven = call is not None and extension in call.forgiven
    if call and CONSTRUCTORS[constructor].is_plain and extension not in call.compiled and not is_forgiven:
        sure, possible = set(), sure | possible
    values = (certain_part(item) for name in _LISTS for item in _items(settings.get(name)))
    return DeclaredExtension(
        name=str(settings["name"]) if is_text(settings.get("name")) else "",
        location=location,
        constructor=constructor,
        languages=frozenset(sure),
        possible_languages=frozenset(possible - sure),
        uses_torch=CONSTRUCTORS[constructor].uses_torch,
        is_certain=script.is_sure_need("extension", extension),
        is_optional=is_forgiven or truth(settings.get("optional")) is not False,
        libraries=listed("libraries"),
        sources=absolute("sources"),
        include_folders=absolute("include_dirs"),
        library_folders=absolute("library_dirs"),
        options=listed("extra_compile_args", "extra_link_args"),
        defines=tuple(filter(None, (_define(item, location) for item in _items(settings.get("define_macros"))))),
        is_partial=not all(is_text(value) or value is PACKAGE_FOLDER for value in values),
    )


def _languages(constructor: str, settings: dict[Value, Value]) -> tuple[set[Language], set[Language]]:
    """Those that it is sure to be written in, and all that it may be."""
    sure: set[Language] = set(filter(None, [CONSTRUCTORS[constructor].language]))
    possible: set[Language] = sure | set(filter(None, [CONSTRUCTORS[constructor].possible_language]))
    for item in _items(settings.get("sources")):
        if language := LANGUAGE_OF_SUFFIX.get(paths.suffix(as_text(certain_part(item)))):
            possible.add(language)
            if is_sure(item):
                sure.add(language)
    if settings.get("language") == "c++":
        sure.add("c++")
    return sure, possible


def _define(item: Value, location: Location) -> Mention | None:
    match certain_part(item):
        case (name, value) if is_text(name):
            return Mention(
                define_text(name, value), name.location if isinstance(name, Text) else location, is_sure(item)
            )
    return None
