"""Two OpenMP runtimes are loaded.

When a second Intel or LLVM OpenMP runtime starts in one process it aborts with "OMP: Error #15". The usual pair is the
libiomp5md.dll in pip's torch and the one behind conda's NumPy. Microsoft's vcomp140.dll does not clash.

What to do: Install both packages from one source, so that they share a runtime. `KMP_DUPLICATE_LIB_OK=TRUE` hides the
abort, at the risk of crashes and wrong results.
"""
