"""The `trend` model: a material's next melting points, from its own earlier readings.

A method's estimate has n + 1 rows: the forecast made before each sample, and then the next one.
"""

from collections.abc import Callable
from itertools import pairwise

import numpy as np

from app.arrays import Bools, Floats
from app.learning.folds import FOLDS
from app.learning.intervals import UNSCORED, Z90
from app.learning.method import Errors, Estimate, Fitted, Fold, Method, Model, Parameters, Predicted
from app.melting.data import Series, exact
from app.melting.paper.grey import WINDOW, growing_gm11, rolling_gm11
from app.melting.physics import LABELS, for_each_point, held_out_errors, published
from app.notice_arrays import joined
from app.notices import Message, Severity

Forecaster = Callable[[Floats, Parameters], Floats]
"""From n readings, the forecasts that follow the first 4, 5, ... n of them."""

# The spread follows this many of the latest errors, and starts from a usual one worth two.
_REMEMBERED_ERRORS = 30
_USUAL_SPREAD_C, _WEIGHT_OF_USUAL = 40.0, 2
_UNSCORED_SPREAD_C = 60.0
# What an over-range reading is taken to exceed its bound by, and the doubt in that.
_EXCESS_C, _EXCESS_SPREAD_C = 50.0, 60.0
_LATEST_SCORED = 500
_SMOOTHING_WEIGHTS = (0.05, 0.1, 0.2, 0.3, 0.5, 0.7, 0.9)
_USUAL_SMOOTHING_WEIGHT = 0.3
_EXTRAPOLATION_C = 30.0

_TOO_FEW = Message("too_few_readings", f"A trend needs {WINDOW} readings of {{point}}.")
_OVER_RANGE = Message(
    "recent_over_range",
    "A recent {point} was over the furnace's range, so the next may be well above this.",
    Severity.EXTRAPOLATION,
)
_BEYOND_READINGS = Message(
    "beyond_readings",
    "This is beyond every {point} read for this material.",
    Severity.EXTRAPOLATION,
)
_NOT_READ_LATELY = Message(
    "not_read_lately",
    f"{{point}} was not read in the last {WINDOW} samples, so this rests on older ones.",
    Severity.UNRELIABLE,
)


def _readings(series: Series, point: int) -> tuple[Floats, Bools]:
    """One point's own series, with an estimate for each bound, and which those are."""
    read = ~np.isnan(series.points_c[:, point])
    values, over = series.points_c[read, point], series.over_range[read, point]
    # A bound below the last true reading, as from a cooler furnace, is no sign of a fall.
    last_exact = np.maximum.accumulate(np.where(over, 0, np.arange(len(values))))
    return np.where(over, np.maximum(values + _EXCESS_C, values[last_exact]), values), over


def _trailing_sums(values: Floats, length: int) -> Floats:
    return np.convolve(values, np.ones(length))[: len(values)]


def _spreads(values: Floats, over: Bools, forecasts: Floats) -> Floats:
    """For each forecast, from the errors of those before it."""
    known = np.append(0.0, ~over[WINDOW:])
    squares = np.append(0.0, values[WINDOW:] - forecasts[:-1]) ** 2 * known
    variance = (
        _WEIGHT_OF_USUAL * _USUAL_SPREAD_C**2 + _trailing_sums(squares, _REMEMBERED_ERRORS)
    ) / (_WEIGHT_OF_USUAL + _trailing_sums(known, _REMEMBERED_ERRORS))
    bounds = _trailing_sums(over.astype(float), WINDOW)[WINDOW - 1 :]
    return np.sqrt(variance + bounds / WINDOW * _EXCESS_SPREAD_C**2)


def _readings_before(series: Series) -> Floats:
    """(n + 1, 4): how many readings of each point precede each sample, and the next."""
    return np.cumsum(np.vstack([np.zeros(len(LABELS)), ~np.isnan(series.points_c)]), axis=0)


def _estimate(forecaster: Forecaster, parameters: Parameters, series: Series) -> Estimate:
    latest = _readings_before(series).astype(int) - WINDOW
    value, spread = np.full((2, *latest.shape), np.nan)
    for point in np.flatnonzero(latest[-1] >= 0).tolist():
        values, over = _readings(series, point)
        forecasts = forecaster(values, parameters)
        rows = latest[:, point] >= 0
        value[rows, point] = forecasts[latest[rows, point]]
        spread[rows, point] = _spreads(values, over, forecasts)[latest[rows, point]]
    return Estimate(value, spread)


def _smoothed(values: Floats, weight: float) -> Floats:
    """Exponentially weighted means. Weights below 1e-6 of the newest are left out."""
    length = min(len(values), int(np.log(1e-6) / np.log1p(-weight)) + 1)
    weights = (1 - weight) ** np.arange(length)
    totals = np.cumsum(weights)[np.minimum(np.arange(len(values)), length - 1)]
    return (np.convolve(values, weights)[: len(values)] / totals)[WINDOW - 1 :]


