"""Can CMake use its generator, and does its build folder still tell the truth?"""

from __future__ import annotations

from collections.abc import Iterator

from buildcheck.analysis.fixes import msvc as fixes
from buildcheck.analysis.fixes.python import upgrade
from buildcheck.analysis.toolchain.fix_planner import FixPlanner
from buildcheck.analysis.toolchain.plan import Build
from buildcheck.analysis.toolchain.plan.backend import CACHE, GENERATOR, GENERATOR_OPTIONS, cmake_knows, cmake_version
from buildcheck.core import paths
from buildcheck.core.findings import Finding, Fix
from buildcheck.core.steps import SetVariable
from buildcheck.core.versions import numbers
from buildcheck.core.wording import listed
from buildcheck.knowledge import msvc as known


def check_cmake(build: Build, planner: FixPlanner) -> Iterator[Finding]:
    for cause in (_vanished_tool, _too_old, _absent_visual_studio, _refused_options, _outdated_cache, _absent_program):
        if finding := cause(build, planner):
            yield finding
            if finding.severity == "error":
                return


def _vanished_tool(build: Build, planner: FixPlanner) -> Finding | None:
    cache = build.backend.cache
    if not (cache and cache.vanished):
        return None
    return Finding(
        "cmake-cache-stale",
        "warning" if build.backend.is_scripted else "error",  # A script may choose another build folder.
        CACHE,
        f"{cache.path} names a tool that is no longer there",
        tuple(f"{name}={cache.entries.get(name)}" for name in cache.vanished),
        fixes=tuple(planner.select_compiler() or [fixes.forget_cmake_cache(cache.path)]),
    )


def _outdated_cache(build: Build, planner: FixPlanner) -> Finding | None:
    cache, variable = build.backend.cache, build.facts.variable
    if cache is None:
        return None
    shell, entries = build.msvc.shell.compiler, cache.entries
    host = entries.get("CMAKE_CUDA_HOST_COMPILER") or entries.get("CUDA_HOST_COMPILER", "")
    pairs = {GENERATOR: (variable(GENERATOR), build.backend.generator)}
    if not build.backend.uses_msbuild:
        pairs["cl.exe on PATH"] = (shell.path if shell else "", entries.get("CMAKE_CXX_COMPILER", ""))
        if build.cuda and "CMAKE_CUDA_COMPILER" in entries:
            pairs["CUDAHOSTCXX"] = (variable("CUDAHOSTCXX"), host or entries.get("CMAKE_CXX_COMPILER", "none"))
            pairs["CUDACXX"] = (variable("CUDACXX"), entries["CMAKE_CUDA_COMPILER"])
    changed = {name: pair for name, pair in pairs.items() if all(pair) and paths.key(pair[0]) != paths.key(pair[1])}
    if not changed or build.cc.route == "other":
        return None
    return Finding(
        "cmake-cache-stale",
        "warning",
        CACHE,
        f"{cache.path} keeps its first choice of tools, so this shell's {listed(changed)} will not count",
        tuple(f"{name} is {now}; the cache has {cached}" for name, (now, cached) in changed.items()),
        fixes=(fixes.forget_cmake_cache(cache.path),),
    )


def _too_old(build: Build, planner: FixPlanner) -> Finding | None:
    backend, version, shell = build.backend, cmake_version(build.facts), build.msvc.shell
    product = known.product(str(known.generator_major(backend.generator)))
    if backend.sources.get(GENERATOR) == "CMake's default" and not backend.uses_msbuild and not shell.compiler:
        unknown = (each for each in build.msvc.installs if each.toolsets and not cmake_knows(build.facts, each))
        product = next((known.product(install.version) for install in unknown), None)
    if not (product and version) or numbers(version) >= numbers(product.first_cmake):
        return None
    return Finding(
        "cmake-generator",
        "error",
        product.generator,
        f"CMake {version} does not know Visual Studio {product.year}, which needs {product.first_cmake} or later",
        (build.facts.settings.programs.get("cmake", "cmake"),),
        fixes=(*planner.select_compiler(), upgrade("cmake", product.first_cmake, build.python)),
    )


def _absent_visual_studio(build: Build, planner: FixPlanner) -> Finding | None:
    backend, installs = build.backend, [each for each in build.msvc.installs if each.toolsets]
    product = known.product(str(known.generator_major(backend.generator)))
    # With no compiler at all, that is the cause.
    if build.cc.route != "msbuild" or not installs:
        return None
    if (
        product
        and not backend.generator.startswith(product.generator)
        and backend.generator[13:].strip() != str(product.major)
    ):
        message = f"{backend.sources[GENERATOR]} asks for '{backend.generator}', which is not a generator's name"
    elif build.cc.install:
        return None
    elif instance := backend.options.get("CMAKE_GENERATOR_INSTANCE"):
        message = f"CMAKE_GENERATOR_INSTANCE names {instance}, where there is no {backend.generator}"
    else:
        message = f"{backend.sources[GENERATOR]} asks for {backend.generator}, which is not installed"
    other = Fix(f"change the generator in {backend.sources[GENERATOR]} to one that is installed, or to Ninja")
    return Finding(
        "cmake-generator",
        "error",
        backend.generator,
        message,
        (f"installed: {listed(install.name for install in installs)}",),
        fixes=tuple(planner.select_compiler() or [other]),
    )


def _refused_options(build: Build, planner: FixPlanner) -> Finding | None:
    backend = build.backend
    refused = [name for name in GENERATOR_OPTIONS if name in backend.options]
    if backend.uses_msbuild or not (backend.generator and refused):
        return None
    variables = tuple(SetVariable(name, "") for name in refused if backend.sources[name] == name)
    return Finding(
        "cmake-generator",
        "warning" if backend.is_scripted else "error",  # A script that passes -G makes CMake ignore the variables.
        backend.generator,
        f"the {backend.generator} generator refuses {listed(refused)}",
        fixes=(*planner.select_compiler(), Fix("take out what only Visual Studio's generators accept", variables))[:1],
    )


def _absent_program(build: Build, planner: FixPlanner) -> Finding | None:
    """Only a warning: pip fetches both tools for a build that declares them, and Visual Studio has its own."""
    facts, project = build.facts, build.project
    if project.build_file == "pyproject.toml" or not (project.build_system or build.requirements.backend):
        return None
    wanted = ["cmake", *["ninja"] * (build.backend.name == "ninja")]
    absent = [name for name in wanted if name not in (*facts.settings.programs, *project.build_requirements)]
    if not absent:
        return None
    message = f"{listed(name + '.exe' for name in absent)} {'is' if len(absent) == 1 else 'are'} not on PATH"
    steps = tuple(step for name in absent for step in upgrade(name, python=build.python).steps)
    return Finding("cmake-generator", "warning", absent[0], message, fixes=(Fix(f"install {listed(absent)}", steps),))
