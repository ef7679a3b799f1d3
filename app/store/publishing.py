"""Write a batch of predictions, leaving out those that say what is already on record."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import pandas as pd
from sqlalchemy import Connection

from app.digests import sha256_of
from app.store import log
from app.store.bulk import add_frame
from app.store.database import now
from app.store.forecast import Forecast
from app.store.freshness import mark_up_to_date
from app.store.log import known_ids
from app.store.messages import message_ids
from app.store.prediction_rows import shared_warning, write_quantities
from app.store.schema.measurements import materials
from app.store.schema.predictions import (
    batches,
    current_sets,
    prediction_contexts,
    prediction_sets,
    verdicts,
)
from app.store.shared_rows import shared_ids
from app.store.sql import add, chunks
from app.vocabulary import RATIOS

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
        return sha256_of(f"{versions}{self.content}")[:32]


def publications(
    forecasts: Iterable[Forecast], names: Iterable[str], live: bool
) -> list[Publication]:
    """Return one for each material named, empty if the model has nothing to say of it."""
    by_material = defaultdict(list)
    for forecast in forecasts:
        by_material[forecast.material].append(forecast)
    return [
        Publication(name, live, by_material[name], sha256_of(list(map(_said, by_material[name]))))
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
    earlier_sets = [
        row.set_id
        for material in {publication.material for publication in changed}
        for live in (True, False)
        for row in current[material_ids[material], live]
    ]
    for chunk in chunks(replaced):
        connection.execute(current_sets.delete().where(current_sets.c.set_id.in_(chunk)))
    if changed:
        _write(connection, model, changed, material_ids, earlier_sets)
    ends = {material_ids[each.material]: each.valid_until for each in offered if each.live}
    mark_up_to_date(connection, model, position, ends)
    return sum(publication.live for publication in changed)


def _write(
    connection: Connection,
    model: str,
    changed: list[Publication],
    material_ids: dict[str, int],
    earlier_sets: list[int],
) -> None:
    batch_id = add(
        connection,
        batches,
        model=model,
        predicted_at=now(connection),
        log_position=log.position(connection),
    )
    pairs = [
        (publication, forecast)
        for publication in changed
        for forecast in publication.forecasts or [Forecast(publication.material, [])]
    ]
    contexts = [
        {name: getattr(forecast, name) for name in _CONDITIONS}
        | {name: forecast.ratios.get(name) for name in RATIOS}
        for _, forecast in pairs
    ]
    sets = pd.DataFrame(
        {"material_id": material_ids[publication.material], "live": publication.live}
        | {"digest": publication.digest if publication.forecasts else None}
        | {"version_id": forecast.version and forecast.version.id}
        | forecast.ratios
        for publication, forecast in pairs
    ).assign(batch_id=batch_id, model=model)
    sets["context_id"] = shared_ids(connection, prediction_contexts, contexts)
    warnings = [shared_warning(forecast.quantities) for _, forecast in pairs]
    sets["warning_id"] = list(map(message_ids(connection, set(warnings)).get, warnings))
    sets["set_id"] = add_frame(connection, prediction_sets, sets)
    forecasts = dict(zip(sets["set_id"].tolist(), (each for _, each in pairs), strict=True))
    said = zip((each.quantities for each in forecasts.values()), warnings, strict=True)
    write_quantities(connection, dict(zip(forecasts, said, strict=True)), earlier_sets)
    _write_verdicts(connection, forecasts)
    add_frame(connection, current_sets, sets[sets["digest"].notna()])


def _write_verdicts(connection: Connection, forecasts: dict[int, Forecast]) -> None:
    rows: list[dict[str, Any]] = [
        verdict._asdict() | {"set_id": set_id, "position": place}
        for set_id, forecast in forecasts.items()
        for place, verdict in enumerate(forecast.verdicts)
    ]
    ids = message_ids(connection, {row["reason"] for row in rows})
    judged = pd.DataFrame(row | {"reason_id": ids.get(row["reason"])} for row in rows)
    add_frame(connection, verdicts, judged)
