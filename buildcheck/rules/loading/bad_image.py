"""A file is not a loadable Windows binary.

The file is cut short, damaged, built for another operating system, or a stand-in such as a Git LFS pointer. Windows
reports error 193. A damaged DLL ends the search, so a good copy further on does not help.

What to do: Fetch, install or build the file again. For a Git LFS pointer, run `git lfs pull`.
"""
