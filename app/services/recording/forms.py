"""Store what was typed into a form or sent as JSON, under the same checks as a file."""

from dataclasses import replace

from sqlalchemy import Connection

from app.errors import NotFoundError, RefusedError
from app.intake.records import Table
from app.notices import Message
from app.services.recording.entries import LogEntry, Step, Target
from app.services.recording.intent import (
    FaultyRowsError,
    Intent,
    Receipt,
    Replacement,
    require_reason,
)
from app.services.recording.replay import Log
from app.services.recording.retraction import referred_to, scope_of
from app.services.recording.tables import GROUPS, HELD_OUT, Upload, entries_of, record_table
from app.services.recording.writing import attempt, commit, next_change
from app.store import log
from app.store.database import Database
from app.store.record_kinds import LABEL

NO_RECORD = Message(
    "no_record", 'That record of "{sample}" is not in force. Someone may have just changed it.'
)
NO_CORRECTION = Message(
    "no_correction",
    "These values are blank or already on record for this sample. Change them, or retract the"
    " record.",
)
_CORRECTION = "Correction"


def record_typed(database: Database, table: Table, origin: str, intent: Intent) -> Receipt:
    """Store records that came with no file."""
    with database.writing() as connection:
        receipt = record_table(connection, table, Upload(origin), intent)
        if intent.dry_run:
            connection.rollback()
            receipt.change_id, receipt.dry_run = None, True
    return receipt


def standing_record(connection: Connection, sample: str, record: str) -> LogEntry:
    """Return a sample's record in force, by a reference such as melting:17."""
    entry = referred_to(Log(connection), record)
    if entry is None or entry.owner != sample:
        raise NotFoundError(NO_RECORD(sample=sample))
    return entry


def replace_record(
    database: Database, sample: str, record: str, table: Table, author: log.Author, kept: set[str]
) -> Receipt:
    """Correct this very record. Unlike in a file, a blank clears a value.

    The facts named in `kept` stay exactly as stored, to digits that a form does not show.
    """
    require_reason(author)
    if table.faults:
        raise FaultyRowsError(_CORRECTION, table.faults)
    with database.writing() as connection:
        history, old = Log(connection), standing_record(connection, sample, record)
        change = next_change(connection, "correct", _CORRECTION)
        frames = {kind: table.groups[group] for group, kind in GROUPS.items()}
        (label,) = entries_of(LABEL, frames[LABEL], change)
        if (new := next(entries_of(old.kind, frames[old.kind], change), None)) is None:
            raise RefusedError(NO_CORRECTION())
        blank = {"material": (sample, "")} if old.kind is LABEL else {}
        source = {name: fact for name, fact in label.facts.items() if name == "source"}
        facts = blank | source | new.facts | {n: old.facts[n] for n in kept & old.facts.keys()}
        if "material" in facts:
            facts["material"] = history.names.name_now("material", facts["material"][0]), ""
        if facts == old.facts:
            raise RefusedError(NO_CORRECTION())
        new = replace(new, facts=facts)
        step = Step(change, edited=[(Target(old), new)])
        number = commit(connection, step, attempt(history, step, scope_of([old]))[0], author)
    receipt = Receipt(_CORRECTION, number, superseded=1, replaced=[Replacement.of(old, new)])
    receipt.added[old.kind.name] = 1
    receipt.notices += [HELD_OUT(sample=sample, why=new.suspicion)] if new.suspicion else []
    return receipt
