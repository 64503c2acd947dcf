"""A DLL in the import chain is missing.

Windows loads a module only if it finds every DLL that the module imports, and every DLL that those
import. When one is missing it reports error 126, "The specified module could not be found", and names
the file that was asked for, which is present. buildcheck follows the chain to the file that is not.

It is a warning where working packages do the same: the DLL comes from a GPU driver or from a distribution
that was not given, or only a plugin or a bundled program needs it.

What to do: Install what ships the DLL; the finding names it where the DLL's name tells. If the DLL is your own, put it
beside the module or bundle it with `delvewheel repair`. Never take a DLL from a download site.
"""

from buildcheck.core.rule import Rule

RULE = Rule(
    follows_from=("cuda-dll-missing", "cudnn-dll-missing", "python-mismatch"),
    follows_any_failure=True,
    follows_compile_error=True,
)
