"""What a build by setuptools needs, from what its setup.py, setup.cfg and pyproject.toml say."""

from __future__ import annotations

import configparser
import re
from collections.abc import Iterator
from dataclasses import replace

from buildcheck.core import paths
from buildcheck.core.findings import Location
from buildcheck.core.versions import numbers
from buildcheck.formats.toml import Table
from buildcheck.knowledge import torch
from buildcheck.knowledge.build_packages import BUILD_TIME_MODULES, COMPILING_PLUGINS
from buildcheck.knowledge.build_tools import tool_named
from buildcheck.knowledge.native_libraries import library_called, library_with_header
from buildcheck.project.cargo import read_crate
from buildcheck.project.cmake.arguments import definitions, split_options
from buildcheck.project.cmake.conditions import is_on
from buildcheck.project.cmake.reading import CMakeRun, read_cmake
from buildcheck.project.declared import read_pyproject
from buildcheck.project.description import Description, Guard, one_line
from buildcheck.project.folders import has_native_sources
from buildcheck.project.lookups import CUDNN, program_need
from buildcheck.project.metadata import add_build_requirements, require_python
from buildcheck.project.model import Need
from buildcheck.project.setup_script.model import BuildHost, DeclaredExtension, ProgramUse, Refusal, SetupScript
from buildcheck.project.setup_script.reading import evaluate_setup_script
from buildcheck.project.targets import Plan, UnreadableBuildFile

_LANGUAGE_TOOLS = ("rust", "fortran", "swig")
_CONFIG_PROGRAM = re.compile(r"(.+)[-_]config")
_LEAST_CUDA = re.compile(
    r"(?i)CUDA(?: version)? (?:>= ?([0-9]{1,2}\.[0-9])|([0-9]{1,2}(?:\.[0-9])?) "
    r"(?:and|or) (?:above|higher|later|newer))"
)
_DEBUG_RUNTIME = re.compile(r"[-/](?:M[DT]d|D_DEBUG)|_DEBUG(?:=.*)?")
_CMAKE_VARIABLES = ("CMAKE_ARGS", "SKBUILD_CONFIGURE_OPTIONS")


def read_setuptools(description: Description, pyproject: Table) -> None:
    config = _read_config(description)
    path = description.path("setup.py")
    text = description.read(path)
    script = SetupScript(setup_module="setuptools")
    if text is not None:
        description.build_file = "setup.py"
        try:
            script = evaluate_setup_script(description.machine, path, text, _host_of_the_build(description))
        except UnreadableBuildFile as error:
            description.not_followed(path, str(error))
            script = SetupScript(is_partial=True)
    declared = read_pyproject(description.path("pyproject.toml"), pyproject.source)
    description.compiler = config.get("compiler", "")
    if description.compiler in ("", "msvc"):
        optional = {extension.name for extension in script.extensions if extension.is_optional}
        script.plan.targets = [replace(each, is_optional=each.module in optional) for each in script.plan.targets]
        description.plan.add(script.plan)
        description.plan.add(declared)
    else:
        description.plan.summaries[path] = f"setup.cfg chooses the compiler {description.compiler}, not MSVC"
    _read_arguments(description, script, config)
    for extension in script.extensions:
        # Where the call of setup() is out of sight, an only extension is taken to be built.
        is_only = not script.setup_module and len(script.extensions) == 1
        _read_extension(description, replace(extension, is_certain=True) if is_only else extension)
    crates = _read_rust_tables(description, pyproject)
    _read_programs(description, script)
    _read_refusals(description, script)
    _read_imports(description, script)
    _read_debug_switch(description, script)
    description.sets_use_sdk = "DISTUTILS_USE_SDK" in script.variables_set
    description.note_options(" ".join([*script.variables_set, *script.variables_set.values()]))
    if cmake := _cmake_folder(description, script, text or ""):
        _read_cmake(description, script, cmake, text or "")
    else:
        _classify(description, script, declared, has_crates=crates)


def _host_of_the_build(description: Description) -> BuildHost:
    """The machine, with what the installer fetches into an isolated environment."""
    host, find_program = description.host, description.host.find_program
    fetched = () if description.options.is_isolated is False else description.build_requirements

    def find(name: str) -> str | None:
        return name if tool_named(name).pypi in fetched or name in fetched else find_program and find_program(name)

    if torch.NAME in fetched and (description.options.is_isolated or not host.torch_version):
        host = replace(host, torch_version=None, torch_cuda=None)
    return replace(host, find_program=find) if find_program else host


def _read_config(description: Description) -> dict[str, str]:
    """setup.cfg's options for the project and its build, whichever of their sections each is in."""
    parser = configparser.ConfigParser(interpolation=None, strict=False, allow_no_value=True)
    try:
        parser.read_string(description.read(description.path("setup.cfg")) or "")
    except (configparser.Error, AttributeError):  # The second is its way with an indented line after a bare key.
        description.not_followed(description.path("setup.cfg"), "does not parse")
        return {}
    sections = filter(parser.has_section, ("options", "build", "build_ext"))
    return {key.replace("-", "_"): value or "" for section in sections for key, value in parser.items(section)}


