"""The linker finds no import library for this Python.

pyconfig.h tells the linker to use python3XX.lib from the Python's `libs` folder, or LNK1104 follows. A free-threaded
Python has python3XXt.lib, which is chosen only if the build defines `Py_GIL_DISABLED=1`; setuptools does so from 75.7.

What to do: Repair or reinstall the Python. For a free-threaded one, upgrade setuptools or define `Py_GIL_DISABLED=1`.
"""

from buildcheck.core.rule import Rule

RULE = Rule(on_machine="settled", also_seen_as=("python-headers-missing",))
