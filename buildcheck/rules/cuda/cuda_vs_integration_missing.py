r"""Visual Studio lacks CUDA's MSBuild files.

With a Visual Studio generator, CMake compiles CUDA through `CUDA X.Y.props` in Visual Studio's BuildCustomizations
folder, and says "No CUDA toolset found" without it. NVIDIA's installer often leaves the Build Tools out, and cannot
serve a Visual Studio that is installed after it.

What to do: Give CMake the toolkit's folder with `-T cuda=FOLDER`, copy the files from the toolkit's
`extras\visual_studio_integration\MSBuildExtensions`, or use Ninja, which needs none of them.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from buildcheck.analysis.fixes import cuda, msvc
from buildcheck.analysis.logs.matching import Cause, Match, log_pattern
from buildcheck.core import paths
from buildcheck.core.rule import Rule

if TYPE_CHECKING:
    from buildcheck.analysis.logs.context import LogContext

RULE = Rule(
    on_machine="settled",
    also_seen_as=("cuda-toolkit-missing",),
    backend="cmake",
    implies=("cuda",),
    explains_import_failure=True,
)


@log_pattern(r"No CUDA toolset found", r"MSB4019\b[^\n]{0,400}?CUDA (\d\d?\.\d)\.props")
def integration_missing(match: Match, log: LogContext) -> Cause:
    version = match.name or log["cuda"]
    fixes = [msvc.set_generator("Ninja"), cuda.install_cuda(version, again=True)]
    if version and log["root"]:
        folder = paths.join(log["root"], f"MSBuild\\Microsoft\\VC\\v{log.visual_studio[:2]}0\\BuildCustomizations")
        fixes.insert(0, cuda.copy_integration(paths.join(cuda.TOOLKITS_FOLDER, f"v{version}"), folder))
    note = "CUDA's installer adds them only to a Visual Studio that is there first, and often not to Build Tools."
    return Cause("cuda-vs-integration-missing", "MSBuild", "Visual Studio lacks CUDA's MSBuild files", fixes, [note])
