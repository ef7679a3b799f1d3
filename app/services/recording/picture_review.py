"""Read stored pictures into TG runs. One in doubt waits for a person to accept or reject it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import PurePath
from typing import TYPE_CHECKING

from sqlalchemy import Connection, func, select

from app.digitizer.result import Digitized, Hints
from app.errors import NotFoundError, RefusedError
from app.intake.records import TgRun
from app.learning.method import Progress, no_progress
from app.readable import counted
from app.services.recording.intent import Intent, Receipt, require_reason
from app.services.recording.pictures import About
from app.services.recording.retraction import withdraw
from app.services.recording.tables import Upload
from app.services.recording.tg_runs import Label, record_runs
from app.store import log
from app.store.database import Database, now
from app.store.record_kinds import PICTURE, TG
from app.store.schema import measurements as m
from app.store.sql import Record, add

if TYPE_CHECKING:
    from app.intake.tg.from_plot import PlotRun


@dataclass(frozen=True)
class Picture:
    id: int
    change_id: int
    file_name: str
    imported_at: datetime
    imported_by: str
    state: str
    """unread, needs review, in use or rejected."""
    about: About
    hints: Hints
    digitized: Digitized | None
    doubts: list[str]


def pictures(connection: Connection, number: int | None = None) -> list[Picture]:
    """Newest first, each with its last reading. Only a picture asked by number has its curves."""
    images, readings = m.plot_images.c, m.plot_readings.c
    newer = m.plot_readings.alias()
    last = select(func.max(newer.c.id)).where(newer.c.image_id == images.id).scalar_subquery()
    query = (
        select(m.plot_images, m.changes.c.file_name, m.changes.c.made_at, m.changes.c.made_by)
        .add_columns(readings.doubts, readings.hints.label("read_with"))
        .join(m.changes, m.changes.c.id == images.change_id)
        .outerjoin(m.plot_readings, readings.id == last.correlate(m.plot_images))
        .order_by(images.id.desc())
    )
    if number is not None:
        query = query.add_columns(readings.result).where(images.id == number)
    return [_picture(row) for row in connection.execute(query)]


def picture(connection: Connection, number: int) -> Picture:
    if found := 0 < number < 2**31 and pictures(connection, number):
        return found[0]
    raise NotFoundError(f"There is no picture {number}. See ashcast pictures list.")


def image_of(connection: Connection, shown: Picture) -> bytes:
    return (log.original_file(connection, shown.change_id) or ("", b""))[1]


def _picture(row: Record) -> Picture:
    result = getattr(row, "result", None)
    waiting = "unread" if row.doubts is None else "needs review"
    return Picture(
        row.id,
        row.change_id,
        row.file_name,
        row.made_at,
        row.made_by,
        "rejected" if row.retracted_in else "in use" if row.confirmed_in else waiting,
        About.stored(row),
        Hints.from_json(row.read_with or row.hints or {}),
        Digitized.from_json(result) if result else None,
        row.doubts or [],
    )


def read_waiting_pictures(database: Database, progress: Progress = no_progress) -> str:
    """Each is committed on its own, and only once however many processes read it."""
    with database.reading() as connection:
        unread = [each for each in reversed(pictures(connection)) if each.state == "unread"]
    doubted = 0
    for done, each in enumerate(unread):
        progress("Reading pictures", done, len(unread))
        read = _read(database, each, each.hints)
        with database.writing() as connection:
            if picture(connection, each.id).state == "unread":
                doubted += bool(_use_unless_in_doubt(connection, read))
    review = f", {doubted} for review (ashcast pictures list)" if doubted else ""
    return f"{counted(len(unread), 'picture')} read{review}" if unread else "nothing new"


def read_again(database: Database, number: int, hints: Hints) -> Picture:
    """With a person's hints. The new curves train nothing until they are accepted."""
    with database.reading() as connection:
        shown = picture(connection, number)
    read = _read(database, shown, hints)
    with database.writing() as connection:
        _keep_reading(connection, read)
        return picture(connection, number)


def plot_runs(shown: Picture, about: About) -> list["PlotRun"]:
    """One for each specimen that the picture shows."""
    from app.intake.tg.from_plot import runs_from_plot

    if shown.digitized is None:
        raise RefusedError(f"Picture {shown.id} has no curves yet.", *shown.doubts)
    return runs_from_plot(
        shown.digitized,
        heating_rate_c_min=about.heating_rate_c_min,
        atmosphere=about.atmosphere,
        start_temperature_c=about.start_temperature_c,
    )


