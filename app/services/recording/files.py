"""Import files of any kind: tables, TG exports and pictures of plots."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import PurePath
from zlib import crc32

from sqlalchemy import Connection

from app.digitizer.result import Hints
from app.errors import RefusedError, faults_at
from app.intake.contents import read_contents
from app.intake.formats.sniff import is_picture
from app.intake.records import Table, TgRun
from app.intake.size_limits import check_file_size
from app.intake.tables.options import TableOptions
from app.intake.tables.read import rejected_rows, reread_table
from app.intake.tg.columns import HEATING_RATE
from app.intake.tg.read import TgOptions
from app.notices import Message
from app.services.recording.intent import Intent, Receipt
from app.services.recording.mappings import altered, misread_values, with_remembered
from app.services.recording.picture_review import read_waiting_pictures
from app.services.recording.pictures import About, record_picture
from app.services.recording.tables import Attached, Upload, record_table
from app.services.recording.tg_runs import CheckedRuns, Label, check_runs, record_runs
from app.store import log, mappings
from app.store.database import Database

DATE_FOR_RUNS = Message(
    "date_for_runs",
    "--sampled-at is for TG runs. Give a table a date column.",
    page='"Sampled on" is for TG runs. Give a table a date column.',
)
ALSO_HOLDS = Message("also_holds", "From the same file, {summary}")


@dataclass(frozen=True)
class FileOptions:
    """What the user says of the files. The table's options name a TG run's sample too."""

    table: TableOptions
    heating_rate_c_min: float | None = None
    sampled_at: datetime | None = None
    start_temperature_c: float | None = None
    hints: Hints | None = None
    sample_mass_mg: float | None = None
    blank: Upload | None = None
    run_names: Mapping[str, tuple[str | None, str | None]] = field(default_factory=dict)
    """The sample and material of single runs, by `run_key`."""


@dataclass(frozen=True)
class ReadFile:
    upload: Upload
    content: Table | list[tuple[str, TgRun]] | None
    """TG runs come with the samples that the file gives them. A job reads a picture: None."""
    more: tuple["ReadFile", ...] = ()
    """What else the file holds: a workbook's TG runs beside its tables, or a PDF's plots."""
    checked: CheckedRuns | None = None
    """Its runs, as they were checked before the writers' lock was taken."""

    @property
    def needs_other_files(self) -> bool:
        """Whether it has a recipe whose components it does not bring itself."""
        if not isinstance(self.content, Table) or self.content.groups["recipes"].empty:
            return False
        named, recipes = (self.content.groups[group] for group in ("samples", "recipes"))
        brought = {*named["material"].fillna(named["sample"]), *recipes["blend"]}
        return not brought.issuperset(recipes["component"])


def import_files(
    database: Database, uploads: Sequence[Upload], options: FileOptions, intent: Intent
) -> Iterator[tuple[Upload, Receipt | RefusedError]]:
    """Import each file whole or not at all, and yield its receipt or its refusal.

    All are read before any is stored, so that they arrive together. Recipes go last.
    """
    with database.reading() as connection:
        table = with_remembered(connection, options.table, *(each.content for each in uploads))
    reading = replace(options, table=table)
    read = []
    for upload in uploads:
        try:
            read.append((upload, read_upload(upload, reading)))
        except RefusedError as error:
            yield upload, error
    read.sort(key=lambda pair: pair[1].needs_other_files)
    store = _try_all if intent.dry_run else _store_each
    files = [file for _, file in read]
    for (upload, file), result in zip(read, store(database, files, options, intent), strict=True):
        if isinstance(result, Receipt) and result.skipped and isinstance(file.content, Table):
            faulty = replace(file.content, faults=result.skipped)
            name, content = file.upload.name, file.upload.content or b""
            result.rejected_rows = rejected_rows(name, content, reading.table, faulty)
        yield upload, result


def _store_each(
    database: Database, files: list[ReadFile], options: FileOptions, intent: Intent
) -> Iterator[Receipt | RefusedError]:
    for file in files:
        if file.needs_other_files:
            # A component may so far be named only in the legend of a picture.
            read_waiting_pictures(database)
        try:
            checked = _with_checked_runs(database, file, options, intent)
            with database.writing() as connection:
                receipt = _store(connection, checked, options, intent)
        except RefusedError as error:
            yield error
        else:
            yield receipt


def _with_checked_runs(
    database: Database, file: ReadFile, options: FileOptions, intent: Intent
) -> ReadFile:
    if not isinstance(file.content, list):
        return file
    runs = labelled_runs(file.upload, file.content, options)
    with database.reading() as connection:
        return replace(file, checked=check_runs(connection, runs, file.upload, intent))


def _try_all(
    database: Database, files: list[ReadFile], options: FileOptions, intent: Intent
) -> list[Receipt | RefusedError]:
    """In one transaction that is undone, so that each file sees those before it."""
    results: list[Receipt | RefusedError] = []
    with database.writing() as connection:
        for file in files:
            try:
                with connection.begin_nested():
                    receipt = _store(connection, file, options, intent)
                results.append(replace(receipt, change_id=None, dry_run=True))
            except RefusedError as error:
                results.append(error)
        connection.rollback()
    return results


