"""Read stored pictures into TG runs. One in doubt waits for a person to accept or reject it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import PurePath
from typing import TYPE_CHECKING

from sqlalchemy import Connection

from app.digitizer.result import Digitized, Hints
from app.errors import NotFoundError, RefusedError
from app.learning.method import Progress, no_progress
from app.notices import Message
from app.readable import counted
from app.services.recording.intent import Intent, Receipt, require_reason
from app.services.recording.pictures import About
from app.services.recording.replay import Log
from app.services.recording.retraction import retract
from app.services.recording.tables import Attached, Upload
from app.services.recording.tg_runs import record_runs
from app.store import log, log_rows, lookup
from app.store.database import Database
from app.store.pictures import keep_reading, picture_rows, samples_in_use
from app.store.sql import Record

if TYPE_CHECKING:
    from app.intake.tg.from_plot import PlotRun

_NONE = "There is no picture {number}."
NO_PICTURE = Message("no_picture", _NONE + " See ashcast pictures list.", page=_NONE)
_GONE = "Picture {number} is {state}. To bring it back, undo the change that withdrew it"
WITHDRAWN = Message("picture_withdrawn", _GONE + ": see ashcast log.", page=_GONE + ".")
_WHICH = "Which sample is each of the {count} curves?"
WHICH_SAMPLE = Message(
    "which_sample",
    _WHICH + " Say so with ashcast pictures accept {number} --curve 1=SAMPLE --curve 2=SAMPLE.",
    page=_WHICH + " Name each curve's sample as you accept the picture.",
)
_IN_USE = "Its runs in use are those of {samples}. Name each curve's sample again"
NAME_AGAIN = Message("name_curves_again", _IN_USE + ", with --curve 1=SAMPLE.", page=_IN_USE + ".")
_ENDED = {"retract": "rejected", "undo": "undone", "redo": "undone"}


@dataclass(frozen=True)
class Picture:
    id: int
    change_id: int
    file_name: str
    imported_at: datetime
    imported_by: str
    state: str
    """unread, needs review, in use, not in use (its runs are retracted), or else rejected,
    replaced or undone."""
    about: About
    """As last accepted, or else as imported."""
    hints: Hints
    digitized: Digitized | None
    doubts: list[str]
    reading: int | None = None
    """The id of its last reading, which `digitized` is."""
    samples: Mapping[int, str] = field(default_factory=dict)
    """The sample of each curve in use, by its number, unless it was read again since."""
    is_read_again: bool = False
    """Whether the runs in use are those of an earlier reading."""

    @property
    def is_in_force(self) -> bool:
        return self.state in ("unread", "needs review", "in use", "not in use")


def pictures(connection: Connection, number: int | None = None) -> list[Picture]:
    """Return the pictures, newest first. Only one that is asked by number has its curves."""
    rows = picture_rows(connection, number)
    return [_as_accepted(connection, row) if number else _picture(row) for row in rows]


def picture(connection: Connection, number: int) -> Picture:
    """Return one picture, with its curves."""
    if found := 0 < number < 2**31 and pictures(connection, number):
        return found[0]
    raise NotFoundError(NO_PICTURE(number=number))


def image_of(connection: Connection, shown: Picture) -> bytes:
    """Return the bytes of a picture's file."""
    return (log.original_file(connection, shown.change_id) or ("", b""))[1]


def _picture(row: Record) -> Picture:
    result = getattr(row, "result", None)
    state = "unread" if row.doubts is None else "needs review"
    if row.ended_by:
        state = _ENDED.get(row.ended_by, "replaced")
    elif row.accepted_in or row.used_in:
        state = "in use" if row.accepted_in else "not in use"
    return Picture(
        row.id,
        row.change_id,
        row.file_name,
        row.made_at,
        row.made_by,
        state,
        About.stored(row),
        Hints.from_json(row.read_with or row.hints or {}),
        Digitized.from_json(result) if result else None,
        row.doubts or [],
        row.reading,
    )


def _as_accepted(connection: Connection, row: Record) -> Picture:
    shown = _picture(row)
    accepted = row.accepted_in and log_rows.last_acceptance(connection, row.change_id)
    if not accepted:
        return shown
    about, history = accepted["about"], Log(connection).names
    about["sampled_at"] = (
        datetime.fromisoformat(taken) if (taken := about.get("sampled_at")) else None
    )
    if accepted["reading"] != row.reading:
        return replace(shown, about=About(**about), is_read_again=True)
    samples = {int(n): history.name_now("sample", name) for n, name in accepted["samples"].items()}
    return replace(shown, about=About(**about), samples=samples)


def read_waiting_pictures(database: Database, progress: Progress = no_progress) -> str:
    """Read the unread pictures. Each is committed on its own, and only once."""
    with database.reading() as connection:
        unread = [each for each in reversed(pictures(connection)) if each.state == "unread"]
    doubted = 0
    for done, each in enumerate(unread):
        progress("Reading pictures", done, len(unread))
        read = _read(database, each, each.hints)
        with database.writing() as connection:
            if picture(connection, each.id).state == "unread":
                doubted += bool(_use_unless_in_doubt(connection, read))
    review = f", {doubted} for review" if doubted else ""
    return f"{counted(len(unread), 'picture')} read{review}" if unread else "nothing new"