def accept(
    database: Database,
    number: int,
    author: log.Author,
    about: About,
    samples: Mapping[int, str] | None = None,
) -> Receipt:
    """`samples` names the sample of each curve to keep, by the curve's number from 1."""
    with database.writing() as connection:
        shown = picture(connection, number)
        if shown.state == "rejected":
            raise RefusedError(f"Picture {number} was rejected. Import it again with --correct.")
        runs = _labelled(connection, shown, replace(shown.about, **about.given()), samples or {})
        in_use = select(m.tg_runs.c.id).where(m.tg_runs.c.image_id == number)
        if earlier := list(connection.scalars(in_use.where(log.in_force(m.tg_runs)))):
            require_reason(author)
            withdraw(connection, {TG: earlier}, log.open_change(connection, "retract", author))
        # A suspicion that stood among the doubts has now been seen and overruled.
        runs = [
            (label, replace(run, suspicion=None) if run.suspicion in shown.doubts else run)
            for label, run in runs
        ]
        return _use(connection, shown, runs, Intent(author, replicate=True))


def _read(database: Database, shown: Picture, hints: Hints) -> Picture:
    from app.digitizer.digitize import digitize  # Loads OpenCV.

    with database.reading() as connection:
        image = image_of(connection, shown)
    read = replace(shown, hints=hints, digitized=None)
    try:
        digitized = digitize(image, hints)
    except Exception as error:  # One picture must not keep those after it from being read.
        known = isinstance(error, RefusedError)
        return replace(read, doubts=[str(error) if known else f"It cannot be read: {error!r}"])
    read = replace(read, digitized=digitized, doubts=list(digitized.reasons))
    try:
        read.doubts.extend(filter(None, (r.run.suspicion for r in plot_runs(read, read.about))))
    except RefusedError as error:
        read.doubts.extend(error.faults)
    return read


def _use_unless_in_doubt(connection: Connection, read: Picture) -> list[str]:
    if not read.doubts:
        intent = Intent(log.Author(read.imported_by, f"read from picture {read.id}"))
        try:
            with connection.begin_nested():
                runs = _labelled(connection, read, read.about, {})
                _use(connection, read, runs, replace(intent, replicate=True))
        except RefusedError as error:
            read.doubts.extend(error.faults)
    _keep_reading(connection, read)
    return read.doubts


def _keep_reading(connection: Connection, read: Picture) -> None:
    add(
        connection,
        m.plot_readings,
        image_id=read.id,
        read_at=now(connection),
        hints=read.hints.to_json(),
        result=read.digitized and read.digitized.to_json(),
        doubts=list(dict.fromkeys(read.doubts)),
    )


def _use(
    connection: Connection, shown: Picture, runs: list[tuple[Label, TgRun]], intent: Intent
) -> Receipt:
    receipt = record_runs(connection, runs, Upload(shown.file_name), intent, shown.id)
    if shown.state != "in use":
        change_id = receipt.change_id or log.open_change(connection, "confirm", intent.author)
        log.mark(connection, PICTURE, [shown.id], "confirmed_in", change_id)
    return receipt


def _labelled(
    connection: Connection, shown: Picture, about: About, samples: Mapping[int, str]
) -> list[tuple[Label, TgRun]]:
    runs = plot_runs(shown, about)
    if samples:
        names = [{samples[i + 1] for i in run.curves if i + 1 in samples} for run in runs]
        if stray := samples.keys() - {i + 1 for run in runs for i in run.curves}:
            raise RefusedError(f"Picture {shown.id} has no TG or DTG curve {min(stray)}.")
        if any(len(given) > 1 for given in names):
            raise RefusedError("The TG and DTG curves of one run were given different samples.")
        return [(about.label(n.pop()), run.run) for n, run in zip(names, runs, strict=True) if n]
    from app.digitizer.axes.titles import heating_rate_in

    legend = [run.label for run in runs]
    rates_only = all(label and heating_rate_in(label) for label in legend)
    one_specimen = len({run.run.stated_rate_c_min for run in runs}) == len(runs)
    if one_specimen and (about.sample or rates_only or legend == [None]):
        sample = about.sample or PurePath(shown.file_name).stem
        return [(about.label(sample), run.run) for run in runs]
    if about.sample or None in legend or len(set(legend)) < len(runs):
        raise RefusedError(
            f"Which sample is each of the {len(runs)} curves? Say so with"
            f" ashcast pictures accept {shown.id} --curve 1=SAMPLE --curve 2=SAMPLE."
        )
    return [(about.label(_as_stored(connection, str(run.label))), run.run) for run in runs]


def _as_stored(connection: Connection, label: str) -> str:
    """A legend's "Coal" is the lab's "coal", where only one stored name differs just in case."""
    alike = {
        name
        for table in (m.samples, m.materials)
        for name in connection.scalars(
            select(table.c.name).where(func.lower(table.c.name) == func.lower(label))
        )
    }
    return alike.pop() if len(alike) == 1 else label
