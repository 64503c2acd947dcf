"""An old Visual C++ runtime is loaded in place of a new one.

Code built by MSVC 14.40 or later crashes on its first `std::mutex` lock if msvcp140.dll is older than 14.40, though no
symbol is missing. At import this shows as error 1114, later as an access violation. The first msvcp140.dll that a
process loads serves everyone, so a package that bundles an old one, as PyQt5 does, breaks those imported after it.
conda's own copy outranks the one in System32.

What to do: Update the copy that wins, or import the newer package first. An author can define
`_DISABLE_CONSTEXPR_MUTEX_CONSTRUCTOR` to stay compatible with old runtimes.
"""
