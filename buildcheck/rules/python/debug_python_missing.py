"""A debug build needs a debug Python.

`/MDd` defines `_DEBUG`, which makes pyconfig.h ask for python3XX_d.lib. The module is then named `name_d.pyd` and loads
in python_d.exe only, where every other extension must be a debug build too. python.org's installer offers these files
as an option. conda, uv, the Microsoft Store and the Python install manager have none.

What to do: To step through your own code, build RelWithDebInfo: it has symbols and runs in the ordinary Python.
Otherwise build the library in Debug without its Python binding, or install python.org's debug binaries.
"""

from buildcheck.core.rule import Rule

RULE = Rule(on_machine="settled", implies=("debug",))
