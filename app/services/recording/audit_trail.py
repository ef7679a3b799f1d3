"""The audit trail: every change, a sample's or a blend's records, and those that are suspect."""

from collections.abc import Mapping

from sqlalchemy import Connection

from app.services.recording.compare import as_typed, facts_of
from app.services.recording.replay import Log, Owners
from app.services.recording.tg_checks import contradicted_runs
from app.store import in_force, log_rows
from app.store.log_rows import LogRow
from app.store.lookup import sample_id
from app.store.prediction_queries import Row
from app.store.record_kinds import READINGS, RECIPE, TG, Kind

_ENDINGS = {"retract": "retracted", "undo": "undone", "redo": "undone", "rename": "renamed"}


def sample_trail(connection: Connection, sample: str) -> list[Row]:
    """Return every record that the sample has or had, under any name, in the order recorded."""
    sample_id(connection, sample)
    history = Log(connection)
    names = frozenset([sample, *history.former_names("sample", sample)])
    return _records(connection, history.rows(Owners(names)))


def recipe_trail(connection: Connection, blend: str) -> list[Row]:
    """Return every recipe that a blend has or had, under any name, in the order recorded."""
    names = {blend, *Log(connection).former_names("material", blend)}
    rows = [row for row in log_rows.rows_of(connection, RECIPE) if row["owner"] in names]
    return _records(connection, {RECIPE: rows})


def suspects(connection: Connection) -> list[Row]:
    """Return the readings that wait for confirmation."""
    held = {kind: in_force.suspect_readings(connection, kind) for kind in READINGS}
    rows = {kind: log_rows.rows_of(connection, kind, held[kind], "id") for kind in held}
    late = contradicted_runs(connection)
    runs = log_rows.rows_of(connection, TG, list(late), "id")
    rows[TG] += [{**row, "suspicion": str(late[row["id"]].why)} for row in runs]
    return _records(connection, rows)


def _records(connection: Connection, rows: Mapping[Kind, list[LogRow]]) -> list[Row]:
    marks = ("change_id", "entered_in", "retracted_in", "confirmed_in")
    numbers = {row[mark] for own in rows.values() for row in own for mark in marks if row.get(mark)}
    changes = log_rows.details(connection, numbers)
    pairs = [(kind, row) for kind, own in rows.items() for row in own]
    pairs.sort(key=lambda pair: pair[1]["change_id"])
    return [_record(kind, row, changes) for kind, row in pairs]


def _record(kind: Kind, row: LogRow, changes: Mapping[int, Row]) -> Row:
    """`values` has each value as the lab would type it."""
    made = changes[row["change_id"]]
    ended, confirmed = (
        changes.get(row.get(mark) or 0, {}) for mark in ("retracted_in", "confirmed_in")
    )
    standing = "suspect" if row.get("suspicion") and not confirmed else "in force"
    is_copy = made["action"] in ("undo", "redo", "rename") and row["entered_in"]
    if is_copy:
        made = changes[row["entered_in"]]
    return {
        "record": f"{kind.name}:{row['id']}",
        "sample": row["owner"],
        "state": _ENDINGS.get(ended["action"], "superseded") if ended else standing,
        "values": as_typed(facts_of(kind, row)),
        "change": made["id"],
        **{name: made[name] for name in ("made_at", "made_by", "file_name", "reason")},
        "written_again_in": row["change_id"] if is_copy else None,
        "warning": row.get("suspicion"),
        "confirmed_by": confirmed.get("made_by"),
        "ended_at": ended.get("made_at"),
        "ended_by": ended.get("made_by"),
        "ended_because": ended.get("reason"),
    }
