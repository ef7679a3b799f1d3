"""The records in force at a position in the log, as data frames."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from typing import Any

import numpy as np
import pandas as pd
from sqlalchemy import Connection, Table, case, exists, select

from app.store import log
from app.store.bulk import as_frame, read_frame
from app.store.frame_cache import rows_at
from app.store.readings import select_readings, select_recipes
from app.store.record_kinds import LABEL, Kind
from app.store.schema import measurements as m
from app.store.sql import VALUES_AT_A_TIME, Query, Record, among
from app.thermal.data import Ramp


def change_times(connection: Connection, wanted: Collection[int] | None = None) -> pd.DataFrame:
    """Return the `id` and `made_at` of every change, or of at least some, in order.

    Those after which the clock was set back are always among them.
    """
    changes, following = m.changes.c, m.changes.alias().c
    query = select(changes.id, changes.made_at).order_by(changes.id)
    if wanted is not None and len(wanted) <= VALUES_AT_A_TIME:
        rises = exists().where(following.id == changes.id + 1, following.made_at >= changes.made_at)
        query = query.where(changes.id.in_(wanted) | ~rises)
    return read_frame(connection, query)


def labels(
    connection: Connection, at: int | None = None, samples: Query | None = None
) -> pd.DataFrame:
    """Return a row for each sample, or for each of some, in the order recorded."""
    table = m.sample_labels
    query = (
        select_readings(LABEL)
        .add_columns(m.samples.c.name.label("sample"), table.c.place, table.c.recorded_at)
        .join(m.samples, m.samples.c.id == table.c.sample_id)
        .where(log.in_force(table, at))
    )
    frame = _of_samples(connection, table, query, at, samples)
    return frame.sort_values(["change_id", "place", "sample_id"])


def recipes(connection: Connection, at: int | None = None) -> pd.DataFrame:
    """Return a row for each component of each recipe, in the order recorded."""
    return read_frame(connection, select_recipes().where(log.in_force(m.recipes, at)))


def trusted_readings(
    connection: Connection, kind: Kind, at: int | None = None, samples: Query | None = None
) -> pd.DataFrame:
    """Return the readings that train, of all samples or of some, in the order stored."""
    query = select_readings(kind).where(log.in_force(kind.table, at), log.trusted(kind.table, at))
    frame = _of_samples(connection, kind.table, query, at, samples)
    return frame.sort_values("id", ignore_index=True)


def _of_samples(
    connection: Connection, table: Table, query: Query, at: int | None, samples: Query | None
) -> pd.DataFrame:
    if samples is None:
        return rows_at(connection, table, query, at)
    return read_frame(connection, query.where(table.c.sample_id.in_(samples.correlate(None))))


def trusted_rows(connection: Connection, kind: Kind, ids: Collection[int]) -> list[dict[str, Any]]:
    """Return the readings that train, of the samples with these ids."""
    query = select_readings(kind).where(log.in_force(kind.table), log.trusted(kind.table))
    return [dict(row._mapping) for row in among(connection, query, kind.table.c.sample_id, ids)]


def with_review(connection: Connection, kind: Kind) -> pd.DataFrame:
    """Return the readings in the order stored, each with whether it `is_trusted`."""
    query = select_readings(kind).add_columns(log.trusted(kind.table).label("is_trusted"))
    return read_frame(connection, query.where(log.in_force(kind.table)).order_by(kind.table.c.id))


def runs(connection: Connection, materials: Collection[str]) -> Iterator[Record]:
    """Yield the TG runs of some materials, or of all. A confirmed one has no `suspicion`."""
    table, named = m.tg_runs, m.sample_labels
    held = case((table.c.confirmed_in.is_(None), table.c.suspicion)).label("suspicion")
    query = (
        select(*(column for column in table.c if column.name != "suspicion"), held)
        .add_columns(m.samples.c.name.label("sample"))
        .select_from(table.join(m.samples).join(named).join(m.materials))
        .where(log.in_force(table), log.in_force(named))
        .order_by(log.entered_in(named), named.c.place, table.c.id)
    )
    if materials:
        query = query.where(m.materials.c.name.in_(list(materials)))
    yield from connection.execute(query, execution_options={"yield_per": 50})


def ever_of_samples(connection: Connection, kind: Kind, sample_ids: dict[str, int]) -> pd.DataFrame:
    """Return all that these samples had of a kind, with `sample` and `is_in_force`, in order."""
    query = select_readings(kind).add_columns(log.in_force(kind.table).label("is_in_force"))
    frame = as_frame(query, among(connection, query, kind.table.c.sample_id, sample_ids.values()))
    names = {id_: name for name, id_ in sample_ids.items()}
    return frame.assign(sample=frame["sample_id"].map(names).astype(object)).sort_values("id")


def of_materials(connection: Connection, kind: Kind, materials: Collection[str]) -> pd.DataFrame:
    """Return these materials' trusted readings, each with its `material`."""
    table = m.sample_labels
    query = (
        select_readings(kind)
        .add_columns(m.materials.c.name.label("material"))
        .join(table, (table.c.sample_id == kind.table.c.sample_id) & log.in_force(table))
        .join(m.materials, m.materials.c.id == table.c.material_id)
        .where(log.in_force(kind.table), log.trusted(kind.table))
    )
    return as_frame(query, among(connection, query, m.materials.c.name, materials))


