"""The dtg model: how a blend loses mass as it is heated."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from app.arrays import Bools, Floats
from app.learning.intervals import Z90
from app.learning.method import Errors, Estimate, Fitted, Fold, Model, Parameters, Predicted
from app.notice_arrays import joined
from app.thermal import warnings
from app.thermal.averaged_runs import Series, recipe_folds, series_of, usable_blends
from app.thermal.characteristics import DEFINITIONS, UNITS, Burning
from app.thermal.curves import SMOOTHING_WINDOW_C, dtg
from app.thermal.data import BlendData, BlendQuery
from app.thermal.intervals import Band, curve_bands, quantities_of, value_bands
from app.thermal.methods.base import BlendMethod
from app.thermal.methods.correction_curves import CORRECTION_CURVES
from app.thermal.methods.linear import LINEAR_MIX
from app.thermal.methods.moving_peaks import MOVING_PEAKS
from app.thermal.methods.network import PAPER_NETWORK
from app.thermal.methods.smooth import SMOOTH_CORRECTION
from app.thermal.physics import linear_mix, physical
from app.thermal.scores import unexplained_parts

_FASTEST_GAIN_PCT_C = 0.05
_CURVE_NOTE = f"Smoothing window: {SMOOTHING_WINDOW_C:g} °C."


def _fit(method: BlendMethod, data: BlendData, seed: int) -> Parameters:
    parameters = method.fit(data, seed)
    return {**parameters, **warnings.context_of(data, parameters["grid_c"])}


def _folds(data: BlendData) -> list[Fold[BlendData]]:
    blends = usable_blends(data)
    shares = np.array([blend.shares for blend in blends]).reshape(-1, len(data.components))

    def part(chosen: Bools) -> BlendData:
        return replace(data, blends=tuple(compress(blends, chosen)))

    return [Fold(part(~left_out), part(left_out)) for left_out in recipe_folds(shares)]


def _estimate(method: BlendMethod, parameters: Parameters, shares: Floats) -> Estimate:
    estimate = method.predict(parameters, BlendQuery(shares))
    return replace(estimate, value=physical(parameters, shares, estimate.value))


def _as_made(parameters: Parameters, series: Series) -> Iterator[tuple[Parameters, Floats]]:
    """A blend is judged against the fuels that it was made of, which may since have changed."""
    for pure, shares in zip(series.blend_pure, series.shares, strict=True):
        yield {**parameters, "pure": pure}, shares[None]


def predicted_tg(method: BlendMethod, parameters: Parameters, series: Series) -> Floats:
    """(b, T) masses for the measured blends of a series, through the physics step."""
    return np.vstack([_estimate(method, *blend).value for blend in _as_made(parameters, series)])


def _burning(method: BlendMethod, parameters: Parameters, shares: Floats) -> tuple[Burning, Floats]:
    """The predicted curves, and the doubt about each."""
    estimate = _estimate(method, parameters, shares)
    rate_c_min = float(parameters["heating_rate_c_min"])
    return Burning.of(parameters["grid_c"], estimate.value, rate_c_min), estimate.spread


def _errors(method: BlendMethod, parameters: Parameters, test: BlendData) -> Errors:
    """The loss has a term for each point of each DTG curve, and its mean is 1 − R²."""
    series = series_of(test)
    losses, in_spreads = [], []
    for blend, tg_pct in zip(_as_made(parameters, series), series.measured, strict=True):
        predicted, doubts = _burning(method, *blend)
        found = curve_bands(*blend, predicted, doubts) | value_bands(*blend, predicted, doubts)
        measured = Burning.of(series.grid_c, tg_pct[None], series.heating_rate_c_min)
        losses.append(unexplained_parts(predicted.dtg_pct_min, measured.dtg_pct_min)[0])
        in_spreads.append(_scale_to_cover(found, measured))
    return Errors(np.concatenate(losses), np.concatenate(in_spreads))


def _scale_to_cover(found: dict[str, Band], measured: Burning) -> Floats:
    """For each quantity of one blend, the scale at which its interval holds the measurement.

    A curve counts as held when nine tenths of it are, where mass is being lost.
    """
    rates = np.abs(measured.dtg_pct_min)
    active = rates >= 0.05 * rates.max()
    scales = []
    for quantity, value in quantities_of(measured).items():
        scale = found[quantity].scale_to_cover(value)
        scales.append(np.quantile(scale[active], 0.9) if scale.ndim == 2 else scale[0])
    return np.array(scales)[np.isfinite(scales)]


def _published(
    parts: Sequence[Callable[[Fitted, Floats, Burning, Floats], list[Predicted]]],
    fitted: Fitted,
    query: BlendQuery,
) -> list[Predicted]:
    burning, doubts = _burning(MODEL.method(fitted.method), fitted.parameters, query.shares)
    return [each for part in parts for each in part(fitted, query.shares, burning, doubts)]


def _scale(fitted: Fitted) -> float:
    return Z90 if fitted.interval_scale is None else fitted.interval_scale


def _curves(fitted: Fitted, shares: Floats, burning: Burning, doubts: Floats) -> list[Predicted]:
    found = curve_bands(fitted.parameters, shares, burning, doubts)
    warning, note = warnings.share_warnings(fitted, shares), _for_each(shares, _CURVE_NOTE)
    grid_c, rates = burning.grid_c, burning.dtg_pct_min
    low, high = found["tg_pct"].interval(_scale(fitted))
    slow, fast = found["dtg_pct_min"].interval(_scale(fitted))
    slow = slow.clip(min=rates.clip(max=0) - _FASTEST_GAIN_PCT_C * burning.heating_rate_c_min)
    predicted = [
        Predicted("tg_pct", "%", burning.tg_pct, low.clip(min=0), high, warning, grid_c, note),
        Predicted("dtg_pct_min", "%/min", rates, slow, fast, warning, grid_c, note),
    ]
    if shares.shape[1] > 1:
        linear = dtg(linear_mix(fitted.parameters, shares), burning.heating_rate_c_min)
        synergy, least, most = (curve - linear for curve in (rates, slow, fast))
        ranges = warnings.synergy_notes(burning, synergy)
        predicted.append(
            Predicted("synergy_pct_min", "%/min", synergy, least, most, warning, grid_c, ranges)
        )
    return predicted


def _values(fitted: Fitted, shares: Floats, burning: Burning, doubts: Floats) -> list[Predicted]:
    warning = warnings.share_warnings(fitted, shares)
    return [
        Predicted(
            quantity,
            UNITS[quantity],
            band.value,
            *band.interval(_scale(fitted)),
            joined(warnings.value_warnings(fitted.parameters, shares, burning, quantity), warning),
            note=_for_each(shares, DEFINITIONS[quantity]),
        )
        for quantity, band in value_bands(fitted.parameters, shares, burning, doubts).items()
    ]


def _for_each(shares: Floats, note: str) -> NDArray[np.object_]:
    return np.full(len(shares), note, dtype=object)


def predict_values(fitted: Fitted, query: BlendQuery) -> list[Predicted]:
    """The characteristic values of `MODEL.predict`, without the cost of the curves' intervals."""
    return _published([_values], fitted, query)


MODEL: Model[BlendData, BlendQuery] = Model(
    name="dtg",
    metric="1 − R² of the DTG curve",
    methods=(LINEAR_MIX, CORRECTION_CURVES, SMOOTH_CORRECTION, MOVING_PEAKS, PAPER_NETWORK),
    default_method=MOVING_PEAKS.name,
    paper_method=CORRECTION_CURVES.name,
    fit=_fit,
    folds=_folds,
    errors=_errors,
    predict=partial(_published, [_curves, _values]),
    n_samples=lambda data: sum(map(len, data.pure)) + sum(len(b.runs) for b in data.blends),
)
