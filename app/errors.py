"""The exceptions that users see as messages."""

from collections.abc import Iterator
from contextlib import contextmanager

from app.notices import Message, Notice


class RefusedError(Exception):
    """Input or a request that cannot be honoured. Each fault says where, what and what to do.

    A fault given as a bare sentence takes the class's code, and reads alike on every front end.
    """

    code = "refused"

    def __init__(self, *faults: str | Notice) -> None:
        super().__init__(*faults)
        bare = Message(self.code, "{sentence}")
        self.notices = tuple(f if isinstance(f, Notice) else bare(sentence=f) for f in faults)

    @property
    def faults(self) -> tuple[str, ...]:
        """The sentences for the command line."""
        return tuple(map(str, self.notices))

    def __str__(self) -> str:
        return "\n".join(self.faults)


@contextmanager
def faults_at(place: str) -> Iterator[None]:
    """Begin each fault of a refusal with the file or the part of one that it concerns."""
    try:
        yield
    except RefusedError as error:
        raise RefusedError(*(each.at(place) if place else each for each in error.notices)) from None


class NotFoundError(RefusedError):
    """A name or number that nothing stored has."""

    code = "not_found"


class OvertakenError(Exception):
    """Someone else published or took the job first, so this work must not be committed."""
