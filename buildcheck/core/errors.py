"""The one exception that reaches users."""


class BuildcheckError(Exception):
    """buildcheck could not do the job: bad usage or unreadable input. The message names the cause."""
