"""The dtg model: how a blend loses mass as it is heated."""

from dataclasses import replace
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from app.arrays import Bools, Floats
from app.learning.intervals import Z90
from app.learning.method import Errors, Estimate, Fitted, Fold, Model, Parameters, Predicted
from app.notice_arrays import Warnings, joined
from app.thermal import warnings
from app.thermal.averaged_runs import AveragedRuns, average_runs, recipe_folds, usable_blends
from app.thermal.characteristics import DEFINITIONS, UNITS, Burning
from app.thermal.curves import SMOOTHING_WINDOW_C, dtg
from app.thermal.data import BlendData, BlendQuery
from app.thermal.heating_rates import AtRate
from app.thermal.intervals import Band, PredictedBlends, curve_bands, quantities_of, value_bands
from app.thermal.methods.base import BlendMethod, as_made
from app.thermal.methods.correction_curves import CORRECTION_CURVES
from app.thermal.methods.linear import LINEAR_MIX
from app.thermal.methods.moving_peaks import MOVING_PEAKS
from app.thermal.methods.network import PAPER_NETWORK
from app.thermal.methods.smooth import SMOOTH_CORRECTION
from app.thermal.physics import gains_limited, linear_mix, physical
from app.thermal.scores import unexplained_parts
from app.thermal.single_run import Curves, stages

_FASTEST_GAIN_PCT_C = 0.05
_CURVE_POINTS = (0.2, 0.5, 0.8)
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


def predicted_tg(method: BlendMethod, parameters: Parameters, runs: AveragedRuns) -> Floats:
    """Return (b, T) masses for the measured blends, through the physics step."""
    return as_made(method.predict, parameters, runs)


def _predicted(method: BlendMethod, parameters: Parameters, query: BlendQuery) -> PredictedBlends:
    estimate, fitted_c_min = (
        _estimate(method, parameters, query.shares),
        parameters["heating_rate_c_min"],
    )
    at_rate = AtRate(parameters, query.shares, query.heating_rate_c_min or float(fitted_c_min))
    tg_pct = estimate.value
    if at_rate.rate_c_min != fitted_c_min:
        tg_pct = gains_limited(at_rate.parameters, at_rate.moved(tg_pct))
    burning = Burning.of(parameters["grid_c"], tg_pct, at_rate.rate_c_min)
    return PredictedBlends(at_rate, burning, estimate.spread)


def _errors(method: BlendMethod, parameters: Parameters, test: BlendData) -> Errors:
    """The loss has a term for each point of each DTG curve, and its mean is 1 − R²."""
    runs = average_runs(test)
    losses, in_spreads = [], []
    for pure, shares, tg_pct in zip(runs.blend_pure, runs.shares, runs.measured, strict=True):
        # A blend is judged against the fuels that it was made of, which may since have changed.
        blends = _predicted(method, parameters | {"pure": pure}, BlendQuery(shares[None]))
        found, predicted = curve_bands(blends) | value_bands(blends), blends.burning
        measured = Burning.of(runs.grid_c, tg_pct[None], runs.heating_rate_c_min)
        losses.append(unexplained_parts(predicted.dtg_pct_min, measured.dtg_pct_min)[0])
        in_spreads.append(_scale_to_cover(found, measured))
    return Errors(np.concatenate(losses), np.concatenate(in_spreads))


def _scale_to_cover(found: dict[str, Band], measured: Burning) -> Floats:
    """For each quantity of one blend, the scale at which its interval holds the measurement.

    A curve gives a few typical points from where mass is being lost.
    """
    rates = np.abs(measured.dtg_pct_min)
    active = rates >= 0.05 * rates.max()
    scales = []
    for quantity, value in quantities_of(measured).items():
        scale = found[quantity].scale_to_cover(value)
        scales += [*np.quantile(scale[active], _CURVE_POINTS)] if scale.ndim == 2 else [scale[0]]
    return np.array(scales)[np.isfinite(scales)]


def _scale(fitted: Fitted) -> float:
    return Z90 if fitted.interval_scale is None else fitted.interval_scale


