"""The records in force at a position in the log, as data frames."""

from collections.abc import Collection

import numpy as np
import pandas as pd
from sqlalchemy import Connection, select

from app.store import log
from app.store.bulk import read_frame
from app.store.readings import select_readings, select_recipes
from app.store.record_kinds import LABEL, Kind
from app.store.schema import measurements as m
from app.store.sql import among
from app.thermal.data import Ramp


def change_times(connection: Connection) -> pd.DataFrame:
    """Return the `id` and `made_at` of every change, in order."""
    return read_frame(connection, select(m.changes.c.id, m.changes.c.made_at).order_by("id"))


def labels(connection: Connection, at: int | None = None) -> pd.DataFrame:
    """Return a row for each sample, in the order recorded, with its `first_change`."""
    query = (
        select_readings(LABEL)
        .add_columns(m.samples.c.name.label("sample"), m.samples.c.change_id.label("first_change"))
        .join(m.samples, m.samples.c.id == m.sample_labels.c.sample_id)
        .where(log.in_force(m.sample_labels, at))
    )
    return read_frame(connection, query).sort_values("sample_id")


def recipes(connection: Connection, at: int | None = None) -> pd.DataFrame:
    """Return a row for each component of each recipe, in the order recorded."""
    return read_frame(connection, select_recipes().where(log.in_force(m.recipes, at)))


def trusted_readings(connection: Connection, kind: Kind, at: int | None = None) -> pd.DataFrame:
    """Return the readings that train, in the order stored."""
    query = select_readings(kind).where(log.in_force(kind.table, at), log.trusted(kind.table, at))
    return read_frame(connection, query).sort_values("id", ignore_index=True)


def suspect_samples(connection: Connection, kind: Kind, at: int | None = None) -> set[int]:
    """Return the ids of the samples with a reading of this kind that waits for confirmation."""
    waits = log.in_force(kind.table, at) & ~log.trusted(kind.table, at)
    return set(connection.scalars(select(kind.table.c.sample_id).where(waits)))


def has_simulated_data(connection: Connection) -> bool:
    """Return whether any sample in force is marked as simulated."""
    marked = log.in_force(m.sample_labels) & m.sample_labels.c.simulated
    return connection.scalar(select(m.sample_labels.c.id).where(marked).limit(1)) is not None


def read_ramps(connection: Connection, run_ids: Collection[int]) -> dict[int, Ramp]:
    """Return the curves of these TG runs."""
    runs = m.tg_runs.c
    query = select(runs.id, runs.temperature_c, runs.mass_pct, runs.measured_rate_c_min)
    return {
        run_id: Ramp(np.array(temperature_c, float), np.array(mass_pct, float), rate)
        for run_id, temperature_c, mass_pct, rate in among(connection, query, runs.id, run_ids)
    }
