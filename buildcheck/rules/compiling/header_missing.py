"""The compiler cannot find a header of a library or of the project.

An `#include` names a file that is in none of the include folders (C1083). Windows has no shared folder for libraries'
headers, so each library's own must be named. A header of the project itself is usually absent because a git submodule
was not fetched, or because the source release left it out.

What to do: Install the library with its headers (vcpkg and conda-forge have most), and add its `include` folder to
`include_dirs` or to the INCLUDE variable. In a checkout, run `git submodule update --init --recursive`.
"""

from buildcheck.core.rule import Rule

RULE = Rule(follows_any_failure=True, is_per_subject=True)