def suspect_samples(connection: Connection, kind: Kind, at: int | None = None) -> set[int]:
    """Return the ids of the samples with a reading of this kind that waits for confirmation."""
    waits = log.suspect(kind.table, at)
    return set(connection.scalars(select(kind.table.c.sample_id).where(waits)))


def acknowledged(connection: Connection, at: int) -> dict[str, dict[int, int]]:
    """Return by kind of reading, then by sample id, the last change that acknowledged it."""
    table, found = m.acknowledgements, defaultdict[str, dict[int, int]](dict)
    query = select(table.c.reading, table.c.sample_id, made_in := log.entered_in(table))
    for kind, sample, change in connection.execute(
        query.where(log.in_force(table, at)).order_by(made_in)
    ):
        found[kind][sample] = change
    return dict(found)


def suspect_readings(connection: Connection, kind: Kind) -> list[int]:
    """Return the ids of the readings that wait for confirmation."""
    waits = log.suspect(kind.table)
    return list(connection.scalars(select(kind.table.c.id).where(waits)))


def has_simulated_data(connection: Connection, at: int | None = None) -> bool:
    """Return whether any sample in force is marked as simulated."""
    marked = log.in_force(m.sample_labels, at) & m.sample_labels.c.simulated
    return connection.scalar(select(m.sample_labels.c.id).where(marked).limit(1)) is not None


def samples_with_curve(connection: Connection, sha256: str) -> list[str]:
    """Return the samples that have a TG run with this very curve."""
    query = select(m.samples.c.name).join(m.tg_runs).where(log.in_force(m.tg_runs)).distinct()
    return sorted(connection.scalars(query.where(m.tg_runs.c.curve_sha256 == sha256)))


def confirmed_runs(connection: Connection, at: int) -> set[int]:
    """Return the TG runs that someone had confirmed by a position in the log."""
    return set(connection.scalars(select(m.tg_runs.c.id).where(m.tg_runs.c.confirmed_in <= at)))


def read_ramps(connection: Connection, run_ids: Collection[int]) -> dict[int, Ramp]:
    """Return the curves of these TG runs."""
    runs = m.tg_runs.c
    query = select(*runs["id", "temperature_c", "mass_pct", "measured_rate_c_min", "overshoot_c"])
    return {
        run_id: Ramp(np.array(along_c, float), np.array(mass_pct, float), rate, overshoot_c or 0.0)
        for run_id, along_c, mass_pct, rate, overshoot_c in among(
            connection, query, runs.id, run_ids
        )
    }