def import_file(
    database: Database, upload: Upload, options: FileOptions, intent: Intent
) -> Receipt:
    """Import one file, or raise its refusal."""
    ((_, result),) = import_files(database, [upload], options, intent)
    if isinstance(result, RefusedError):
        raise result
    return result


def read_upload(upload: Upload, options: FileOptions) -> ReadFile:
    """Read a file of any kind. A picture is only checked."""
    name, data = upload.name, upload.content or b""
    with faults_at(name):
        check_file_size(data)
        if is_picture(name, data):
            from app.digitizer.page.image import check_image

            check_image(data)
            return ReadFile(upload, None)
    contents = read_contents(name, data, options.table, _tg_options(options))
    runs = contents.exported or [(_sample_of(name, each.name), each.run) for each in contents.runs]
    with faults_at(name):
        if (options.blank or options.sample_mass_mg) and not runs:
            raise RefusedError("a blank or a sample mass is for TG runs, and this is none.")
        if options.sampled_at and not (runs or contents.plots):
            raise RefusedError(DATE_FOR_RUNS())
        if options.sample_mass_mg and len(runs) > 1:
            raise RefusedError(f"one sample mass cannot hold for its {len(runs)} runs.")
    first, *more = (
        *(ReadFile(upload, content) for content in (contents.table, runs) if content),
        *(ReadFile(Upload(*plot), None) for plot in contents.plots.items()),
    )
    return replace(first, more=tuple(more))


def _tg_options(options: FileOptions) -> TgOptions:
    table = options.table
    blank = (options.blank.name, options.blank.content or b"") if options.blank else None
    stated = (table.encoding, table.atmosphere, options.heating_rate_c_min, options.sample_mass_mg)
    return TgOptions(*stated, blank)


def _sample_of(file_name: str, title: str) -> str:
    """A run's title is its sample, unless it is only a number or a rate."""
    stem, words = PurePath(file_name).stem, HEATING_RATE.sub("", title.casefold())
    is_name = re.sub(r"sheet|tabelle|run|[\W\d_]", "", words)
    return title if is_name else f"{stem} {title}".strip()


def _store(connection: Connection, file: ReadFile, options: FileOptions, intent: Intent) -> Receipt:
    """Each part of a file is a change of its own."""
    receipt = _store_part(connection, file, options, intent)
    for part in file.more:
        own = _store_part(connection, part, options, intent)
        own.dry_run, own.change_id = intent.dry_run, None if intent.dry_run else own.change_id
        receipt.notices += [ALSO_HOLDS(summary=own.summary()), *own.notices]
        receipt.skipped += own.skipped
    return receipt


def _store_part(
    connection: Connection, file: ReadFile, options: FileOptions, intent: Intent
) -> Receipt:
    given = options.table
    if isinstance(file.content, Table):
        return _store_table(connection, file.upload, file.content, given, intent)
    if file.content is None:
        about = About(
            given.sample,
            given.material,
            given.source,
            given.atmosphere,
            options.heating_rate_c_min,
            options.sampled_at,
            options.start_temperature_c,
            given.simulated or None,
        )
        return record_picture(connection, file.upload, about, options.hints, intent)
    runs = labelled_runs(file.upload, file.content, options)
    receipt = record_runs(connection, runs, file.upload, intent, checked=file.checked)
    if receipt.change_id and options.blank and options.blank.content:
        log.keep_file(connection, options.blank.content)
    return receipt


def labelled_runs(
    upload: Upload, runs: list[tuple[str, TgRun]], options: FileOptions
) -> list[tuple[Label, TgRun]]:
    """Return a file's runs, each with what is said of it, else of all files, else by the file."""
    given, labelled = options.table, []
    for number, (named, run) in enumerate(runs):
        sample, material = options.run_names.get(run_key(upload, number), (None, None))
        names = (sample or given.sample or named, material or given.material, given.source)
        labelled.append((Label(*names, options.sampled_at, given.simulated), run))
    return labelled


def run_key(upload: Upload, number: int) -> str:
    """Return what tells one run from all others that are sent with it."""
    return f"{crc32(upload.name.encode() + (upload.content or b'')):x}.{number}"


def _store_table(
    connection: Connection, upload: Upload, table: Table, given: TableOptions, intent: Intent
) -> Receipt:
    reading = with_remembered(connection, given, upload.content)

    def read_with(mapping: Mapping[str, str]) -> Table:
        return reread_table(
            upload.name, upload.content or b"", replace(reading, mapping=mapping), table
        )

    mapping = reading.mapping
    attached = Attached(misread=misread_values(connection, upload, table, mapping, read_with))
    force = bool(altered(connection, given.mapping))
    receipt = record_table(connection, table, upload, intent, force=force, attached=attached)
    if receipt.change_id:
        mappings.remember(connection, given.mapping, receipt.change_id)
    return receipt
