"""The linker cannot find a library.

The linker was given a `.lib` that is in none of the library folders (LNK1104, LNK1181). A DLL is not enough: linking
needs its import library. Names from Unix such as `m`, `pthread` and `dl` have no file on Windows. A library of the
project itself has no `.lib` if it exports nothing.

What to do: Install the library and add its `lib` folder to `library_dirs` or to the LIB variable. Leave Unix libraries
out on Windows.
"""

from buildcheck.core.rule import Rule

RULE = Rule(follows_any_failure=True, follows_compile_error=True, is_per_subject=True)