def read_again(database: Database, number: int, hints: Hints) -> Picture:
    """Read a picture with a person's hints. The curves train nothing until they are accepted."""
    with database.reading() as connection:
        shown = picture(connection, number)
    read = _read(database, shown, hints)
    with database.writing() as connection:
        _keep_reading(connection, read)
        return picture(connection, number)


def plot_runs(shown: Picture, about: About) -> list["PlotRun"]:
    """Return a run for each specimen that the picture shows."""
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
    """Store a picture's curves as runs, in place of any that it gave before.

    `samples` names the sample of each curve to keep, by the curve's number from 1.
    """
    with database.writing() as connection:
        shown = picture(connection, number)
        if not shown.is_in_force:
            raise RefusedError(WITHDRAWN(number=number, state=shown.state))
        if shown.state == "in use":
            require_reason(author)
            if not samples and about.sample == shown.about.sample:
                # Runs move to other samples only when someone names those.
                in_use = samples_in_use(connection, number)
                if {
                    name for name, _ in _named(connection, replace(shown, about=about), {})
                } != in_use:
                    raise RefusedError(NAME_AGAIN(samples=", ".join(sorted(in_use))))
        intent = Intent(author, replicate=True)
        return _use(connection, replace(shown, about=about), samples or {}, intent)


def reject(database: Database, number: int, author: log.Author) -> str:
    """Withdraw a picture and its runs, and say so."""
    with database.reading() as connection:
        if not (shown := picture(connection, number)).is_in_force:
            raise RefusedError(WITHDRAWN(number=number, state=shown.state))
        (row,) = picture_rows(connection, number)
    return retract(database, [f"picture:{row.row_id}"], author)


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
        read.doubts.extend(_for_anyone(error))
    return read


def _for_anyone(error: RefusedError) -> list[str]:
    """A doubt is stored once for the pages and the commands, so it names no flag."""
    return [notice.worded("page") for notice in error.notices]


def _use_unless_in_doubt(connection: Connection, read: Picture) -> list[str]:
    if not read.doubts:
        author = log.Author(read.imported_by, f"read from picture {read.id}")
        try:
            with connection.begin_nested():
                kept = replace(read, reading=_keep_reading(connection, read))
                _use(connection, kept, {}, Intent(author, replicate=True))
                return []
        except RefusedError as error:
            read.doubts.extend(_for_anyone(error))
    _keep_reading(connection, read)
    return read.doubts


def _keep_reading(connection: Connection, read: Picture) -> int:
    result = read.digitized and read.digitized.to_json()
    doubts = list(dict.fromkeys(read.doubts))
    return keep_reading(
        connection, read.id, hints=read.hints.to_json(), result=result, doubts=doubts
    )


def _use(
    connection: Connection, shown: Picture, samples: Mapping[int, str], intent: Intent
) -> Receipt:
    named = _named(connection, shown, samples)
    # A suspicion that stood among the doubts has now been seen and overruled.
    runs = [
        (
            shown.about.label(name),
            replace(run, suspicion=None) if run.suspicion in shown.doubts else run,
        )
        for name, run in ((name, plotted.run) for name, plotted in named)
    ]
    curves = {curve + 1: name for name, plotted in named for curve in plotted.curves}
    accepted = {"reading": shown.reading, "about": shown.about.given(), "samples": curves}
    source = Attached(picture=shown.id, follows=shown.change_id, request={"accepted": accepted})
    intent = replace(intent, restore=frozenset(curves.values()))
    return record_runs(connection, runs, Upload(shown.file_name), intent, source)


def _named(
    connection: Connection, shown: Picture, samples: Mapping[int, str]
) -> list[tuple[str, "PlotRun"]]:
    """Return the runs to keep, each with its sample."""
    about = shown.about
    runs = plot_runs(shown, about)
    if samples:
        names = [{samples[i + 1] for i in run.curves if i + 1 in samples} for run in runs]
        if stray := samples.keys() - {i + 1 for run in runs for i in run.curves}:
            raise RefusedError(f"Picture {shown.id} has no TG or DTG curve {min(stray)}.")
        if any(len(given) > 1 for given in names):
            raise RefusedError("The TG and DTG curves of one run were given different samples.")
        return [(n.pop(), run) for n, run in zip(names, runs, strict=True) if n]
    from app.digitizer.axes.titles import heating_rate_in

    legend = [run.label for run in runs]
    rates_only = all(label and heating_rate_in(label) for label in legend)
    one_specimen = len({run.run.stated_rate_c_min for run in runs}) == len(runs)
    if one_specimen and (about.sample or rates_only or legend == [None]):
        sample = about.sample or PurePath(shown.file_name).stem
        return [(sample, run) for run in runs]
    if about.sample or None in legend or len(set(legend)) < len(runs):
        raise RefusedError(WHICH_SAMPLE(count=len(runs), number=shown.id))
    return [(_as_stored(connection, str(run.label)), run) for run in runs]


def _as_stored(connection: Connection, label: str) -> str:
    """A legend's "Coal" is the lab's "coal", where only one stored name differs just in case."""
    names = (
        name for noun in ("sample", "material") for name in lookup.names_in_force(connection, noun)
    )
    alike = {name for name in names if name.casefold() == label.casefold()}
    return alike.pop() if len(alike) == 1 else label
