"""The build would use a toolset outside the project's range.

The project states the MSVC toolsets that it supports, with `--toolset-versions` or in its settings, and the one that
the build would pick is not among them. A toolset's version is its folder's name, such as 14.39.33519.

What to do: Select a toolset in the range with `buildcheck activate`, after adding one if none is installed.
"""
