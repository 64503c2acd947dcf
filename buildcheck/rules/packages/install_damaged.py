"""A package's files are missing or cut short.

An installer lists each file with its size in RECORD. One that is now absent, or of another size, was taken by a virus
scanner, lost to a full disk or an interrupted install, or removed with another package that owned it too.

What to do: Reinstall the same release. If the file goes again, look in Windows Security's protection history.
"""
