"""Which build backend is in use and, for CMake, with which generator and options."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

from buildcheck.core.versions import major, numbers
from buildcheck.environment.facts import Facts
from buildcheck.environment.facts.msvc import VisualStudio
from buildcheck.knowledge import msvc
from buildcheck.project.model import CMakeCache, Project

GENERATOR = "CMAKE_GENERATOR"
GENERATOR_OPTIONS = ("CMAKE_GENERATOR_PLATFORM", "CMAKE_GENERATOR_TOOLSET", "CMAKE_GENERATOR_INSTANCE")
CACHE = "CMakeCache.txt"


@dataclass(frozen=True)
class Backend:
    name: str
    # Why this one is assumed.
    reason: str
    # CMake's settings by the names of its variables, and where each came from.
    options: Mapping[str, str] = field(default_factory=dict)
    sources: Mapping[str, str] = field(default_factory=dict)
    cache: CMakeCache | None = None
    # A setup.py runs CMake, and may choose a generator or set up a compiler by itself.
    is_scripted: bool = False

    @property
    def is_cmake(self) -> bool:
        return self.name in ("cmake", "ninja")

    @property
    def is_setuptools(self) -> bool:
        return self.name in ("setuptools", "torch")

    @property
    def generator(self) -> str:
        """ "" where there is none, or no telling."""
        return self.options.get(GENERATOR, "")

    @property
    def uses_msbuild(self) -> bool:
        return msvc.generator_major(self.generator) is not None

    @property
    def toolset_fields(self) -> dict[str, str]:
        """CMake's -T option. The platform toolset, which has no key, is under ""."""
        parts = (part.rpartition("=") for part in self.options.get("CMAKE_GENERATOR_TOOLSET", "").split(","))
        return {key.strip(): value.strip() for key, _, value in parts if value.strip()}

    def is_fixed(self, option: str) -> bool:
        """Whether the option is given on CMake's command line, where no variable can change it."""
        return self.sources.get(option) in ("CMAKE_ARGS", "pyproject.toml", "--backend")

    @property
    def label(self) -> str:
        if self.is_cmake:
            return f"CMake with {self.generator}" if self.generator else "CMake, run by setup.py"
        return {"torch": "torch's extension builder", "meson": "Meson"}.get(self.name, self.name)


def choose_backend(facts: Facts, asked: str | None) -> Backend:
    project = facts.project or Project("")
    if asked:
        name, reason = asked, "as asked"
    elif project.build_system:
        name, reason = project.build_system.removeprefix("setup-"), f"from {project.build_file}"
    elif facts.variable(GENERATOR):
        name, reason = "cmake", "from CMAKE_GENERATOR"
    else:
        name, reason = "setuptools", "assumed; --backend names another"
    if name not in ("cmake", "ninja"):
        return Backend(name, reason)

    layers = {"pyproject.toml": project.cmake_arguments, "CMAKE_ARGS": facts.settings.cmake_arguments}
    named = next((layer[GENERATOR] for layer in reversed(layers.values()) if layer.get(GENERATOR)), "")
    if name == "ninja" and "Ninja" not in (named or facts.variable(GENERATOR)):
        layers["--backend"] = {GENERATOR: "Ninja"}
    elif not named and (facts.variable(GENERATOR) or project.build_file == "pyproject.toml"):
        # CMake reads these only along with CMAKE_GENERATOR, which scikit-build-core sets if the user has not.
        layers = {each: {each: facts.variable(each)} for each in (GENERATOR, *GENERATOR_OPTIONS)} | layers
    cache = project.cache
    if cache and (name != "ninja" or "Ninja" in cache.entries.get(GENERATOR, "")):
        layers = {CACHE: cache.entries}
    else:
        cache = None
    options = {key: value for layer in layers.values() for key, value in layer.items() if value}
    sources = {key: source for source, layer in layers.items() for key, value in layer.items() if value}
    is_scripted = project.build_system == "setup-cmake"
    if GENERATOR not in options and not is_scripted:
        options[GENERATOR], sources[GENERATOR] = _default_generator(facts), "CMake's default"
    name = "ninja" if "Ninja" in options.get(GENERATOR, "") else "cmake"
    return Backend(name, reason, options, sources, cache, is_scripted)


def cmake_version(facts: Facts) -> str:
    """Of the CMake that will run, or "" if that is not known, as when pip fetches one for the build."""
    is_fetched = facts.project is not None and "cmake" in facts.project.build_requirements
    return facts.system.cmake_version if facts.system and not is_fetched else ""


def cmake_knows(facts: Facts, install: VisualStudio) -> bool:
    product, version = msvc.product(install.version), cmake_version(facts)
    return not (product and version) or numbers(version) >= numbers(product.first_cmake)


def generator_for(install: VisualStudio) -> str:
    product = msvc.product(install.version)
    return product.generator if product else f"Visual Studio {major(install.version)}"


def _default_generator(facts: Facts) -> str:
    installs = facts.msvc.installs if facts.msvc else ()
    known = (install for install in installs if install.toolsets and cmake_knows(facts, install))
    return next(map(generator_for, known), "NMake Makefiles")
