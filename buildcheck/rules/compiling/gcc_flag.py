"""An option or library meant for GCC is passed to MSVC.

cl.exe reads `-Wextra` or `-Wno-unused` as its own `/W` option with a bad number, and stops with error D8021.
link.exe looks for the library `m` as `m.lib`, which does not exist, and stops with error LNK1181.

Most other GCC options, such as `-O3`, `-std=c++17` and `-fopenmp`, are ignored with warning D9002 or LNK4044.
The build goes on without what they asked for, so `buildcheck scan` warns of those that have an effect.

What to do: Choose options and libraries by platform or by compiler, and give MSVC its own spelling, which the finding
names. If the option comes from a variable such as `CFLAGS` or `CL`, clear the variable.
"""
