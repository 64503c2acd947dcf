r"""Visual Studio lacks CUDA's MSBuild files.

With a Visual Studio generator, CMake compiles CUDA through `CUDA X.Y.props` in Visual Studio's BuildCustomizations
folder, and says "No CUDA toolset found" without it. NVIDIA's installer often leaves the Build Tools out, and cannot
serve a Visual Studio that is installed after it.

What to do: Give CMake the toolkit's folder with `-T cuda=FOLDER`, copy the files from the toolkit's
`extras\visual_studio_integration\MSBuildExtensions`, or use Ninja, which needs none of them.
"""

from buildcheck.core.rule import Rule

RULE = Rule(
    on_machine="settled",
    also_seen_as=("cuda-toolkit-missing",),
    backend="cmake",
    implies=("cuda",),
    explains_import_failure=True,
)
