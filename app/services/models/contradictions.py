"""Widen a prediction that the material's newest measurement contradicts.

A model cannot learn from a sample that has no analysis, and it discounts a lone odd reading.
Either may still be the truth about what is being fed now.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from app.arrays import Floats
from app.ash.blending import Streams
from app.learning.method import Predicted
from app.notice_arrays import filled, joined
from app.notices import Message
from app.services.lab.analyses import Origin
from app.services.models.binding import Scene
from app.store.record_kinds import ASH
from app.store.schema.measurements import OVER_RANGE

# In distances from the value to its interval's end. One honest reading in a hundred lies further.
_FAR = 1.6
_WARNING = Message(
    "contradicted",
    'The newest measurement, of sample "{sample}", is far from this prediction, and the interval is'
    " widened to hold it. Check that reading, and analyse the ash again.",
)


def heed_melting_tests(
    scene: Scene,
    readings: pd.DataFrame,
    streams: Streams,
    origins: list[Origin],
    predicted: list[Predicted],
) -> None:
    for row, tests in _newest(scene, readings, streams, origins):
        for point in predicted:
            read_c = tests[point.quantity].mean()
            is_bound = tests[OVER_RANGE[point.quantity]].any()
            value, low, high = point.value[row], point.low[row], point.high[row]
            if _is_far(read_c, value, low, high) and not (is_bound and read_c < value):
                _widen(point, row, read_c)
                _warn(point, row, tests)


def heed_viscosities(
    scene: Scene,
    readings: pd.DataFrame,
    streams: Streams,
    origins: list[Origin],
    predicted: list[Predicted],
) -> None:
    curve, *crossings, _ = predicted
    assert curve.temperature_c is not None
    for row, points in _newest(scene, readings, streams, origins):
        grid_c = np.broadcast_to(curve.temperature_c, curve.value.shape)[row]
        points = points[points["temperature_c"].between(grid_c.min(), grid_c.max())]
        # The analysed sample's own readings have pinned the curve already.
        if points.empty or points["sample"].iloc[0] == origins[row].sample or len(grid_c) < 2:
            continue
        order = np.argsort(grid_c)
        logs = [np.log(edge[row, order]) for edge in (curve.value, curve.low, curve.high)]
        at_points = [np.interp(points["temperature_c"], grid_c[order], log).mean() for log in logs]
        read = np.log(points["viscosity_pa_s"]).mean()
        if _is_far(read, *at_points):
            shift = read - at_points[0]
            _widen(curve, row, curve.value[row] * np.exp(shift))
            _warn(curve, row, points)
            slopes = np.minimum(np.gradient(logs[0], grid_c[order]), -1e-4)
            for one in (one for one in crossings if np.isfinite(one.value[row])):
                slope = np.interp(one.value[row], grid_c[order], slopes)
                _widen(one, row, one.value[row] - shift / slope)
                _warn(one, row, points)


def _newest(
    scene: Scene, readings: pd.DataFrame, streams: Streams, origins: list[Origin]
) -> Iterator[tuple[int, pd.DataFrame]]:
    """Each stream's row with its last sample's readings, unless its ash has changed since."""
    lab, rows = scene.lab, {name: row for row, name in enumerate(streams.name)}
    frame = readings[readings["atmosphere"].isin([scene.atmosphere, "unknown"])]
    last = frame[frame["material"].isin(rows)].drop_duplicates("material", keep="last")
    at = last["material"].map(rows).to_numpy(int)
    analysed = np.array([origins[row].sample for row in at], dtype=object)
    then = scene.analyses.of_materials(last["material"], last["known_at"].to_numpy()).ashes
    rank_of = lab.samples[lab.samples["sample"].isin(analysed)].groupby("sample")["rank"].min()
    is_later = last["material"].isin(lab.blends) | (last["rank"] > rank_of.reindex(analysed).values)
    has_no_analysis = ~last["sample_id"].isin(lab.readings[ASH.name]["sample_id"])
    unchanged = np.isclose(then.wt_pct, streams.ashes.wt_pct[at]).all(axis=1)
    current = (last["sample"] == analysed) | (is_later & has_no_analysis & unchanged)
    chosen = frame[frame["sample_id"].isin(last["sample_id"][current])]
    for material, own in chosen.groupby("material"):
        yield rows[material], own


def _is_far(read: float, value: float, low: float, high: float) -> bool:
    return bool(read - value > _FAR * (high - value) or value - read > _FAR * (value - low))


def _widen(predicted: Predicted, row: int, to_hold: Floats | float) -> None:
    predicted.low[row] = np.minimum(predicted.low[row], to_hold)
    predicted.high[row] = np.maximum(predicted.high[row], to_hold)


def _warn(predicted: Predicted, row: int, readings: pd.DataFrame) -> None:
    sentence = _WARNING(sample=readings["sample"].iloc[0])
    predicted.warning[[row]] = joined(filled((), sentence), predicted.warning[[row]])
