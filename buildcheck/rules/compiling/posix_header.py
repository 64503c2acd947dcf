"""A source includes a header that MSVC does not have.

Headers such as `unistd.h`, `pthread.h` and `sys/time.h` belong to POSIX systems, and those under `bits/` are
internals of glibc and libstdc++, which editors like to add by themselves. MSVC has none of them and stops
with error C1083, "Cannot open include file". Nothing that you can install adds them to MSVC.

`buildcheck scan` reports an include that no platform guard excludes. It is an error in a file that is known
to be built on Windows, and for an internal header; elsewhere it is a warning.

What to do: Replace an internal header with the standard one. Put a POSIX header under `#ifndef _WIN32` and use the
Windows equivalent that the finding names, or leave the file out of the Windows build. If the package is not yours, look
for a release that has a Windows wheel, or build it under WSL.
"""

from buildcheck.core.rule import Rule

RULE = Rule(is_per_subject=True)
