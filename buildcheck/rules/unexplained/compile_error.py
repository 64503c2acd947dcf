"""The compiler rejected the code.

The error is none that buildcheck can trace to the toolchain. It shows the first one, since those after it usually
follow from it.

What to do: Correct the code at that line. If the package is not yours, look for a release or a wheel that supports
Windows.
"""

from buildcheck.core.rule import Rule

RULE = Rule(is_generic=True)
