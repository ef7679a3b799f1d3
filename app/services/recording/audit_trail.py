"""The audit trail: every change, a sample's records, and those that wait for confirmation."""

from typing import Any

from sqlalchemy import ColumnElement, Connection, select

from app.services.recording.compare import as_typed
from app.store import log
from app.store.lookup import sample_id
from app.store.prediction_queries import Row, fetch
from app.store.readings import select_readings
from app.store.record_kinds import LABEL, READINGS, Kind
from app.store.schema import measurements as m


def changes(connection: Connection, most: int) -> list[Row]:
    """The newest first."""
    columns = m.changes.c
    query = select(columns.id.label("change"), *columns["made_at", "made_by", "action"])
    query = query.add_columns(columns.file_name, columns.reason)
    return fetch(connection, query.order_by(columns.id.desc()).limit(most))


def sample_trail(connection: Connection, sample: str) -> list[Row]:
    """Every record that the sample has or had, in the order recorded."""
    owner = sample_id(connection, sample)
    rows = [
        row
        for kind in (LABEL, *READINGS)
        for row in _records(connection, kind, kind.table.c.sample_id == owner)
    ]
    return sorted(rows, key=lambda row: row["change"])


def suspects(connection: Connection) -> list[Row]:
    return [
        row
        for kind in READINGS
        for row in _records(connection, kind, log.in_force(kind.table) & ~log.trusted(kind.table))
    ]


def _records(connection: Connection, kind: Kind, which: ColumnElement[bool]) -> list[Row]:
    """`values` has each value as the lab would type it."""
    table = kind.table
    made, ended, confirmed = (m.changes.alias() for _ in range(3))
    query = (
        select_readings(kind)
        .add_columns(m.samples.c.name.label("sample"), *made.c["made_at", "made_by", "reason"])
        .add_columns(made.c.file_name, *(c.label(f"ended_{c.name}") for c in ended.c[:5]))
        .join(m.samples, m.samples.c.id == table.c.sample_id)
        .join(made, made.c.id == table.c.change_id)
        .outerjoin(ended, ended.c.id == table.c.retracted_in)
    )
    if kind is not LABEL:
        query = query.add_columns(table.c.suspicion, confirmed.c.made_by.label("confirmed_by"))
        query = query.outerjoin(confirmed, confirmed.c.id == table.c.confirmed_in)
    return [
        _record(kind, row) for row in fetch(connection, query.where(which).order_by(table.c.id))
    ]


def _record(kind: Kind, row: dict[str, Any]) -> Row:
    suspect = row.get("suspicion") and not row["confirmed_by"]
    ended = {None: "", "retract": "retracted", "undo": "retracted"}.get(
        row["ended_action"], "superseded"
    )
    values = as_typed(kind, row)
    values.pop("curve_sha256", None)
    return {
        "record": f"{kind.name}:{row['id']}",
        "sample": row["sample"],
        "state": ended or ("suspect" if suspect else "in force"),
        "values": values,
        "change": row["change_id"],
        **{name: row[name] for name in ("made_at", "made_by", "file_name", "reason")},
        "warning": row.get("suspicion"),
        "confirmed_by": row.get("confirmed_by"),
        "ended_at": row["ended_made_at"],
        "ended_by": row["ended_made_by"],
        "ended_because": row["ended_reason"],
    }
