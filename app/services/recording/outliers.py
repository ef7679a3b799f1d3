"""Point out new values that do not fit their material's history. They are used all the same."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from sqlalchemy import Connection

from app.notices import Message, Notice, Notices
from app.readable import readable
from app.services.lab.snapshot import MISDATED
from app.services.lab.timeline import as_time, as_times, is_ahead
from app.store import in_force
from app.store.database import now
from app.store.record_kinds import ASH, FUEL, MELTING, Kind
from app.vocabulary import MELTING_POINTS, OXIDES

FAR = Message(
    "far_from_history",
    'Sample "{sample}" is far from the history of "{material}", and is used. {values}',
)
_VALUE = Message("far_value", "{name} is {value}, and usually {usual}.")

_LEAST_HISTORY = 4
_RECENT = 30
_FAR_IN_SPREADS = 5
# The least spread that is assumed, about the repeatability of each test.
_LEAST_SPREAD = {
    MELTING: dict.fromkeys(MELTING_POINTS, 15.0),
    ASH: dict.fromkeys(OXIDES, 1.0),
    FUEL: dict.fromkeys(("moisture_pct", "ash_pct", "volatile_pct"), 1.0),
}


def surprises(
    connection: Connection, added: Mapping[Kind, pd.DataFrame], named: pd.DataFrame
) -> list[Notice]:
    """Return a notice for each value that is far from its material's. `named` has the labels."""
    notices = []
    owners = named.dropna(subset="material").set_index("sample")["material"]
    for kind in _LEAST_SPREAD:
        if len(new := added[kind]) and len(owners):
            history = in_force.of_materials(connection, kind, set(owners))
            if len(history) >= _LEAST_HISTORY:
                new = new.assign(material=new["sample"].map(owners))
                notices += _far(kind, new[new["suspicion"].isna()], history)
    return notices


def misdated(connection: Connection, labels: pd.DataFrame) -> list[Notice]:
    """Return a notice for each sample that is dated in the future."""
    ahead = is_ahead(as_times(labels["sampled_at"]), as_time(now(connection)))
    return [MISDATED(sample=sample) for sample in labels["sample"][ahead]]


def _in_words(column: str) -> str:
    return column[:2].upper() if column in MELTING_POINTS else column.removesuffix("_pct")


def _far(kind: Kind, new: pd.DataFrame, history: pd.DataFrame) -> list[Notice]:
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
        FAR(
            sample=samples[row],
            material=materials[row],
            values=Notices.of(
                _VALUE(
                    name=_in_words(columns[c]),
                    value=readable(values[row, c]),
                    usual=readable(usual[row, c]),
                )
                for c in np.flatnonzero(far[row])
            ),
        )
        for row in np.flatnonzero(far.any(axis=1))
    ]
