"""The import raised an ordinary Python exception.

No native load failed on the way. The finding shows the exception and where it was raised.

What to do: Mend the code or the settings that the traceback points at.
"""
