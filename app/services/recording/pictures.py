"""Store pictures of plots. A job reads their curves later."""

from dataclasses import asdict, dataclass, fields, replace
from datetime import datetime
from typing import Any, Self

from sqlalchemy import Connection, select

from app.digitizer.result import Hints
from app.errors import RefusedError
from app.intake.atmospheres import read_atmosphere
from app.intake.records import as_notice
from app.services.recording.intent import Intent, Receipt
from app.services.recording.retraction import withdraw
from app.services.recording.tables import Upload, open_import, record_table
from app.services.recording.tg_runs import Label, label_table
from app.store import log
from app.store.record_kinds import PICTURE
from app.store.schema.measurements import changes, plot_images
from app.store.sql import Record, add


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

    def __post_init__(self) -> None:
        if self.atmosphere and read_atmosphere(self.atmosphere) is None:
            raise RefusedError(f'"{self.atmosphere}" is no atmosphere. Give one such as air or N2.')
        if self.heating_rate_c_min is not None and not 0.01 <= self.heating_rate_c_min <= 1e4:
            raise RefusedError("Give the heating rate in °C/min, between 0.01 and 10,000.")
        if self.start_temperature_c is not None and not 0 <= self.start_temperature_c <= 2000:
            raise RefusedError("Give the start temperature in °C, between 0 and 2,000.")

    @classmethod
    def stored(cls, picture: Record) -> Self:
        return cls(**{field.name: getattr(picture, field.name) for field in fields(cls)})

    def given(self) -> dict[str, Any]:
        return {name: value for name, value in asdict(self).items() if value is not None}

    def label(self, sample: str) -> Label:
        return Label(sample, self.material, self.source, self.sampled_at)


def record_picture(
    connection: Connection, upload: Upload, about: About, hints: Hints | None, intent: Intent
) -> Receipt:
    """The same picture again adds nothing, unless more is said of it."""
    hinted = hints.to_json() if hints else {}
    same_file = select(plot_images).join(changes, changes.c.id == plot_images.c.change_id)
    file_id = log.find_file(connection, upload.content or b"") or 0
    earlier = connection.execute(
        same_file.where(changes.c.file_id == file_id).order_by(plot_images.c.id.desc())
    ).first()
    standing = earlier if earlier and earlier.retracted_in is None else None
    if standing:
        about = replace(About.stored(standing), **about.given())
        hinted = (standing.hints or {}) | hinted
        if (about, hinted) == (About.stored(standing), standing.hints or {}):
            return Receipt(upload.name, known=1)
        if standing.confirmed_in and not intent.correct:
            raise RefusedError(
                f"{upload.name}: this is picture {standing.id}, whose curves are already in use"
                " under other options. Use --correct --reason to replace them."
            )
    elif earlier and not intent.correct and _was_rejected(connection, earlier):
        notice = "This picture was rejected earlier. To bring it back, use --correct --reason."
        return Receipt(upload.name, notices=[as_notice(notice)])
    receipt = Receipt(upload.name)
    if about.sample:
        named = label_table([about.label(about.sample)], upload.name)
        receipt = record_table(connection, named, upload, intent, force=True)
    change_id = receipt.change_id or open_import(connection, upload, intent)
    if standing:
        withdraw(connection, {PICTURE: [standing.id]}, change_id, tidy=False)
    number = add(
        connection, plot_images, change_id=change_id, hints=hinted or None, **about.given()
    )
    receipt.change_id, receipt.columns, receipt.added[PICTURE.name] = change_id, [], 1
    receipt.notices = [
        as_notice(f"The next run reads picture {number}. See ashcast pictures list.")
    ]
    if about.heating_rate_c_min is None:
        receipt.notices.append(
            as_notice(
                "What was the heating rate? Unless the plot states it, the curves train nothing"
                " until you give it: import the picture again with --heating-rate."
            )
        )
    return receipt


def _was_rejected(connection: Connection, picture: Record) -> bool:
    ended_by = select(changes.c.action).where(changes.c.id == picture.retracted_in)
    return connection.scalar(ended_by) == "retract"
