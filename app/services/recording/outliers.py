"""Point out new values that do not fit their material's history. They are used all the same."""

import numpy as np
import pandas as pd
from sqlalchemy import Connection, select

from app.readable import readable
from app.services.lab.snapshot import MISDATED
from app.services.lab.timeline import as_time, as_times, is_ahead
from app.services.recording.reconcile import Amendments
from app.store import log
from app.store.bulk import as_frame
from app.store.database import now
from app.store.readings import select_readings
from app.store.record_kinds import ASH, FUEL, MELTING, Kind
from app.store.schema import measurements as m
from app.store.sql import among
from app.vocabulary import MELTING_POINTS, OXIDES

_LEAST_HISTORY = 4
_RECENT = 30
_FAR_IN_SPREADS = 5
# The least spread that is assumed, about the repeatability of each test.
_LEAST_SPREAD = {
    MELTING: dict.fromkeys(MELTING_POINTS, 15.0),
    ASH: dict.fromkeys(OXIDES, 1.0),
    FUEL: dict.fromkeys(("moisture_pct", "ash_pct", "volatile_pct"), 1.0),
}


def surprises(connection: Connection, readings: list[Amendments], named: pd.DataFrame) -> list[str]:
    """`named` has the file's samples with their materials."""
    notices = []
    owners = named.dropna(subset="material").set_index("sample")["material"]
    for part in readings:
        if part.kind in _LEAST_SPREAD and len(part.new) and len(owners):
            history = _history(connection, part.kind, set(owners))
            if len(history) >= _LEAST_HISTORY:
                new = part.new.assign(material=part.new["sample"].map(owners))
                notices += _far(part.kind, new[new["suspicion"].isna()], history)
    return notices


def odd_labels(connection: Connection, labels: pd.DataFrame) -> list[str]:
    """Dates in the future, and new materials that differ from another only in case."""
    ahead = is_ahead(as_times(labels["sampled_at"]), as_time(now(connection)))
    notices = [str(MISDATED(sample=sample)) for sample in labels["sample"][ahead]]
    named = labels["material"].dropna().unique().tolist()
    known = log.known_ids(connection, m.materials, named)
    if new := [name for name in named if name not in known]:
        spelled = {name.casefold(): name for name in connection.scalars(select(m.materials.c.name))}
        notices += [
            f'"{name}" is stored as a new material, apart from "{first}". If they are one, correct'
            " the name."
            for name in new
            if (first := spelled.setdefault(name.casefold(), name)) != name
        ]
    return notices


def _history(connection: Connection, kind: Kind, materials: set[str]) -> pd.DataFrame:
    labels = m.sample_labels
    query = (
        select_readings(kind)
        .add_columns(m.materials.c.name.label("material"))
        .join(labels, (labels.c.sample_id == kind.table.c.sample_id) & log.in_force(labels))
        .join(m.materials, m.materials.c.id == labels.c.material_id)
        .where(log.in_force(kind.table), log.trusted(kind.table))
    )
    return as_frame(query, among(connection, query, m.materials.c.name, materials))


def _far(kind: Kind, new: pd.DataFrame, history: pd.DataFrame) -> list[str]:
    keys, floors = ["material", *kind.conditions], _LEAST_SPREAD[kind]
    columns = list(floors)
    recent = history.sort_values("id").groupby(keys).tail(_RECENT)
    by_key = [recent[key] for key in keys]
    groups = recent[columns].groupby(by_key)
    deviation = (recent[columns] - groups.transform("median")).abs().groupby(by_key).median()
    usual, spread = (
        new[keys].astype(object).join(frame, on=keys)[columns].to_numpy(float)
        for frame in (groups.median().where(groups.count() >= _LEAST_HISTORY), 1.4826 * deviation)
    )
    values = new[columns].to_numpy(float)
    far = np.abs(values - usual) > _FAR_IN_SPREADS * np.maximum(spread, list(floors.values()))
    samples, materials = new["sample"].to_numpy(), new["material"].to_numpy()
    return [
        f'Sample "{samples[row]}" is far from the history of "{materials[row]}", and is used: '
        + "; ".join(
            f"{columns[c]} {readable(values[row, c])}, usually {readable(usual[row, c])}"
            for c in np.flatnonzero(far[row])
        )
        + "."
        for row in np.flatnonzero(far.any(axis=1))
    ]
