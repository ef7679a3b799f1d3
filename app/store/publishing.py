"""Write a batch of predictions, leaving out those that say what is already on record."""

import hashlib
import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import pandas as pd
from sqlalchemy import Connection, select

from app.notices import NONE, Notices, notices_in
from app.store import log
from app.store.bulk import add_frame
from app.store.database import now
from app.store.forecast import Forecast, Quantity
from app.store.freshness import mark_up_to_date
from app.store.log import known_ids
from app.store.messages import message_ids
from app.store.schema.measurements import materials
from app.store.schema.predictions import (
    batches,
    current_sets,
    curves,
    prediction_sets,
    predictions,
    verdicts,
)
from app.store.sql import add, among, chunks, last_id

_CONDITIONS = ("sample", "sampled_at", "atmosphere", "gas", "heating_rate_c_min")


@dataclass(frozen=True)
class Publication:
    """All that one model says of one material, to the plant or for the record only."""

    material: str
    live: bool
    forecasts: list[Forecast]
    content: str

    @property
    def valid_until(self) -> datetime | None:
        return min(filter(None, (each.valid_until for each in self.forecasts)), default=None)

    @property
    def digest(self) -> str:
        versions = [forecast.version and forecast.version.id for forecast in self.forecasts]
        return _sha256(f"{versions}{self.content}")[:32]


def publications(
    forecasts: Iterable[Forecast], names: Iterable[str], live: bool
) -> list[Publication]:
    """Return one for each material named, empty if the model has nothing to say of it."""
    by_material = defaultdict(list)
    for forecast in forecasts:
        by_material[forecast.material].append(forecast)
    return [
        Publication(
            name, live, by_material[name], _sha256(repr(list(map(_said, by_material[name]))))
        )
        for name in names
    ]


def _said(forecast: Forecast) -> tuple[object, ...]:
    quantities = [(q.name, q.note, list(map(tuple, q.points))) for q in forecast.quantities]
    conditions = (getattr(forecast, name) for name in _CONDITIONS)
    return (*conditions, forecast.ratios, quantities, forecast.verdicts)


def publish(
    connection: Connection, model: str, offered: Sequence[Publication], position: int
) -> int:
    """Publish what was predicted from the log up to a position.

    Returns the number of materials whose live predictions changed.
    """
    material_ids = known_ids(
        connection, materials, {publication.material for publication in offered}
    )
    current = defaultdict(list)
    for row in connection.execute(current_sets.select().where(current_sets.c.model == model)):
        current[row.material_id, row.live].append(row)
    changed, replaced = [], []
    for publication in offered:
        old = current[material_ids[publication.material], publication.live]
        if (old[0].digest != publication.digest) if old else publication.forecasts:
            changed.append(publication)
            replaced += [row.set_id for row in old]
    known_curves = _curves_of(
        connection,
        [
            row.set_id
            for material in {publication.material for publication in changed}
            for live in (True, False)
            for row in current[material_ids[material], live]
        ],
    )
    for chunk in chunks(replaced):
        connection.execute(current_sets.delete().where(current_sets.c.set_id.in_(chunk)))
    if changed:
        _write(connection, model, changed, material_ids, known_curves)
    ends = {material_ids[each.material]: each.valid_until for each in offered if each.live}
    mark_up_to_date(connection, model, position, ends)
    return sum(publication.live for publication in changed)


def _curves_of(connection: Connection, set_ids: list[int]) -> dict[str, int]:
    query = select(curves.c.points, curves.c.id).join_from(predictions, curves)
    return {row.points: row.id for row in among(connection, query, predictions.c.set_id, set_ids)}


def _write(
    connection: Connection,
    model: str,
    changed: list[Publication],
    material_ids: dict[str, int],
    known_curves: dict[str, int],
) -> None:
    batch_id = add(
        connection,
        batches,
        model=model,
        predicted_at=now(connection),
        log_position=log.position(connection),
    )
    forecasts = [forecast for publication in changed for forecast in publication.forecasts]
    quantities = [quantity for forecast in forecasts for quantity in forecast.quantities]
    ids = message_ids(
        connection,
        {notices_in(note) for note in {quantity.note for quantity in quantities}}
        | {point.warning for quantity in quantities for point in quantity.points}
        | {verdict.reason for forecast in forecasts for verdict in forecast.verdicts},
    )
    judged = []
    sets: list[dict[str, Any]] = []
    rows = []
    first_id = last_id(connection, prediction_sets) + 1
    for publication in changed:
        shared = {"material_id": material_ids[publication.material], "live": publication.live}
        for forecast in publication.forecasts or [Forecast(publication.material, [])]:
            set_id = first_id + len(sets)
            sets.append(
                {name: getattr(forecast, name) for name in _CONDITIONS}
                | forecast.ratios
                | shared
                | {
                    "set_id": set_id,
                    "digest": publication.digest if publication.forecasts else None,
                }
                | {"version_id": forecast.version and forecast.version.id}
            )
            rows += [
                {"set_id": set_id, "position": place} | _stored(quantity, ids)
                for place, quantity in enumerate(forecast.quantities)
            ]
            judged += [
                verdict._asdict()
                | {"set_id": set_id, "position": place}
                | {"reason_id": ids.get(verdict.reason)}
                for place, verdict in enumerate(forecast.verdicts)
            ]
    frame = pd.DataFrame(sets).assign(batch_id=batch_id, model=model)
    add_frame(connection, prediction_sets, frame)
    drawn = dict.fromkeys(row["points"] for row in rows if "points" in row)
    new = [points for points in drawn if points not in known_curves]
    new_ids = add_frame(connection, curves, pd.DataFrame({"points": new})).tolist()
    curve_ids = known_curves | dict(zip(new, new_ids, strict=True))
    for row in rows:
        row["curve_id"] = curve_ids.get(row.pop("points", ""))
    add_frame(connection, predictions, pd.DataFrame(rows))
    add_frame(connection, verdicts, pd.DataFrame(judged))
    add_frame(connection, current_sets, frame[frame["digest"].notna()])


def _stored(quantity: Quantity, ids: dict[Notices, int]) -> dict[str, Any]:
    row = {"quantity": quantity.name, "unit": quantity.unit}
    notes = {"note_id": ids.get(notices_in(quantity.note))}
    if not quantity.is_curve:
        (point,) = quantity.points
        own = {name: getattr(point, name) for name in ("value", "low", "high", "limit_status")}
        return row | notes | own | {"warning_id": ids.get(point.warning)}
    warnings = Counter(point.warning for point in quantity.points)
    # A point cannot say that it has no warning, so the row has none if any point has none.
    usual = NONE if NONE in warnings else warnings.most_common(1)[0][0]
    curve = []
    for point in quantity.points:
        own_id = None if point.warning == usual else ids[point.warning]
        extra = [own_id, point.limit_status] if point.limit_status else [own_id] if own_id else []
        curve.append([*point[:4], *extra])
    text = json.dumps(curve, separators=(",", ":"), allow_nan=False)
    text = text.replace(".0,", ",").replace(".0]", "]")
    return row | notes | {"points": text, "warning_id": ids.get(usual)}


def _sha256(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()
