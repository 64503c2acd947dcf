"""Fuzz what `scan` reads: C sources, setup.py, pyproject.toml and compile_commands.json.

Usage: python fuzz/fuzz_sources.py {c,setup,pyproject,database} [libFuzzer's options, such as -max_total_time=60]
"""

from __future__ import annotations

import ast
import random
import sys
import tempfile
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["buildcheck"]):
    from buildcheck.commands.scan import scan_paths
    from buildcheck.formats.python.source import parse
    from buildcheck.machine.memory import MemoryMachine

SOURCE = rb"""#ifndef A_H
#define A_H (1)
#if defined(_WIN32) && _MSC_VER >= 0x76C || (A_H << 2 ? ~1 : F(2, 3) / 07) && !__has_include(<pwd.h>)
#include <unistd.h> /* one
two */
#elif 0
#error no \
 way
#else
#include "../a.h"
#endif
const char *s = R"x(")x" "\"", c = '"'; // PyInit_b
PYBIND11_MODULE(b, m) {} void *PyInit_c(void) {}
#endif
"""
SETUP = b"""import glob, os, sys, platform, helper
from pathlib import Path
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext
args, more = "-O3 -Wextra".split(), {"libraries": ["m"], **dict(optional=False)}
def make(name, *rest, root=Path(__file__).parent, **named):
    global args
    for each in sorted(glob.glob(os.path.join(root / "**", "*.c"), recursive=True))[:2]:
        if not each.endswith(("%s.c" % name, f"{name}.cc", "{}".format(1))) and unknown():
            continue
        yield Extension(name, [each, *rest], define_macros=[("A", None)], extra_compile_args=args, **named)
class Builder(build_ext):
    def build_extensions(self):
        for ext in self.extensions:
            ext.libraries += {"msvc": ["dl"]}.get(self.compiler.compiler_type, []) * True
        super().build_extensions()
try:
    args.remove("-O3") if sys.platform[:3] == "win" or -1 < len(args) else args.append(os.listdir("."))
    more.update(a=1); more.setdefault("b", []).extend(more.items()); sys.path.insert(0, "a"); os.chdir(".")
except OSError:
    del args[0]
    sys.exit(1)
with open("a") as file:
    while any(x in more for x in map(str, Path().rglob("*"))): break
setup(ext_modules=list(make("a", **more)), cmdclass={"build_ext": Builder})
"""
PYPROJECT = b"""[[tool.setuptools.ext-modules]]
name = "a"
sources = ["a.c"]
libraries = ["m"]
define-macros = [["A", "1"]]
extra-compile-args = ["-Wextra", "-I", "a"]
"""
DATABASE = rb"""[{"directory": "D:/x/build", "file": "../a.c", "command": "cl -I \"D:\\x\" /DA=1 -Wextra @r /link"},
{"directory": "C:/work", "file": "a.c", "arguments": ["clang-cl", "-UA", "-I."]}]"""
TARGETS = {
    "c": ("a.c", SOURCE),
    "setup": ("setup.py", SETUP),
    "pyproject": ("pyproject.toml", PYPROJECT),
    "database": ("compile_commands.json", DATABASE),
}


def swap_syntax(data: bytes, max_size: int, seed: int) -> bytes:
    """Changed bytes seldom parse, so this also moves whole expressions and statements about."""
    chance = random.Random(seed)
    tree = parse(data.decode("latin-1"))
    if tree is None or chance.random() < 0.2:
        return bytes(atheris.Mutate(data, max_size))
    kind = chance.choice((ast.expr, ast.expr, ast.stmt))
    nodes = [node for node in ast.walk(tree) if isinstance(node, kind)]
    if not nodes:
        return SETUP[:max_size]
    lines = data.splitlines(keepends=True)
    (start, end), (other_start, other_end) = (_span(lines, chance.choice(nodes)) for _ in range(2))
    return (data[:start] + data[other_start:other_end] + data[end:])[:max_size]


def _span(lines: list[bytes], node: ast.expr | ast.stmt) -> tuple[int, int]:
    start, end = (sum(map(len, lines[: (line or 1) - 1])) for line in (node.lineno, node.end_lineno))
    return start + node.col_offset, end + (node.end_col_offset or 0)


def main() -> None:
    if len(sys.argv) < 2 or sys.argv[1] not in TARGETS:
        sys.exit(__doc__)
    name, sample = TARGETS[sys.argv[1]]
    beside = {"a.c": SOURCE, "pyproject.toml": PYPROJECT if name == "a.c" else b"", "helper.py": b"from os import *"}

    def scan(data: bytes) -> None:
        scan_paths(MemoryMachine(beside | {name: data}))

    with tempfile.TemporaryDirectory() as corpus:
        Path(corpus, "sample").write_bytes(sample)
        mutator = {"custom_mutator": swap_syntax} if name == "setup.py" else {}
        atheris.Setup([sys.argv[0], corpus, "-timeout=20", *sys.argv[2:]], scan, **mutator)
        atheris.Fuzz()


if __name__ == "__main__":
    main()
