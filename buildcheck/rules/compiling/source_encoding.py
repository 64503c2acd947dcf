"""A UTF-8 file was read in the machine's own code page.

Without a byte order mark, MSVC reads sources in the ANSI code page. In Chinese, Japanese and Korean code pages a UTF-8
character can swallow the quote or line end after it: warning C4819 is followed by syntax errors in code that is right.
Python's `open()` has the same default before 3.15, which breaks a setup.py that reads a README.

What to do: Compile with `/utf-8`. For a setup.py, set `PYTHONUTF8=1` or pass `encoding="utf-8"` to `open()`.
"""

from buildcheck.core.rule import Rule

RULE = Rule(follows_any_failure=True)
