"""MSVC, the Windows SDK, CUDA and the Python headers: what is installed, and whether it can build."""