def _curves(fitted: Fitted, blends: PredictedBlends, warning: Warnings) -> list[Predicted]:
    found, shares, burning = curve_bands(blends), blends.shares, blends.burning
    note = _for_each(shares, _CURVE_NOTE)
    grid_c, rates = burning.grid_c, burning.dtg_pct_min
    low, high = found["tg_pct"].interval(_scale(fitted))
    slow, fast = found["dtg_pct_min"].interval(_scale(fitted))
    slow = slow.clip(min=rates.clip(max=0) - _FASTEST_GAIN_PCT_C * burning.heating_rate_c_min)
    predicted = [
        Predicted("tg_pct", "%", burning.tg_pct, low.clip(min=0), high, warning, grid_c, note),
        Predicted("dtg_pct_min", "%/min", rates, slow, fast, warning, grid_c, note),
    ]
    if shares.shape[1] > 1:
        linear = dtg(linear_mix(blends.at_rate.parameters, shares), burning.heating_rate_c_min)
        synergy, least, most = (curve - linear for curve in (rates, slow, fast))
        ranges = warnings.synergy_notes(burning, synergy)
        predicted.append(
            Predicted("synergy_pct_min", "%/min", synergy, least, most, warning, grid_c, ranges)
        )
    return predicted


def _values(fitted: Fitted, blends: PredictedBlends, warning: Warnings) -> list[Predicted]:
    return [
        Predicted(
            quantity,
            UNITS[quantity],
            band.value,
            *band.interval(_scale(fitted)),
            joined(warnings.value_warnings(blends, quantity, band), warning),
            note=_for_each(blends.shares, DEFINITIONS[quantity]),
        )
        for quantity, band in value_bands(blends).items()
    ]


def _with_stages(ignition: Predicted, burning: Burning) -> Predicted:
    notes = []
    for curves in zip(burning.tg_pct, burning.dtg_pct_min, strict=True):
        each = [
            f"{stage.ignition_c:.0f} °C (losing {stage.loss_pct:.0f}%)"
            for stage in stages(Curves(burning.grid_c, *curves))
            if stage.ignition_c
        ]
        listed = f" The stages ignite at {', '.join(each)}." if len(each) > 1 else ""
        notes.append(DEFINITIONS["ignition_c"] + listed)
    return replace(ignition, note=np.array(notes, dtype=object))


def _for_each(shares: Floats, note: str) -> NDArray[np.object_]:
    return np.full(len(shares), note, dtype=object)


def _predict(fitted: Fitted, query: BlendQuery, *, values_only: bool = False) -> list[Predicted]:
    blends = _predicted(MODEL.method(fitted.method), fitted.parameters, query)
    warning = joined(
        warnings.rate_warnings(blends.at_rate), warnings.share_warnings(fitted, query.shares)
    )
    found = _values(fitted, blends, warning)
    if not values_only:
        found = [
            *_curves(fitted, blends, warning),
            _with_stages(found[0], blends.burning),
            *found[1:],
        ]
    too_far = warnings.too_far(blends.at_rate)
    return [_blanked(each, too_far) for each in found] if too_far.astype(bool).any() else found


def _blanked(predicted: Predicted, reasons: Warnings) -> Predicted:
    blank = reasons.astype(bool)
    value, low, high = (
        np.where(blank, np.nan, each.T).T
        for each in (predicted.value, predicted.low, predicted.high)
    )
    warning = np.where(blank, reasons, predicted.warning)
    return replace(predicted, value=value, low=low, high=high, warning=warning)


def predict_values(fitted: Fitted, query: BlendQuery) -> list[Predicted]:
    """Predict the characteristic values alone, without the cost of curves and stages."""
    return _predict(fitted, query, values_only=True)


MODEL: Model[BlendData, BlendQuery] = Model(
    name="dtg",
    metric="1 − R² of the DTG curve",
    methods=(LINEAR_MIX, CORRECTION_CURVES, SMOOTH_CORRECTION, MOVING_PEAKS, PAPER_NETWORK),
    default_method=MOVING_PEAKS.name,
    paper_method=CORRECTION_CURVES.name,
    fit=_fit,
    folds=_folds,
    errors=_errors,
    predict=_predict,
    n_samples=lambda data: sum(map(len, data.pure)) + sum(len(b.runs) for b in data.blends),
)
