"""Another program named link.exe hides Microsoft's linker.

Git for Windows, MSYS2 and Cygwin have a link.exe that makes hard links. Ahead of MSVC's on PATH, it is run in its place
and says "link: extra operand". Git Bash puts its own folder first whenever it starts.

What to do: Put the compiler's folder first on PATH, or build from cmd or PowerShell.
"""

from buildcheck.core.rule import Rule

RULE = Rule(is_compiler_setup=True, on_machine="settled", also_seen_as=("msvc-missing", "vcvars-not-active"))
