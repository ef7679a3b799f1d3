"""The one exception that users see as a message."""


class RefusedError(Exception):
    """Input or a request that cannot be honoured. Each fault says where, what and what to do."""

    def __init__(self, *faults: str) -> None:
        super().__init__(*faults)
        self.faults = faults

    def __str__(self) -> str:
        return "\n".join(self.faults)


class OvertakenError(Exception):
    """Someone else published or took the job first, so this work must not be committed."""
