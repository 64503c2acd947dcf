"""The Visual C++ Redistributable is needed.

python.org's Python brings vcruntime140.dll, but not msvcp140.dll, vcomp140.dll or the other parts of the Visual C++
runtime. A fresh Windows has none of them. Most machines do, so for a clean machine this is a warning; on a machine that
lacks the file it is an error.

What to do: Install Microsoft's Redistributable. A wheel's author can bundle the DLLs with `delvewheel repair`.
"""
