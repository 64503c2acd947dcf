r"""A CUDA library is missing.

The toolkit was installed without one of its libraries, or a program cannot load one. The DLLs are in `bin` up to CUDA
12 and in `bin\x64` from 13. Code that uses none of the missing libraries is unaffected, so in a toolkit this is a
warning.

What to do: Run the toolkit's installer again with its runtime libraries selected. Never take a DLL from a download
site.
"""

from buildcheck.core.rule import Rule

RULE = Rule(
    on_machine="settled", also_seen_as=("cuda-toolkit-missing",), implies=("cuda",), explains_import_failure=True
)
