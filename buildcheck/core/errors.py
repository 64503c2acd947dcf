"""The one exception that reaches users."""


class BuildcheckError(Exception):
    """buildcheck could not do the job: bad usage or unreadable input. The message names the cause."""

    def __str__(self) -> str:
        from buildcheck.core.credentials import mask_credentials

        return mask_credentials(super().__str__())
