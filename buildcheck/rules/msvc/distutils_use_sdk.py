"""A developer prompt is active, but setuptools is not told to use it.

Without `DISTUTILS_USE_SDK`, setuptools calls the newest Visual Studio's vcvarsall.bat on top of the active prompt,
which can mix two toolsets or overflow PATH. torch's extension builder refuses to run at all, so for that backend this
is an error.

What to do: Set `DISTUTILS_USE_SDK=1` in the developer prompt.
"""

from buildcheck.core.rule import Rule

RULE = Rule(on_machine="settled", backend="torch")
