"""Pair each new measurement with what the plant had been told before it arrived."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from typing import Any

import numpy as np
import pandas as pd
from sqlalchemy import Connection, func, or_, select

from app.curves import read_curve
from app.store import log
from app.store.bulk import add_frame
from app.store.in_force import read_ramps
from app.store.record_kinds import MELTING, TG, VISCOSITY, Kind
from app.store.schema.measurements import OVER_RANGE, sample_labels
from app.store.schema.predictions import (
    batches,
    prediction_checks,
    prediction_contexts,
    prediction_sets,
)
from app.store.sql import Record, among
from app.store.views import prediction_points
from app.vocabulary import LOGARITHMIC, MELTING_POINTS, UNITS

Measured = dict[str, tuple[float, bool]]
"""By quantity, the value and whether it is only a lower bound."""


def pair_with_predictions(connection: Connection, change_id: int, kinds: Collection[Kind]) -> None:
    """Store a check for each value of the change that had been predicted."""
    checks = [
        check
        for kind in (MELTING, VISCOSITY, TG)
        if kind in kinds
        for model in kind.models
        for point in _points(kind, model)
        for check in _checks(connection, change_id, kind, model, point)
    ]
    add_frame(connection, prediction_checks, pd.DataFrame(checks))


def _points(kind: Kind, model: str) -> list[str | None]:
    if kind is not MELTING:
        return [None]
    return [p for p in MELTING_POINTS if p in UNITS[model] or f"next_{p}" in UNITS[model]]


def _checks(
    connection: Connection, change_id: int, kind: Kind, model: str, point: str | None
) -> Iterator[dict[str, Any]]:
    """A sample's melting points may arrive one by one, so each is paired alone."""
    if not connection.scalar(select(batches.c.id).where(batches.c.model == model).limit(1)):
        return
    pairs = [
        pair
        for pair in _served_before(connection, change_id, kind, model, point)
        if _same_conditions(kind, pair)
    ]
    told = _told(connection, {pair.set_id for pair in pairs}, kind)
    for pair in pairs:
        measured = _measured(connection, kind, pair, point)
        temperature_c = pair.temperature_c if kind is VISCOSITY else None
        for quantity, points in told[pair.set_id].items():
            reading = measured.get(quantity.removeprefix("next_"))
            if reading and None not in (interval := _interval(points, temperature_c)):
                yield {
                    "set_id": pair.set_id,
                    f"{kind.table.name.removesuffix('s')}_id": pair.id,
                    "quantity": quantity,
                    "unit": points[0].unit,
                    "temperature_c": temperature_c,
                    **dict(zip(("value", "low", "high"), interval, strict=True)),
                    **dict(zip(("measured", "over_range"), reading, strict=True)),
                }


def _told(
    connection: Connection, set_ids: set[int], kind: Kind
) -> dict[int, dict[str, list[Record]]]:
    """Return by set and quantity the points that this kind of reading can check."""
    view = prediction_points.c
    checked = view.quantity == "viscosity_pa_s" if kind is VISCOSITY else view.along.is_(None)
    query = select(prediction_points).where(checked)
    told: dict[int, dict[str, list[Record]]] = {set_id: defaultdict(list) for set_id in set_ids}
    for row in among(connection, query, view.set_id, set_ids):
        told[row.set_id][row.quantity].append(row)
    return told


def _served_before(
    connection: Connection, change_id: int, kind: Kind, model: str, point: str | None
) -> list[Record]:
    """The change's readings, each with the sets served before that thing was first measured.

    So a correction or a late replicate is never paired with a model that had seen the sample.
    """
    table, earlier = kind.table, kind.table.alias()
    sets, served = prediction_sets, prediction_sets.alias()
    same_thing = [
        earlier.c[name] == table.c[name] for name in ("temperature_c",) if kind is VISCOSITY
    ]
    if point:
        atmospheres = (earlier.c.atmosphere, table.c.atmosphere)
        alike = or_(atmospheres[0] == atmospheres[1], *(a == "unknown" for a in atmospheres))
        same_thing = [earlier.c[point].is_not(None), alike]
    if kind is TG:
        same_thing = [earlier.c[name] == table.c[name] for name in TG.conditions]
    first_arrival = (
        select(func.min(log.entered_in(earlier)))
        .where(earlier.c.sample_id == table.c.sample_id, *same_thing)
        .correlate(table)
        .scalar_subquery()
    )
    last_batch = (
        select(served.c.batch_id)
        .join(batches, batches.c.id == served.c.batch_id)
        .where(served.c.material_id == sample_labels.c.material_id, served.c.model == model)
        .where(served.c.live == True, batches.c.log_position < first_arrival)  # noqa: E712
        .order_by(served.c.batch_id.desc())
        .limit(1)
        .correlate(table, sample_labels)
        .scalar_subquery()
    )
    query = (
        select(table.c.id, *(table.c[name] for name in kind.columns), sets.c.id.label("set_id"))
        .add_columns(
            *(prediction_contexts.c[name].label(f"served_{name}") for name in TG.conditions)
        )
        .join(sample_labels, sample_labels.c.sample_id == table.c.sample_id)
        .join(sets, sets.c.material_id == sample_labels.c.material_id)
        .join(prediction_contexts, prediction_contexts.c.id == sets.c.context_id)
        .where(table.c.change_id == change_id, log.in_force(sample_labels))
        .where(sets.c.model == model, sets.c.live == True, sets.c.batch_id == last_batch)  # noqa: E712
        .where(sets.c.version_id.is_not(None))
        .order_by(table.c.id)
    )
    return list(connection.execute(query))


def _same_conditions(kind: Kind, pair: Record) -> bool:
    if kind is TG:
        return all(getattr(pair, name) == getattr(pair, f"served_{name}") for name in TG.conditions)
    return pair.atmosphere in (pair.served_atmosphere, "unknown")


def _measured(connection: Connection, kind: Kind, pair: Record, point: str | None) -> Measured:
    if point:
        value = getattr(pair, point)
        return {} if value is None else {point: (value, getattr(pair, OVER_RANGE[point]))}
    if kind is VISCOSITY:
        return {"viscosity_pa_s": (pair.viscosity_pa_s, False)}
    from app.thermal.single_run import run_burning

    values = run_burning(read_ramps(connection, [pair.id])[pair.id]).readings()
    return {name: (float(v[0]), False) for name, v in values.items() if np.isfinite(v[0])}


def _interval(points: list[Record], temperature_c: float | None) -> tuple[float | None, ...]:
    first = points[0]
    if first.along is None or temperature_c is None:
        return first.value, first.low, first.high
    curve = np.array(sorted((p.along, p.value, p.low, p.high) for p in points), dtype=float).T
    logarithmic = first.quantity in LOGARITHMIC
    values = read_curve(curve[0], curve[1:], temperature_c, logarithmic=logarithmic)
    return tuple(values.tolist()) if np.isfinite(values).all() else (None,)
