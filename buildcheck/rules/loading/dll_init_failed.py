"""A DLL was found, but its initialisation failed.

Error 1114: a DLL's DllMain returned FALSE, or one of its static constructors crashed. Common causes are an old
msvcp140.dll (see `vc-runtime-too-old`), a processor without the instructions that the DLL uses, and a missing driver or
licence.

What to do: `buildcheck import` names the DLL. Update the Visual C++ Redistributable, try the import first in a fresh
process, and check what that DLL needs of the machine.
"""
