"""Small projects in memory."""

from textwrap import dedent

from buildcheck.commands.scan import scan_paths
from buildcheck.machine.memory import MemoryMachine

INIT = "#include <Python.h>\nPyMODINIT_FUNC PyInit_core(void) { return 0; }\n"
UNISTD = "#include <unistd.h>\n"
IMPORTS = "import glob, os, platform, sys\nfrom pathlib import Path\nfrom setuptools import Extension, setup\n"


def scan(files, *given):
    return scan_paths(MemoryMachine(files), given)


def script(body):
    return IMPORTS + dedent(body)


def setup_py(arguments="", sources=("core.c",), name="pkg.core"):
    return script(f"setup(ext_modules=[Extension({name!r}, {list(sources)!r}, {arguments})])")


def found(files, *given):
    return [(finding.severity, finding.subject) for finding in scan(files, *given).findings]