def _fit_smoothing(series: Series, seed: int) -> Parameters:
    """The one weight that would have forecast the latest readings best."""
    each = [_readings(series, point)[0][-_LATEST_SCORED:] for point in range(len(LABELS))]
    each = [values for values in each if len(values) >= 2 * WINDOW]

    def error(weight: float) -> float:
        return sum(np.abs(_smoothed(v, weight)[:-1] - v[WINDOW:]).sum() for v in each)

    weight = min(_SMOOTHING_WEIGHTS, key=error) if each else _USUAL_SMOOTHING_WEIGHT
    return {"weight": np.array(weight)}


def _needs(series: Series) -> str | None:
    most = int((~np.isnan(series.points_c)).sum(axis=0).max())
    if most >= WINDOW:
        return None
    return (
        f"A trend needs {WINDOW} samples of the material with the same point read; it has {most}."
    )


def _method(
    name: str,
    summary: str,
    forecaster: Forecaster,
    fit: Callable[[Series, int], Parameters] = lambda series, seed: {},
) -> Method[Series, Series]:
    return Method(name, summary, fit, lambda p, series: _estimate(forecaster, p, series), _needs)


def _folds(series: Series) -> list[Fold[Series]]:
    """Five consecutive stretches of the latest samples, each forecast one step ahead."""
    scorable = exact(series.points_c, series.over_range) & (_readings_before(series)[:-1] >= WINDOW)
    rows = np.flatnonzero(scorable.any(axis=1))[-_LATEST_SCORED:]
    if len(rows) < FOLDS:
        return []
    edges = [*(int(part[0]) for part in np.array_split(rows, FOLDS)), len(series.points_c)]
    return [
        Fold(
            Series(series.points_c[:start], series.over_range[:start]),
            Series(series.points_c[:end], series.over_range[:end], held_out_from=start),
        )
        for start, end in pairwise(edges)
    ]


def _errors(method: Method[Series, Series], parameters: Parameters, test: Series) -> Errors:
    estimate, start = method.predict(parameters, test), test.held_out_from
    held_out = Estimate(estimate.value[start:-1], estimate.spread[start:-1])
    forecastable = _readings_before(test)[start:-1] >= WINDOW
    readings = np.where(forecastable, test.points_c[start:], np.nan)
    return held_out_errors(held_out, readings, test.over_range[start:])


def _predict(fitted: Fitted, series: Series) -> list[Predicted]:
    estimate = MODEL.method(fitted.method).predict(fitted.parameters, series)
    value, spread = estimate.value[-1:], estimate.spread[-1:]
    known = ~np.isnan(value)
    unscored = fitted.interval_scale is None
    if unscored:
        spread = np.maximum(spread, _UNSCORED_SPREAD_C)
    read = ~np.isnan(series.points_c)
    lowest = np.min(series.points_c, axis=0, where=read, initial=np.inf)
    highest = np.max(series.points_c, axis=0, where=read, initial=-np.inf)
    bounded = np.array([_readings(series, i)[1][-WINDOW:].any() for i in range(len(LABELS))])
    outside = (value < lowest - _EXTRAPOLATION_C) | (value > highest + _EXTRAPOLATION_C)
    warning = joined(
        for_each_point(~known, _TOO_FEW),
        for_each_point(known & unscored, UNSCORED),
        for_each_point(known & bounded, _OVER_RANGE),
        for_each_point(outside & ~bounded, _BEYOND_READINGS),
        for_each_point(known & ~read[-WINDOW:].any(axis=0), _NOT_READ_LATELY),
    )
    return published(value, (fitted.interval_scale or Z90) * spread, warning, prefix="next_")


MODEL: Model[Series, Series] = Model(
    name="trend",
    metric="mae_c",
    methods=(
        _method("rolling_gm", "GM(1,1) on the last four readings", lambda v, _: rolling_gm11(v)),
        _method("gm11", "GM(1,1) on all readings", lambda v, _: growing_gm11(v)),
        _method("last_value", "The last reading", lambda v, _: v[WINDOW - 1 :]),
        _method(
            "exponential_smoothing",
            "A mean of the readings that favours the latest",
            lambda v, parameters: _smoothed(v, float(parameters["weight"])),
            _fit_smoothing,
        ),
    ),
    default_method="rolling_gm",
    paper_method="rolling_gm",
    fit=lambda method, series, seed: method.fit(series, seed),
    folds=_folds,
    errors=_errors,
    predict=_predict,
    n_samples=lambda series: len(series.points_c),
)