def _read_arguments(description: Description, script: SetupScript, config: dict[str, str]) -> None:
    arguments = script.arguments
    description.name = description.name or next((each.name for each in arguments.get("name", ())), "")
    for allowed in arguments.get("python_requires", ()):
        if allowed.is_certain:
            require_python(description, allowed.name, allowed.location)
    require_python(description, config.get("python_requires", ""), Location(description.path("setup.cfg")))
    lines = [each.name for each in arguments.get("setup_requires", ())] + config.get("setup_requires", "").splitlines()
    add_build_requirements(description, lines)
    folders = paths.split_list(config.get("include_dirs", "") + ";" + config.get("library_dirs", ""))
    for key in ("--global-option", "--build-option"):
        words = (word for value in description.settings(key) for word in split_options(value))
        folders += (re.sub(r"^(?:-[IL]|--\w+-dirs=)", "", word) for word in words)
    description.search_folders = [each if paths.is_absolute(each) else description.path(each) for each in folders]


def _read_extension(description: Description, extension: DeclaredExtension) -> None:
    at = extension.location
    with description.under(Guard(extension.is_certain and not extension.is_optional)):
        if "cuda" in extension.languages | extension.possible_languages:
            description.compiles_cuda(at, is_certain="cuda" in extension.languages)
        if extension.is_optional:
            return
        for tool in _LANGUAGE_TOOLS:
            if tool in extension.languages:
                description.require(description.new_need("tool", tool, at))
        if "rust" in extension.languages:
            manifests = (each.name for each in extension.sources if each.name.endswith(".toml"))
            read_crate(description, next(manifests, description.path("Cargo.toml")))
        for source in extension.sources:
            description.reads(source.name, source.location, is_certain=source.is_certain)
        for folder in extension.include_folders:
            description.reads(folder.name, folder.location, is_certain=False)
        for library in extension.libraries:
            if library.name == CUDNN:
                description.require(description.new_need("library", CUDNN, at), is_certain=library.is_certain)
    description.note_options(" ".join(each.name for each in (*extension.options, *extension.defines)))


def _read_rust_tables(description: Description, pyproject: Table) -> bool:
    """Whether pyproject.toml gives setuptools-rust anything to build."""
    settings = pyproject.table("tool", "setuptools-rust")
    crates = settings.tables("ext-modules") + settings.tables("bins")
    for crate in crates:
        if not crate.get("optional"):
            at = Location(description.path("pyproject.toml"), pyproject.line_of("tool.setuptools-rust"))
            description.require(description.new_need("tool", "rust", at))
            read_crate(description, description.path(crate.text("path") or "Cargo.toml"))
    return bool(crates)


def _program(description: Description, name: str, at: Location) -> Need | None:
    """A helper such as gdal-config stands for its library."""
    helper = _CONFIG_PROGRAM.fullmatch(name)
    library = helper and library_called(helper[1])
    return program_need(description, name, at) or (
        description.new_need("library", library.name, at) if library else None
    )


def _read_programs(description: Description, script: SetupScript) -> None:
    for program in script.programs:
        description.updates_submodules |= program.name == "git" and "submodule" in program.arguments
        description.fetches |= program.name in ("download", "conan", "vcpkg", "nuget")
        if program.is_certain and (need := _program(description, program.name, program.location)):
            description.require(need)


def _read_refusals(description: Description, script: SetupScript) -> None:
    least_cuda = []
    for refusal in script.refusals:
        if stated := _LEAST_CUDA.search(refusal.message[:1000]):
            least_cuda.append((stated[1] or stated[2], refusal.location))
        elif refusal.is_certain:
            _read_refusal(description, refusal)
    if least_cuda:
        version, at = min(least_cuda, key=lambda each: numbers(each[0]))
        description.require(description.new_bound("cuda", f">={version}", at))


def _read_refusal(description: Description, refusal: Refusal) -> None:
    at = refusal.location
    kind, _, subject = next(iter(refusal.tested), "").partition(":")
    if kind == "platform":
        description.refuse(refusal.message, at)
    elif kind == "cuda":
        description.compiles_cuda(at)
    elif kind == "program":
        description.require(_program(description, subject, at) or description.new_need("tool", subject, at))
    elif kind not in ("torch", "module"):  # The check of the build's own environment reports those.
        if kind == "file":
            description.reads(subject, at)
        for name in _libraries_named(f"{refusal.message[:300]} {paths.name(subject)}"):
            description.require(
                replace(description.new_need("library", name, at), note=f"It stops with: {one_line(refusal.message)}")
            )
            break
        description.seems_to_stop(refusal.message, at)


def _libraries_named(message: str) -> Iterator[str]:
    for word in re.findall(r"[A-Za-z][\w./+-]*\w", message):
        # A short name in lower case may be an ordinary word.
        library = library_with_header(word) or (library_called(word) if len(word) > 4 or word.isupper() else None)
        if library:
            yield library.name


