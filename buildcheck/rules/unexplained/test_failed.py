"""A test failed.

The log shows a failed test, and no toolchain or loader fault behind it. Logs in which the same test fails first are
grouped.

What to do: Run that test alone.
"""

from buildcheck.core.rule import Rule

RULE = Rule(is_generic=True, subject_noun="test")
