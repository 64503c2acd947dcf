"""cuDNN is missing or incomplete.

cuDNN is a download of its own. From version 8, cudnn64_N.dll is a small front that loads the other DLLs when they are
first used, so a partial copy links and imports, then fails. Releases from 8.3 into 8.9 also need zlibwapi.dll.

What to do: Install all of one cuDNN release, built for the toolkit's major version, and put its DLLs' folder on PATH.
"""

from buildcheck.core.rule import Rule

RULE = Rule(on_machine="settled", implies=("cuda", "cudnn"), explains_import_failure=True)
