"""Read what the project in the current folder says about its build. None of its code is run."""

from __future__ import annotations

import re
import sys
from itertools import islice
from typing import Any

from buildcheck.core import paths
from buildcheck.environment.distributions import canonical_name
from buildcheck.environment.gather.settings import CUDA_GUARD_OFF, STL_GUARD_OFF, cmake_arguments
from buildcheck.machine.base import Machine
from buildcheck.machine.holders import held_files
from buildcheck.project.cmake_cache import find_cache
from buildcheck.project.model import HeldFile, Project
from buildcheck.project.options import BuildOptions

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

_BUILD_FILES = ("pyproject.toml", "setup.py", "setup.cfg", "CMakeLists.txt", "meson.build")
_BACKENDS = {"scikit_build_core.build": "cmake", "py_build_cmake": "cmake", "mesonpy": "meson"}
_SKIPPED = frozenset((".git", ".tox", ".nox", ".venv", "venv", "site-packages", "node_modules", "__pycache__"))
_SOURCES = (".c", ".cc", ".cpp", ".cxx", ".cu", ".pyx")
_BORROWED = re.compile(r"(?i)\\(?:third.?party|3rdparty|vendor|extern(?:al)?|docs?|examples?|samples?|tests?)\\")
_MOST_FOLDERS = 3000
_COMMENT = re.compile(r"(?m)(?:^|(?<=\s))#.*")
# Signs that a setup.py builds its CUDA parts only where it can.
_CUDA_IS_OPTIONAL = re.compile(
    r"CppExtension|is_available|CUDA_HOME is not None|(?:if|and) CUDA_HOME\b(?! is None)|version\.cuda is not None"
    r"|(?i:(?:with|use|force|no|build|enable|skip|has)_cuda|cuda_ext|cpu_only|only_cpu)"
)


def gather_project(machine: Machine, folder: str, options: BuildOptions) -> Project:
    found = {name: machine.read_text(paths.join(folder, name), 1 << 20) for name in _BUILD_FILES}
    present = {name for name, text in found.items() if text is not None}
    texts = {name: _COMMENT.sub("", text or "") for name, text in found.items()}
    pyproject = _parsed(found["pyproject.toml"] or "")
    build_system, build_file = _build_system(present, texts, str(_at(pyproject, "build-system", "build-backend")))
    scikit_build = _at(pyproject, "tool", "scikit-build")
    # scikit-build-core configures in a temporary folder, unless it is given one.
    keeps_cache = build_file != "pyproject.toml" or bool(_at(scikit_build, "build-dir"))
    cache = find_cache(machine, folder) if keeps_cache else None
    if not build_system:
        return Project(folder, "cmake" if cache else "", "CMakeCache.txt" if cache else "", cache=cache)

    files = _files(machine, folder)
    sources = [path for path in files if paths.suffix(path) in _SOURCES and not _is_built(path, folder)]
    modules = [path for path in files if paths.suffix(path) == ".pyd"][:500]
    cmake_files = [path for path in files if path.lower().endswith("cuda.cmake") and not _is_built(path, folder)]
    cmake_text = texts["CMakeLists.txt"] + "".join(machine.read_text(path, 1 << 18) or "" for path in cmake_files[:10])
    everything = "\n".join([*texts.values(), cmake_text])
    has_kernels = any(paths.suffix(path) == ".cu" and not _BORROWED.search(path[len(folder) :]) for path in sources)
    requirements = (re.match(r"[\w.-]+", text) for text in _texts(_at(pyproject, "build-system", "requires")))
    compiler = re.search(r"(?m)^compiler *[=:] *(\w{1,20})", texts["setup.cfg"])
    return Project(
        folder=folder,
        build_system=build_system,
        build_file=build_file,
        build_requirements=tuple(canonical_name(name[0]) for name in requirements if name),
        cuda=_cuda_use(build_system, texts, has_kernels),
        cmake_cuda=_cmake_cuda(cmake_text),
        cmake_arguments=cmake_arguments(_texts(_at(scikit_build, "cmake", "args"))),
        cache=cache,
        compiler=compiler[1] if compiler else "",
        sets_architectures=bool(re.search(r"TORCH_CUDA_ARCH_LIST|-gencode|-arch\b|CUDA_ARCHITECTURES", everything)),
        sets_vsenv="--vsenv" in texts["pyproject.toml"],
        sets_use_sdk="DISTUTILS_USE_SDK" in texts["setup.py"],
        cuda_guard_off=bool(CUDA_GUARD_OFF.search(everything)),
        stl_guard_off=bool(STL_GUARD_OFF.search(everything)),
        is_isolated=options.is_isolated,
        source_count=len(sources),
        longest_source_path=max(map(len, sources), default=len(folder)),
        held_files=tuple(
            HeldFile(path, {str(number): name for number, name in holders.items()})
            for path, holders in held_files(machine, modules).items()
        ),
    )


