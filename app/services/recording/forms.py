"""Store what was typed into a form or sent as JSON, under the same checks as a file."""

from sqlalchemy import Connection

from app.errors import NotFoundError, RefusedError
from app.intake.records import Table
from app.services.recording.audit_trail import sample_trail
from app.services.recording.intent import Intent, Receipt, require_reason
from app.services.recording.retraction import withdraw
from app.services.recording.tables import Upload, record_table
from app.store import log
from app.store.database import Database
from app.store.prediction_queries import Row
from app.store.record_kinds import KINDS


class _Replacement(Intent):
    """Stored as a replicate, so that it displaces no other record, but logged as a correction."""

    @property
    def action(self) -> str:
        return "correct"


def record_typed(database: Database, table: Table, origin: str, intent: Intent) -> Receipt:
    """Store records that came with no file."""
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
    table: Table,
    author: log.Author,
) -> Receipt:
    """Correct this very record, such as melting:17. Unlike in a file, a blank clears a value."""
    require_reason(author)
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
