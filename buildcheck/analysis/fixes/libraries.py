"""Fixes for a native library whose headers or import library the build does not find."""

from __future__ import annotations

from typing import TYPE_CHECKING

from buildcheck.analysis.fixes import cuda
from buildcheck.core.findings import Fix
from buildcheck.core.steps import Run
from buildcheck.knowledge import headers_and_libraries as known_files

if TYPE_CHECKING:
    from buildcheck.analysis.logs.context import LogContext


def library_fixes(file: str, folder: str, variable: str, log: LogContext) -> list[Fix]:
    """For a header or an import library, in lower case, of something that is not part of the toolchain."""
    if file.startswith("cudnn"):
        return [cuda.install_cudnn(log["cuda"], python=log.python)]
    if known_files.CUDA_LIBRARY.fullmatch(file):
        return [cuda.install_cuda(log["cuda"], again=True)]
    where = f"add its {folder} folder to {variable if log['windows'] else 'the build'}"
    if log["windows"] and (port := known_files.vcpkg_port(file)):
        return [Fix(f"install {port}, and {where}", (Run(("vcpkg", "install", f"{port}:x64-windows")),))]
    fixes = [Fix(f"install the library that has it, and {where}")]
    if folder == "include":
        submodules = Run(("git", "submodule", "update", "--init", "--recursive"))
        fixes.append(Fix("if it belongs to the project, fetch the submodules of its checkout", (submodules,)))
    return fixes
