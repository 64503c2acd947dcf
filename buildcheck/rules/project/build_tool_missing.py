"""The build needs a program that is not installed, or not on PATH.

Besides a C compiler, a project may need Rust, a Fortran compiler, SWIG, CMake, Ninja, or a helper such as `pg_config`
that tells where a library is. pip fetches only what the project lists as its build requirements, so the rest has to be
on this machine.

What to do: Put the program's folder on PATH if it is installed, or install it. If the package has a wheel for this
Python, install that and build nothing.
"""
