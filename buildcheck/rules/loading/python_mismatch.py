"""A module was built for another Python.

Python imports `name.pyd`, or `name.TAG-PLATFORM.pyd` with its own tag such as `cp312-win_amd64`; any other
name gives ModuleNotFoundError. The module must also import this Python's DLL, or python3.dll for the stable
ABI. Free-threaded and ordinary builds of one version do not mix.

A module for another Python beside one for this Python is harmless, and gets a note.

What to do: Reinstall or rebuild the package with the Python that imports it, or use the Python that it was built for.
"""
