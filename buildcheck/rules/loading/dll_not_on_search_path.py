"""A needed DLL exists, but not where Python looks.

Since Python 3.8, an import searches the module's own folder, python.exe's folder, the folders added with
`os.add_dll_directory`, and System32. PATH and the current folder do not count, and neither does the folder
of a DLL further down the chain. An .exe searches its own folder, System32, the current folder and PATH.

It is a warning when the package adds a folder that buildcheck cannot work out without running it.

What to do: Call `os.add_dll_directory(folder)` before the import, or move the DLL beside the module. If something that
buildcheck cannot see already adds the folder, name it with `--dll-dir`.
"""
