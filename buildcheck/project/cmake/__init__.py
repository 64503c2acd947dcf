"""Follow a CMake project as it would be configured on Windows, without running CMake."""
