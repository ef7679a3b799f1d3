"""The trend model, bound to the lab. Each material is a scope."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import cast

import numpy as np
import pandas as pd

from app.melting.data import Series
from app.melting.trend import MODEL
from app.services.lab.analyses import Origin
from app.services.models.binding import (
    Binding,
    Scene,
    Versions,
    forecast,
    no_numbers,
    quantities_by_subject,
)
from app.store.forecast import Forecast
from app.store.record_kinds import MELTING
from app.store.schema.measurements import OVER_RANGE
from app.vocabulary import MELTING_POINTS, UNITS

_WINDOW = 4


@dataclass(frozen=True)
class History:
    atmosphere: str
    newest: Origin
    series: Series


def _histories(scene: Scene, only: Collection[str] | None = None) -> dict[str, History]:
    """Atmospheres are never mixed: the plant's is used if it has a series, else the fullest."""
    frame = scene.lab.labelled(MELTING)
    if only is not None:
        frame = frame[frame["material"].isin(only)]
    by_sample = frame.groupby(["sample_id", "atmosphere"], sort=False)
    samples = by_sample.head(1)
    # Of replicates, a mean that takes in a bound is itself a bound.
    points_c = by_sample[list(MELTING_POINTS)].mean().to_numpy()
    over_range = by_sample[list(OVER_RANGE.values())].any().to_numpy()
    origins = samples[["sample", "sampled_at", "source"]].to_numpy()
    keys = pd.DataFrame({name: samples[name].to_numpy() for name in ("material", "atmosphere")})
    best: dict[str, tuple[tuple[bool, bool, int], History]] = {}
    for key, rows in keys.groupby(["material", "atmosphere"]).indices.items():
        material, atmosphere = cast(tuple[str, str], key)
        enough = len(rows) >= _WINDOW
        merit = (enough, enough and atmosphere == scene.atmosphere, len(rows))
        if material not in best or merit > best[material][0]:
            series = Series(points_c[rows], over_range[rows])
            best[material] = merit, History(atmosphere, Origin(*origins[np.max(rows)]), series)
    return {material: history for material, (_, history) in best.items()}


def _datasets(scene: Scene) -> dict[str, Series]:
    histories = _histories(scene).items()
    return {name: h.series for name, h in histories if len(h.series.points_c) >= _WINDOW}


def _forecasts(scene: Scene, materials: list[str], versions: Versions) -> list[Forecast]:
    forecasts = []
    for material, history in _histories(scene, materials).items():
        if version := versions(material):
            (quantities,) = quantities_by_subject(MODEL.predict(version.fitted, history.series))
        else:
            need = MODEL.method(MODEL.default_method).needs(history.series)
            quantities = no_numbers(UNITS["trend"], need or "Not fitted yet.")
        forecasts.append(
            forecast(material, history.newest, quantities, version, atmosphere=history.atmosphere)
        )
    return forecasts


BINDING = Binding(MODEL, (MELTING,), _datasets, _forecasts, contest_in_parallel=False)
