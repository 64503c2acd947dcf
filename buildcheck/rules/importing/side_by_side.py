"""A DLL's manifest names an assembly that is not installed.

Error 14001, "the side-by-side configuration is incorrect". The usual assembly is Microsoft.VC90.CRT or
Microsoft.VC80.CRT, the runtimes of Visual C++ 2008 and 2005. A manifest that is not valid XML gives it too.

What to do: Install the Redistributable that the manifest names, or rebuild the DLL with a current compiler.
"""
