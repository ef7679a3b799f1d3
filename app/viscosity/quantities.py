"""Curves as the plant reads them: Pa·s with a band, T25 and T2.5, and the reasons for caution."""

from dataclasses import replace

import numpy as np

from app.arrays import Bools, Floats
from app.learning.intervals import Z90
from app.learning.method import Estimate, Parameters, Predicted
from app.notice_arrays import Warnings, filled, flagged, joined, where
from app.notices import Message, Notices, Severity
from app.viscosity import coverage, physics
from app.viscosity.data import ViscosityQuery
from app.viscosity.measured_runs import look_up
from app.viscosity.melt import MAIN_OXIDES, too_doubtful
from app.viscosity.paper import direct

LEVELS_PA_S = {"t25_c": 25.0, "t2_5_c": 2.5}
_NOTES = {
    "t25_c": "The cold end of the tapping window: 25 Pa·s (250 poise).",
    "t2_5_c": "The hot end of the tapping window: 2.5 Pa·s.",
}
_NOT_LIQUID = Message(
    "below_fluid_temperature",
    "Below the predicted fluid temperature the slag is probably not all liquid, "
    "and may be much stiffer.",
    Severity.EXTRAPOLATION,
)
_CRYSTALLISED = Message(
    "below_critical_temperature",
    "This is below the critical temperature at which the slag was seen to crystallise, "
    "so it will be much stiffer.",
    Severity.EXTRAPOLATION,
)
_UNMODELLED = Message(
    "much_unmodelled",
    "Chlorine and other parts that the model ignores make up much of this ash.",
    Severity.EXTRAPOLATION,
)
_NO_CROSSING = Message("no_crossing", "The liquid slag is {state} even at {temperature_c:.0f} °C.")
_LACKS_OXIDES = Message(
    "lacks_oxides",
    "Viscosity needs {oxides}: the analysis lacks it, and leaves room for much of it. "
    "Measure it, or enter 0 if there is none.",
)
_MOST_UNMODELLED_PCT = 5.0
_CRYSTAL_DECADES_PER_C, _MOST_CRYSTAL_DECADES = 0.1, 4.0
# Far beyond any slag, and still a finite number in Pa·s.
_LOG_LIMIT = 100.0


def publish(
    parameters: Parameters, query: ViscosityQuery, curves: Estimate, remark: Notices
) -> list[Predicted]:
    """From (n, knots) curves with calibrated spreads, and a sentence that applies to all."""
    edges = (curves.value, *physics.band(curves.value, Z90 * curves.spread))
    critical_c = np.full((len(query), 3), np.nan)
    rows, entries = look_up(parameters, query)
    critical_c[rows] = parameters["runs.critical_c"][entries].astype(float).round(1)
    general = joined(
        coverage.composition_warnings(parameters, query.ashes),
        where(query.ashes.unmodelled_pct > _MOST_UNMODELLED_PCT, _UNMODELLED()),
        direct.fallback_warnings(parameters, query.ashes),
        remark,
    )
    refusals = _refusals(query)

    def predicted(quantity: str, unit: str, numbers: Floats, at_c: Floats) -> Predicted:
        warning = joined(
            where(at_c < critical_c[:, :1], _CRYSTALLISED()),
            where(at_c < query.fluid_c[:, None], _NOT_LIQUID()),
            coverage.temperature_warnings(parameters, at_c),
            general[:, None],
        )
        refused = flagged(refusals)
        numbers[:, refused], warning[refused] = np.nan, refusals[refused, None]
        if numbers.ndim == 2:
            return Predicted(quantity, unit, numbers[0], numbers[1], numbers[2], warning[:, 0])
        value, low, high = numbers
        return Predicted(quantity, unit, value, low, high, warning, query.temperature_c)

    logs = np.array([physics.read_off(edge, query.temperature_c) for edge in edges])
    # Crystals stiffen a slag by decades within tens of degrees, and no curve here tells how much.
    below_c = np.nan_to_num(critical_c[:, :1] - query.grid_c())
    logs[2] += np.clip(below_c * _CRYSTAL_DECADES_PER_C, 0, _MOST_CRYSTAL_DECADES)
    pa_s = 10 ** np.clip(logs, -_LOG_LIMIT, _LOG_LIMIT)
    results = [predicted("viscosity_pa_s", "Pa·s", pa_s, query.grid_c())]
    for quantity, level_pa_s in LEVELS_PA_S.items():
        level = float(np.log10(level_pa_s))
        crossings_c = np.array([physics.crossing_c(edge, level) for edge in edges])
        crossings_c[2] = np.fmax(crossings_c[2], critical_c[:, 0])
        result = predicted(quantity, "°C", crossings_c, crossings_c[0][:, None])
        _blank(result, curves.value[:, 0] < level, f"thinner than {level_pa_s:g} Pa·s", 0)
        _blank(result, curves.value[:, -1] > level, f"stiffer than {level_pa_s:g} Pa·s", -1)
        results.append(replace(result, note=np.full(len(query), _NOTES[quantity], object)))
    value, low, high = critical_c.T
    return [
        *results,
        Predicted("critical_c", "°C", value, low, high, filled(len(query))),
    ]


def _blank(result: Predicted, never: Bools, state: str, knot: int) -> None:
    rows = never & ~np.isnan(result.value)
    result.value[rows] = result.low[rows] = result.high[rows] = np.nan
    result.warning[rows] = Notices(_NO_CROSSING(state=state, temperature_c=physics.KNOTS_C[knot]))


def _refusals(query: ViscosityQuery) -> Warnings:
    missing = too_doubtful(query.ashes)
    refusals = filled(len(query))
    for row in np.flatnonzero(missing.any(axis=1)):
        oxides = " and ".join(np.array(MAIN_OXIDES)[missing[row]])
        refusals[row] = Notices(_LACKS_OXIDES(oxides=oxides))
    return refusals
