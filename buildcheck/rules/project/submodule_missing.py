"""A Git submodule that the build uses is empty.

`git clone` leaves the folders of submodules empty unless it is given `--recursive`, and GitHub's "Download ZIP" never
fills them. The build then fails on a header, a source file or a CMakeLists.txt that would have been there.

What to do: Run `git submodule update --init --recursive` in the checkout. In place of a ZIP file, clone the repository
or take the source release from PyPI.
"""
