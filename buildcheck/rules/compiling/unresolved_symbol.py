"""A function or variable is declared, but nothing that is linked defines it.

The linker reports LNK2001 or LNK2019; LNK1120 only counts them. Unix linkers let a shared library leave symbols open,
and export everything. Windows does neither, so a library or source file that was never needed there is needed here, and
a DLL offers only what it marks `__declspec(dllexport)`. `long` has 32 bits on Windows, so a template that a library
built for `int64_t` does not exist for `long`.

What to do: Link the library or compile the source file that defines it. Declare C functions `extern "C"` in C++. Write
`int64_t` where 64 bits are meant.
"""

from buildcheck.core.rule import Rule

RULE = Rule(
    follows_from=("arch-mismatch", "crt-mismatch", "debug-python-missing", "python-too-new"),
    follows_any_failure=True,
    follows_compile_error=True,
    subject_noun="symbol",
)
