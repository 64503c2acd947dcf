"""A file needs the debug C runtime.

A build with `/MDd` imports ucrtbased.dll, vcruntime140d.dll and the like. They come with Visual Studio and the Windows
SDK only, and may not be redistributed, so the file loads on the machine that built it and on few others. It is a
warning where the debug runtime is present.

What to do: Build Release, or RelWithDebInfo to keep the symbols. Both use `/MD`.
"""
