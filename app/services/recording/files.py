"""Import files of any kind: tables, TG exports and pictures of plots."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import PurePath

from sqlalchemy import Connection

from app.digitizer.result import Hints
from app.errors import RefusedError
from app.intake.limits import check_file_size
from app.intake.options import TableOptions
from app.intake.pictures import is_picture
from app.intake.records import Table, TgRun
from app.intake.run_file import is_run_file, read_run_file
from app.intake.table import read_table, rejected_rows
from app.intake.tg_export import is_tg_export, read_tg_run
from app.services.plots import read_waiting_pictures
from app.services.recording.intent import Intent, Receipt
from app.services.recording.mappings import remember_mappings, with_remembered
from app.services.recording.pictures import About, record_picture
from app.services.recording.runs import Label, record_runs
from app.services.recording.tables import Upload, record_table
from app.store.database import Database


@dataclass(frozen=True)
class FileOptions:
    """What the user says of the files. The table's options name a TG run's sample too."""

    table: TableOptions
    heating_rate_c_min: float | None = None
    sampled_at: datetime | None = None
    start_temperature_c: float | None = None
    hints: Hints | None = None


@dataclass(frozen=True)
class ReadFile:
    upload: Upload
    content: Table | TgRun | None
    """None for a picture, which a job reads."""
    sample: str | None = None
    """Of a run that ashcast exported."""

    @property
    def has_recipes(self) -> bool:
        return isinstance(self.content, Table) and len(self.content.groups["recipes"]) > 0


def import_files(
    database: Database, uploads: Sequence[Upload], options: FileOptions, intent: Intent
) -> Iterator[tuple[Upload, Receipt | RefusedError]]:
    """Each file is stored whole or not at all.

    All are read before any is stored, so that they arrive together. Recipes go last.
    """
    with database.reading() as connection:
        table_options = with_remembered(connection, options.table)
    read = []
    for upload in uploads:
        try:
            read.append(read_upload(upload, replace(options, table=table_options)))
        except RefusedError as error:
            yield upload, error
    for file in sorted(read, key=lambda file: file.has_recipes):
        if file.has_recipes and not intent.dry_run:
            # A component may so far be named only in the legend of a picture.
            read_waiting_pictures(database)
        try:
            with _transaction(database, intent) as connection:
                receipt = _store(connection, file, options, intent)
        except RefusedError as error:
            yield file.upload, error
            continue
        if intent.dry_run:
            receipt.change_id, receipt.dry_run = None, True
        if receipt.skipped and isinstance(file.content, Table):
            faulty = replace(file.content, faults=receipt.skipped)
            name, content = file.upload.name, file.upload.content or b""
            receipt.rejected_rows = rejected_rows(name, content, table_options, faulty)
        yield file.upload, receipt


def import_file(
    database: Database, upload: Upload, options: FileOptions, intent: Intent
) -> Receipt:
    ((_, result),) = import_files(database, [upload], options, intent)
    if isinstance(result, RefusedError):
        raise result
    return result


@contextmanager
def _transaction(database: Database, intent: Intent) -> Iterator[Connection]:
    with database.writing() as connection:
        yield connection
        if intent.dry_run:
            connection.rollback()


def read_upload(upload: Upload, options: FileOptions) -> ReadFile:
    name, data, table = upload.name, upload.content or b"", options.table
    try:
        check_file_size(data)
        if is_picture(name, data):
            from app.digitizer.image import check_image  # Loads OpenCV.

            check_image(data)
            return ReadFile(upload, None)
    except RefusedError as error:
        raise RefusedError(*(f"{name}: {fault}" for fault in error.faults)) from None
    if is_run_file(data):
        sample, run = read_run_file(name, data)
        return ReadFile(upload, run, sample)
    if not is_tg_export(name, data, table.encoding):
        if options.sampled_at:
            raise RefusedError(f"{name}: --sampled-at is for TG runs. Give a table a date column.")
        return ReadFile(upload, read_table(name, data, table))
    run = read_tg_run(
        name,
        data,
        encoding=table.encoding,
        atmosphere=table.atmosphere,
        heating_rate_c_min=options.heating_rate_c_min,
    )
    return ReadFile(upload, run)


def _store(connection: Connection, file: ReadFile, options: FileOptions, intent: Intent) -> Receipt:
    given = options.table
    if isinstance(file.content, Table):
        force = with_remembered(connection, given) != with_remembered(
            connection, replace(given, mapping={})
        )
        receipt = record_table(connection, file.content, file.upload, intent, force=force)
        if force and receipt.change_id:
            remember_mappings(connection, given.mapping, receipt.change_id)
        return receipt
    if file.content is None:
        about = About(
            given.sample,
            given.material,
            given.source,
            given.atmosphere,
            options.heating_rate_c_min,
            options.sampled_at,
            options.start_temperature_c,
        )
        return record_picture(connection, file.upload, about, options.hints, intent)
    sample = given.sample or file.sample or PurePath(file.upload.name).stem
    label = Label(sample, given.material, given.source, options.sampled_at)
    return record_runs(connection, [(label, file.content)], file.upload, intent)
