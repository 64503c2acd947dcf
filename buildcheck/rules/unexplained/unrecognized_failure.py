"""Something failed, for a reason that buildcheck does not know.

buildcheck shows the first real error. If the log holds only a wrapper's last words, such as an exit code or "ninja:
build stopped", it says so: the cause was printed earlier, or went to another stream.

What to do: Read the line that is shown. Capture all of the output, with `pip install -v ... > build.log 2>&1`.
"""

from buildcheck.core.rule import Rule

RULE = Rule(is_generic=True)
