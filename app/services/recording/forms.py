"""Store what was typed into a form or sent as JSON, under the same checks as a file."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from sqlalchemy import Connection

from app.errors import NotFoundError, RefusedError
from app.intake.records import Fault, Table
from app.intake.tables.options import TableOptions
from app.intake.tables.read import read_rows
from app.services.recording.audit_trail import sample_trail
from app.services.recording.intent import FaultyRowsError, Intent, Receipt, require_reason
from app.services.recording.retraction import withdraw
from app.services.recording.tables import Upload, record_table
from app.store import log
from app.store.database import Database
from app.store.prediction_queries import Row
from app.store.record_kinds import KINDS

Rows = Sequence[Mapping[str, str]]


class _Replacement(Intent):
    """Stored as a replicate, so that it displaces no other record, but logged as a correction."""

    @property
    def action(self) -> str:
        return "correct"


def _read(rows: Rows, origin: str, options: TableOptions) -> Table:
    """Unused columns are refused: no file is kept here, so their values would be lost."""
    table = read_rows(rows, options)
    unknown = "this is no column that ashcast knows"
    if faults := [
        Fault("", None, column.header, f"Not used: {column.remark or unknown}.")
        for column in table.columns
        if not column.read_as and any(row.get(column.header) for row in rows)
    ]:
        raise FaultyRowsError(origin, faults)
    return replace(table, columns=[column for column in table.columns if column.read_as])


def record_rows(
    database: Database, rows: Rows, origin: str, options: TableOptions, intent: Intent
) -> Receipt:
    table = _read(rows, origin, options)
    with database.writing() as connection:
        receipt = record_table(connection, table, Upload(origin), intent)
        if intent.dry_run:
            connection.rollback()
            receipt.change_id, receipt.dry_run = None, True
    return receipt


def standing_record(connection: Connection, sample: str, record: str) -> Row:
    for row in sample_trail(connection, sample):
        if row["record"] == record and row["ended_at"] is None:
            return row
    raise NotFoundError(
        f'There is no record {record} in force for "{sample}". Someone may have just changed it.'
    )


def replace_record(
    database: Database,
    sample: str,
    record: str,
    values: Mapping[str, str],
    options: TableOptions,
    author: log.Author,
) -> Receipt:
    """Correct this very record, such as melting:17. Unlike in a file, a blank clears a value."""
    require_reason(author)
    table = _read([{**values, "sample": sample}], "Correction", options)
    kind, _, number = record.partition(":")
    with database.writing() as connection:
        standing_record(connection, sample, record)
        intent = _Replacement(author, replicate=True)
        receipt = record_table(connection, table, Upload("Correction"), intent)
        if not receipt.added[kind] or receipt.change_id is None:
            raise RefusedError(
                "These values are blank or already on record for this sample."
                " Change them, or retract the record."
            )
        withdraw(connection, {KINDS[kind]: [int(number)]}, receipt.change_id, tidy=False)
    receipt.superseded = 1
    return receipt