def _parsed(text: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError):  # The build tool will say what is wrong with it.
        return {}


def _at(table: object, *keys: str) -> object:
    for key in keys:
        table = table.get(key) if isinstance(table, dict) else None
    return table


def _texts(value: object) -> list[str]:
    return [item for item in value if isinstance(item, str)] if isinstance(value, list) else []


def _build_system(present: set[str], texts: dict[str, str], backend: str) -> tuple[str, str]:
    for prefix, name in _BACKENDS.items():
        if backend.startswith(prefix):
            return name, "pyproject.toml"
    setup = texts["setup.py"]
    if "torch" in setup and re.search(r"\b(?:BuildExtension|CUDAExtension|CppExtension)\b", setup):
        return "torch", "setup.py"
    if "CMakeLists.txt" in present and re.search(r"(?i)cmake|skbuild", setup):
        return "setup-cmake", "setup.py"
    if "setup.py" in present or backend.startswith("setuptools"):
        return "setuptools", "setup.py" if "setup.py" in present else "pyproject.toml"
    by_file = {"CMakeLists.txt": "cmake", "meson.build": "meson", "pyproject.toml": "setuptools"}
    return next(((name, file) for file, name in by_file.items() if file in present), ("", ""))


def _files(machine: Machine, folder: str) -> list[str]:
    files: list[str] = []
    for parent, entries in islice(machine.walk(folder, _SKIPPED), _MOST_FOLDERS):
        if parent != folder and any(entry.name in ("pyvenv.cfg", "conda-meta") for entry in entries):
            entries.clear()  # An environment, whatever it is called. This also keeps the walk out of it.
        files += (paths.join(parent, entry.name) for entry in entries if not entry.is_folder)
    return files


def _is_built(path: str, folder: str) -> bool:
    return (paths.relative(path, folder) or "").lower().startswith(("build\\", "_skbuild\\", "out\\"))


def _cuda_use(build_system: str, texts: dict[str, str], has_kernels: bool) -> str:
    """ "required" only where the build plainly cannot do without it."""
    setup, cmake = texts["setup.py"], texts["CMakeLists.txt"]
    if build_system == "meson":
        is_required = re.search(r"\bproject\s*\([^)]{0,500}'cuda'", texts["meson.build"])
    elif "cmake" in build_system:
        is_required = re.search(
            r"(?m)^(?i:project)\s*\(\s*[^\s)]+\s[^)]{0,500}?(?<![\w\"-])CUDA(?=\s*\)|\s+(?:C|CXX|VERSION|ASM)\b)"
            r"|^(?i:enable_language)\s*\(\s*CUDA\s*\)|^(?i:find_package)\s*\(\s*CUDA(?:Toolkit)?\s[^)]{0,80}REQUIRED",
            _outside_conditions(cmake),
        )
    else:
        is_required = None if _CUDA_IS_OPTIONAL.search(setup) else re.search(r"CUDAExtension\(|\.cu['\"]", setup)
    if is_required:
        return "required"
    return "optional" if has_kernels else ""


def _outside_conditions(cmake: str) -> str:
    kept, depth = [], 0
    for line in map(str.strip, cmake.splitlines()):
        depth += bool(re.match(r"(?i)(?:if|macro|function)\s*\(", line))
        if depth <= 0:
            kept.append(line)
        depth -= bool(re.match(r"(?i)end(?:if|macro|function)\s*\(", line))
    return "\n".join(kept)


def _cmake_cuda(text: str) -> str:
    if re.search(r"(?i)(?:enable_language|project)\s*\([^)]{0,500}\bCUDA\b", text):
        return "language"
    return "FindCUDA" if re.search(r"(?i)find_package\s*\(\s*CUDA[\s)]|cuda_add_(?:library|executable)", text) else ""
