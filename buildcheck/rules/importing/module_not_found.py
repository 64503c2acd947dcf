"""A module is not installed for this Python.

Python found no module of that name. Often it is installed for another interpreter, or the import ran in the project's
source folder, whose unbuilt package hides the installed one. A .pyd that is there but tagged for another Python is
reported as `python-mismatch`.

What to do: Install it with this Python. If a source folder hides it, import from another folder, or build in place.
"""