def _read_imports(description: Description, script: SetupScript) -> None:
    for module in script.imports:
        name = BUILD_TIME_MODULES.get(module.name)
        is_fetched = name in description.build_requirements and description.options.is_isolated is not False
        if name and module.is_certain and not is_fetched:
            description.require(description.new_need("package", name, module.location))


def _read_debug_switch(description: Description, script: SetupScript) -> None:
    options = [
        each.name
        for extension in script.extensions
        for each in (*extension.options, *extension.defines)
        if extension.is_certain and each.is_certain and _DEBUG_RUNTIME.fullmatch(each.name)
    ]
    if script.is_debug or options:
        description.debug_switch = next(iter(options), "--debug")
        description.debug_variable = _debug_variable(description, script)


def _debug_variable(description: Description, script: SetupScript) -> str:
    names = (each.name for each in script.variables_read if "DEBUG" in each.name.upper())
    return next((name for name in names if is_on(description.variable(name))), "")


def _is_skbuild(script: SetupScript) -> bool:
    return (
        script.setup_module or next((each.name for each in script.imports if each.name == "skbuild"), "")
    ) == "skbuild"


def _cmake_runs(script: SetupScript) -> list[ProgramUse]:
    return [program for program in script.programs if program.name == "cmake"]


def _cmake_folder(description: Description, script: SetupScript, text: str) -> str:
    """Where the CMakeLists.txt is that builds the extensions; "" if CMake does not build them."""
    named = [each.name for each in script.arguments.get("cmake_source_dir", ())]
    named += (word.removeprefix("-S") for run in _cmake_runs(script) for word in run.arguments)
    has_own_sources = any(extension.sources for extension in script.extensions)
    may_run_cmake = script.is_partial or script.extensions
    if not (_is_skbuild(script) or _cmake_runs(script)) and (
        has_own_sources or not may_run_cmake or "cmake" not in text.lower()
    ):
        return ""
    folders = (each if paths.is_absolute(each) else description.path(each) for each in (*named, "."))
    own = (folder for folder in folders if paths.relative(folder, description.folder) is not None)
    return next((folder for folder in own if description.machine.is_file(paths.join(folder, "CMakeLists.txt"))), "")


def _read_cmake(description: Description, script: SetupScript, folder: str, text: str) -> None:
    is_skbuild = _is_skbuild(script)
    runs = _cmake_runs(script)
    is_certain = (
        is_skbuild or any(run.is_certain for run in runs) or not any(each.sources for each in script.extensions)
    )
    description.build_system = "setup-cmake" if is_certain else "setuptools"
    description.backend = "scikit-build" if is_skbuild else description.build_system
    defined = definitions(word for run in runs for word in run.arguments)
    defined |= definitions(each.name for each in script.arguments.get("cmake_args", ()) if each.is_certain)
    if is_skbuild:
        defined["SKBUILD"] = "TRUE"
    read = {each.name.upper() for each in script.variables_read}
    switches: dict[str, str] = {}
    for name in _CMAKE_VARIABLES:
        if is_skbuild or name in read:
            switches |= definitions(split_options(description.variable(name)))
    # Such scripts hand the variables that they know on to CMake, as options of the same names.
    passed_on = {
        name: value for name, value in (description.host.variables or {}).items() if "_" in name and name in text
    }
    switches = {name: value for name, value in passed_on.items() if name not in defined} | switches
    at = runs[0].location if runs else Location(description.path("setup.py"))
    with description.under(Guard(is_certain)):
        description.require(description.new_need("tool", "cmake", at), is_certain=is_skbuild or bool(runs))
        run = CMakeRun(folder, defined, switches, lambda name: name in text, "setup.py may not build every target")
        read_cmake(description, run)
    if not is_skbuild:
        description.configure = None
    if description.debug_switch or "CMAKE_BUILD_TYPE" not in defined | switches:
        description.debug_variable = _debug_variable(description, script)


def _classify(description: Description, script: SetupScript, declared: Plan, *, has_crates: bool) -> None:
    extensions = script.extensions
    in_rust = [each for each in extensions if "rust" in each.languages]
    imports_torch = any(each.name == torch.NAME and each.is_certain for each in script.imports)
    has_c = bool(declared.targets or script.arguments.get("cffi_modules") or len(in_rust) < len(extensions))
    description.build_system = "setuptools"
    if in_rust or has_crates:
        description.backend = "setuptools-rust"
        description.build_system = "setuptools" if has_c else "cargo"
    elif any(each.uses_torch for each in extensions) or (imports_torch and (extensions or script.is_partial)):
        description.backend = description.build_system = "torch"
    elif not has_c and script.setup_module:
        has_plugin = not COMPILING_PLUGINS.isdisjoint(description.build_requirements)
        is_open = script.is_partial or has_plugin or any(program.is_run for program in script.programs)
        if not (is_open and has_native_sources(description.files)):
            description.build_system = "pure"
        else:
            description.compile_doubt = "No extension was seen, so this build may not need a compiler."
    if extensions and not declared.targets and all(each.is_optional for each in extensions):
        description.compile_doubt = "Its extensions are optional, so the build goes on without them."
