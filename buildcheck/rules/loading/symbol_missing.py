"""A DLL lacks a function that another file imports from it.

The DLL that Windows finds is not the build that its importer was linked against. Windows reports error 127, "The
specified procedure could not be found", or 182 for an import by ordinal. Either two packages come from different
releases, or a stale copy of the DLL is found ahead of the right one.

What to do: Install the versions that belong together, or rebuild the importer against the DLL that is installed. If a
stale copy hides the right one, take it out of the way.
"""
