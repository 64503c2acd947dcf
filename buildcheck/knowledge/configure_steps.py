"""What a build backend gives CMake besides the project's own options, and what it would fetch for itself.

Sources: scikit-build-core's builder/builder.py and build/wheel.py; CMake's cmCMakeMinimumRequired.cxx; Meson's
interpreter.py.
"""

SETUPTOOLS = "setuptools"
# Build requirements that a configure step does not read, so their absence explains no failure of it.
DRIVERS = frozenset(
    ("scikit-build-core", "py-build-cmake", "meson-python", "meson", "cmake", "ninja", "wheel", SETUPTOOLS)
)
# For a project whose version only the backend can work out. The project's own values are given after these.
CMAKE_PLACEHOLDERS = {"SKBUILD_PROJECT_VERSION": "0.0.0", "SKBUILD_PROJECT_VERSION_FULL": "0.0.0"}
CMAKE_WHEEL_FOLDERS = tuple(f"SKBUILD_{name}_DIR" for name in ("PLATLIB", "DATA", "HEADERS", "SCRIPTS", "METADATA"))
CMAKE_PLATFORMS = {"x64": "x64", "x86": "Win32", "arm64": "ARM64"}
# A backend fetches a newer tool where the installed one says this.
TOOL_TOO_OLD = r"CMake [\d.]+ or higher is required|Meson version is [\d.]+ but project requires"
