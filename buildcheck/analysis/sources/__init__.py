"""Find in a project's sources what will not build with MSVC."""
