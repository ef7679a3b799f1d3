"""What the two models that start from an ash composition share."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from app.ash.blending import Streams
from app.ash.composition import Ashes
from app.ash.ratios import measured_ratios
from app.learning.method import Predicted
from app.notice_arrays import Warnings, flagged, joined, where
from app.notices import NONE, Message, Notices
from app.services.lab.analyses import Origin
from app.services.models.binding import (
    Scene,
    forecast,
    no_numbers,
    or_none,
    quantities_by_subject,
    rounded,
)
from app.store.forecast import Forecast
from app.store.record_kinds import Kind
from app.store.versions import Version
from app.vocabulary import OXIDES

_MUCH_UNMODELLED = 0.05
_LOW_TOTAL_PCT = 85.0

_UNMEASURED = Message("oxides_unmeasured", "Not measured, so the interval is wider: {oxides}.")
_UNMODELLED = Message(
    "much_unmodelled",
    f"Over {_MUCH_UNMODELLED:.0%} of this ash is chlorine or oxides that no model uses.",
)
_LOW_TOTAL = Message(
    "low_total", f"The analysis totals under {_LOW_TOTAL_PCT:g}%; the rest is taken to boil off."
)

Predict = Callable[[Scene, Version, Streams, list[Origin]], list[Predicted]]
Heed = Callable[[Scene, pd.DataFrame, Streams, list[Origin], list[Predicted]], None]


def training_rows(scene: Scene, kind: Kind) -> tuple[pd.DataFrame, dict[str, Any]]:
    """The readings that have an ash, oldest first, and the fields that both models' data have."""
    frame = scene.lab.labelled(kind).sort_values(["known_at", "sample_id"], kind="stable")
    ashes, found = scene.analyses.of_samples(frame["sample_id"].to_numpy())
    frame = frame[found]
    names = ("atmosphere", "sample", "material", "source")
    return frame, {"ashes": ashes} | {name: frame[name].to_numpy().astype(str) for name in names}


def ash_forecasts(
    scene: Scene,
    materials: list[str],
    version: Version | None,
    predict: Predict,
    units: Mapping[str, str],
    measured: Kind,
    heed: Heed,
) -> list[Forecast]:
    """A material with neither an analysis, a recipe nor a reading of this kind is left out."""
    lab = scene.lab
    readings = lab.labelled(measured)
    tested = set(readings["material"]) | lab.blends
    everything = scene.analyses.of_materials(materials)
    streams = everything[
        (~flagged(everything.lacks)) | np.array([m in tested for m in materials], bool)
    ]
    origins = scene.analyses.origins(list(streams.name))
    rows = np.flatnonzero(~flagged(streams.lacks)) if version else np.array([], dtype=np.intp)
    forecasts = [
        forecast(name, origin, no_numbers(units, str(lacks)), None, atmosphere=scene.atmosphere)
        for name, origin, lacks in zip(streams.name, origins, streams.lacks, strict=True)
        if lacks
    ]
    if version is None or not len(rows):
        return forecasts
    streams, origins = streams[rows], [origins[row] for row in rows]
    predicted = predict(scene, version, streams, origins)
    heed(scene, readings, streams, origins, predicted)
    quantities = quantities_by_subject(predicted)
    ratios = {
        name: or_none(rounded(ratio), ~np.isfinite(ratio))
        for name, ratio in measured_ratios(streams.ashes, streams.dry_sulfur_pct).items()
    }
    for row, caution in enumerate(analysis_warnings(streams.ashes)):
        made = forecast(
            streams.name[row], origins[row], quantities[row], version, atmosphere=scene.atmosphere
        )
        made.ratios = {name: ratio[row] for name, ratio in ratios.items()}
        if any(quantity.points[0].value is not None for quantity in made.quantities):
            made.warn(str(caution))
        forecasts.append(made)
    return forecasts


def analysis_warnings(ashes: Ashes) -> Warnings:
    patterns, which = np.unique(ashes.doubtful(), axis=0, return_inverse=True)
    listed = (", ".join(np.array(OXIDES)[pattern]) for pattern in patterns)
    unmeasured = [Notices(_UNMEASURED(oxides=o)) if o else NONE for o in listed]
    unmodelled = ashes.unmodelled_pct / (ashes.wt_pct.sum(axis=1) + ashes.unmodelled_pct + 1e-9)
    return joined(
        np.array(unmeasured, dtype=object)[which.ravel()],
        where(
            unmodelled > _MUCH_UNMODELLED,
            _UNMODELLED(),
        ),
        where(
            100 - ashes.unreported_pct < _LOW_TOTAL_PCT,
            _LOW_TOTAL(),
        ),
    )
