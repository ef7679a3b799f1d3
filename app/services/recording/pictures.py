"""Store pictures of plots. A job reads their curves later."""

from dataclasses import asdict, dataclass, fields, replace
from datetime import datetime
from typing import Any, Self

from sqlalchemy import Connection

from app.digitizer.result import Hints
from app.errors import RefusedError
from app.intake.atmospheres import read_atmosphere
from app.notices import Message, Severity
from app.services.recording.entries import LogEntry, Step, Target
from app.services.recording.intent import Intent, Receipt
from app.services.recording.replay import Log, Owners
from app.services.recording.retraction import referred_to
from app.services.recording.tables import Upload
from app.services.recording.tg_runs import Label
from app.services.recording.writing import attempt, commit, next_change
from app.store import log, log_rows
from app.store.pictures import picture_rows
from app.store.record_kinds import PICTURE
from app.store.sql import Record

_IN_USE = "{file}: this is picture {number}, whose curves are already in use under other options."
OTHER_OPTIONS = Message(
    "conflict",
    _IN_USE + " Use --correct --reason to replace them.",
    page=_IN_USE + " Save it as a correction to replace them.",
)
_REJECTED = "This picture was rejected earlier. To bring it back, "
WAS_REJECTED = Message(
    "stays_withdrawn",
    _REJECTED + "use --correct --reason.",
    page=_REJECTED + "save it as a correction.",
)
WILL_BE_READ = Message(
    "picture_waits",
    "The next run reads picture {number}. See ashcast pictures list.",
    Severity.NOTE,
    page="Once stored, it is read in seconds: see Pictures.",
)
_RATE = "What was the heating rate? Unless the plot states it, the curves train nothing until you"
NO_RATE = Message(
    "no_heating_rate",
    _RATE + " give it: import the picture again with --heating-rate.",
    page=_RATE + " enter it when you review the picture.",
)


@dataclass(frozen=True)
class About:
    """What a person says of a picture."""

    sample: str | None = None
    material: str | None = None
    source: str | None = None
    atmosphere: str | None = None
    heating_rate_c_min: float | None = None
    sampled_at: datetime | None = None
    start_temperature_c: float | None = None
    """For a time axis with no temperature curve."""
    simulated: bool | None = None

    def __post_init__(self) -> None:
        if self.atmosphere and read_atmosphere(self.atmosphere) is None:
            raise RefusedError(f'"{self.atmosphere}" is no atmosphere. Give one such as air or N2.')
        if self.heating_rate_c_min is not None and not 0.01 <= self.heating_rate_c_min <= 1e4:
            raise RefusedError("Give the heating rate in °C/min, between 0.01 and 10,000.")
        if self.start_temperature_c is not None and not 0 <= self.start_temperature_c <= 2000:
            raise RefusedError("Give the start temperature in °C, between 0 and 2,000.")

    @classmethod
    def stored(cls, picture: Record) -> Self:
        """Build from a stored picture."""
        return cls(**{field.name: getattr(picture, field.name) for field in fields(cls)})

    def given(self) -> dict[str, Any]:
        """Return what is not blank."""
        return {name: value for name, value in asdict(self).items() if value is not None}

    def label(self, sample: str) -> Label:
        """Return the label of one of the picture's samples."""
        return Label(sample, self.material, self.source, self.sampled_at, bool(self.simulated))


def record_picture(
    connection: Connection, upload: Upload, about: About, hints: Hints | None, intent: Intent
) -> Receipt:
    """Store a picture. The same one again adds nothing, unless more is said of it."""
    hinted, content = hints.to_json() if hints else {}, upload.content or b""
    earlier = picture_rows(connection, file_id=log.find_file(connection, content) or 0)
    standing = next((picture for picture in earlier if not picture.ended_by), None)
    if standing:
        about = replace(About.stored(standing), **about.given())
        hinted = (standing.hints or {}) | hinted
        if (about, hinted) == (About.stored(standing), standing.hints or {}):
            return Receipt(upload.name, known=1)
        if standing.accepted_in and not intent.correct:
            raise RefusedError(OTHER_OPTIONS(file=upload.name, number=standing.id))
    elif not intent.correct and any(picture.ended_by == "retract" for picture in earlier):
        return Receipt(upload.name, notices=[WAS_REJECTED()])
    change, file_id = (
        next_change(connection, intent.action, upload.name),
        log.keep_file(connection, content),
    )
    columns = {"owner": "", "file_id": file_id, "hints": hinted or None, **about.given()}
    history, step = Log(connection), Step(change, added=[LogEntry.of(PICTURE, columns, change)])
    if standing and (old := referred_to(history, f"picture:{standing.row_id}")):
        step.ended, step.picture = [Target(old)], standing.id
    scope = Owners(frozenset(log_rows.samples_of_picture(connection, step.picture)), plant=True)
    difference, _, _ = attempt(history, step, scope)
    number = commit(connection, step, difference, intent.author, file_id=file_id)
    receipt = Receipt(upload.name, number)
    receipt.added[PICTURE.name] = 1
    receipt.notices = [WILL_BE_READ(number=picture_rows(connection, file_id=file_id)[0].id)]
    receipt.notices += [NO_RATE()] if about.heating_rate_c_min is None else []
    return receipt
