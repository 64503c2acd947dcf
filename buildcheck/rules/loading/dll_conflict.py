"""Two packages ship different DLLs of one name.

Windows reuses a loaded DLL for every later import of that name, whatever folder it came from. If the first copy lacks
what the second package needs, that package fails with error 127, in that import order only. Identical copies, and
copies that satisfy every importer, are not reported.

What to do: Import in the order that works, or install versions that agree. An author can give bundled DLLs unique names
with `delvewheel repair`.
"""
