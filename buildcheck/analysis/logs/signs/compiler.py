"""Until system.py has moved."""

from buildcheck.rules.compiling.bigobj import too_many_sections

__all__ = ["too_many_sections"]
