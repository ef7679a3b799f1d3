"""What the other records say that may call for an alarm."""

from collections.abc import Collection
from datetime import datetime, timedelta

from sqlalchemy import Connection, func, select

from app.store import log
from app.store.job_log import INBOX
from app.store.record_kinds import Kind
from app.store.schema import measurements as m
from app.store.schema.jobs import job_runs
from app.store.schema.predictions import batches, drift_alarms
from app.store.sql import Record, among

DRIFT_SHOWN_FOR = timedelta(days=14)


def limit_origins(connection: Connection) -> dict[int, int]:
    """Return the change that set each limit in force, which a renaming does not alter."""
    limits = m.material_limits
    query = select(limits.c.id, log.entered_in(limits)).where(log.in_force(limits))
    return {row[0]: row[1] for row in connection.execute(query)}


def newest_readings(
    connection: Connection, kind: Kind, materials: Collection[str]
) -> dict[str, int]:
    """Return the last change that brought each material a trusted reading of a kind."""
    table, labels = kind.table, m.sample_labels
    query = (
        select(m.materials.c.name, func.max(log.entered_in(table)))
        .join_from(table, labels, (labels.c.sample_id == table.c.sample_id) & log.in_force(labels))
        .join(m.materials, m.materials.c.id == labels.c.material_id)
        .where(log.in_force(table), log.trusted(table))
        .group_by(m.materials.c.name)
    )
    return {row[0]: row[1] for row in among(connection, query, m.materials.c.name, materials)}


def published_position(connection: Connection, model: str) -> int:
    """Return the position in the log at which a model last published."""
    return connection.scalar(select(func.max(batches.c.log_position)).filter_by(model=model)) or 0


def drifts_since(connection: Connection, since: datetime) -> list[Record]:
    """Return the drifts found, oldest first, each with its material's or lab's name."""
    subject = func.coalesce(m.materials.c.name, drift_alarms.c.source).label("subject")
    query = select(drift_alarms, subject).outerjoin_from(drift_alarms, m.materials)
    recent = query.where(drift_alarms.c.raised_at > since)
    return list(connection.execute(recent.order_by(drift_alarms.c.id)))


def rejected_files_since(connection: Connection, since: datetime) -> list[Record]:
    """Return the inbox's runs that rejected a file, unless one of that name has come since."""
    runs = job_runs.c
    last = select(func.max(runs.id)).where(runs.job == INBOX, runs.started_at > since)
    query = select(runs.id, runs.token, runs.outcome).where(runs.status == "failed")
    return list(connection.execute(query.where(runs.id.in_(last.group_by(runs.token)))))
