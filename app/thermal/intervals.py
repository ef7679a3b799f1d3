"""90% intervals: from replicates, from how the fuels may interact, and from a change of rate."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from app.arrays import Bools, Floats
from app.learning.intervals import Z90
from app.learning.method import Parameters
from app.thermal import gaussian_process
from app.thermal.averaged_runs import AveragedRuns
from app.thermal.characteristics import (
    BURNT_OUT,
    EARLIEST_STAGE,
    LATEST_STAGE,
    UNITS,
    USUAL_END_C,
    Burning,
)
from app.thermal.curves import STEP_C, blurred, completed, dtg
from app.thermal.heating_rates import AtRate
from app.thermal.physics import linear_mix

QUANTITIES = ("tg_pct", "dtg_pct_min", *UNITS)
# These are positive, and their errors are proportional: intervals are set on the logarithm.
_PROPORTIONAL = ("peak_rate_pct_min", "combustion_index")


@dataclass(frozen=True)
class _Disturbance:
    """Standard deviations of the ways in which a curve may differ."""

    shift_c: float
    height: float | Floats
    mass_pct: float | Floats
    blur_c: float


# Two runs of one fuel. It counts for two replicates, so that a lucky pair gives no tight band.
_BETWEEN_RUNS = _Disturbance(shift_c=1.4, height=0.03, mass_pct=1.2, blur_c=5.0)
_WEIGHT_OF_DEFAULT, _CLOSE_C = 2, 2.0
# An unmeasured 50:50 blend. In the paper's Table 3 the peak moves by up to 55 °C and 30%.
_INTERACTION = _Disturbance(shift_c=22.0, height=0.25, mass_pct=4.0, blur_c=20.0)
# Even at a measured share, a method keeps this part of the uncertainty.
_LEFT_WHEN_MEASURED = 0.2
# Left-out blends show the scatter between runs too, so their errors rescale this part of it.
_SCATTER_TESTED = 0.98
# Near measured blends a single value is known better than every point of a curve.
_VALUES_LEARNED = 0.45
_SHOULDER_PER_C = 0.008
"""Beyond the measured rates, a DTG that grows by less than this, for each unit of the log of the
rate, may have a valley there: reactions of unlike energies draw apart."""
_PAST_THE_END_C = 50.0
_RESIDUALS = 1.3
"""An interval is at least this many times as wide as the fit's miss of the blends near it."""


@dataclass(frozen=True)
class PredictedBlends:
    """The curves of n blends at one rate, with what their intervals depend on."""

    at_rate: AtRate
    burning: Burning
    untested: Floats
    """(n,): see `untested_interaction`."""

    @property
    def shares(self) -> Floats:
        """Return the (n, k) shares of the blends."""
        return self.at_rate.shares

    @cached_property
    def unfinished(self) -> Bools:
        """(n,): whether the curve ends too soon, as it or its fuels' longer runs show."""
        burning, later_pct = self.burning, self.shares @ self.at_rate.version["later_loss_pct"]
        left_over_pct = (1 - BURNT_OUT) * (burning.dry_pct - burning.residue_pct)
        return burning.unfinished | (later_pct > left_over_pct)

    @cached_property
    def rate_deviations(self) -> Floats | None:
        """In °C, % and height, at each temperature. None if every run was made at the rate."""
        return None if self.at_rate.all_measured else self.at_rate.deviations()


@dataclass(frozen=True)
class Band:
    """A quantity with all that sets its interval. Widths may be on the logarithm."""

    value: Floats
    lowest: Floats
    highest: Floats
    """The readings that a slightly different curve would give, as when two peaks are level."""
    fixed: Floats
    """The half-width that no score can remove."""
    spread: Floats
    """The standard deviation that held-out errors rescale."""
    proportional: bool

    def interval(self, scale: float) -> tuple[Floats, Floats]:
        """Return the ends of the interval, at this multiple of the spread."""
        half = np.hypot(self.fixed, scale * self.spread)
        if self.proportional:
            return self.lowest * np.exp(-half), self.highest * np.exp(half)
        return self.lowest - half, self.highest + half

    def scale_to_cover(self, measured: Floats) -> Floats:
        """Return the least multiple of the spread at which the interval holds a measurement."""
        low, high, measured = (
            _logarithm(each) if self.proportional else each
            for each in (self.lowest, self.highest, measured)
        )
        outside = np.maximum(low - measured, measured - high).clip(min=0)
        return np.sqrt((outside**2 - self.fixed**2).clip(min=0)) / np.maximum(self.spread, 1e-9)


def _logarithm(values: Floats) -> Floats:
    return np.log(np.maximum(values, 1e-30))


def on_error_scale(quantity: str, values: Floats) -> Floats:
    """Return values on the scale on which their intervals are set."""
    return _logarithm(values) if quantity in _PROPORTIONAL else values


def quantities_of(burning: Burning) -> dict[str, Floats]:
    """Return the curves and the characteristic values, by name."""
    return {"tg_pct": burning.tg_pct, "dtg_pct_min": burning.dtg_pct_min, **burning.values()}


def _curve_deviations(burning: Burning, size: _Disturbance) -> dict[str, Floats]:
    """The standard deviation of each curve under a disturbance."""
    rates = np.abs(burning.dtg_pct_min)
    nearby = blurred(rates, size.blur_c)
    steepness = blurred(np.abs(np.gradient(rates, burning.grid_c, axis=1)), size.blur_c)
    lost = np.abs(burning.tg_pct[:, :1] - burning.tg_pct)
    progress = lost / np.maximum(lost.max(axis=1, keepdims=True), 1)
    return {
        "tg_pct": np.hypot(
            size.shift_c * nearby / burning.heating_rate_c_min,
            size.mass_pct * (0.4 + 0.6 * progress),
        ),
        "dtg_pct_min": np.hypot(
            size.height * nearby + 0.002 * size.mass_pct * burning.heating_rate_c_min,
            np.minimum(size.shift_c * steepness, nearby),
        ),
    }


def _value_deviations(burning: Burning, size: _Disturbance) -> dict[str, Floats]:
    each = np.ones(len(burning.tg_pct))
    return {
        "ignition_c": size.shift_c * each,
        "burnout_c": 2 * size.shift_c * each,
        "peak_c": size.shift_c * each,
        "peak_rate_pct_min": size.height * each,
        "combustion_index": 1.3 * size.height * each,
    }


def scatter_of(averaged: AveragedRuns) -> Parameters:
    """Return for each quantity and pure fuel the half-width that holds 90% of new runs."""
    from scipy.special import stdtrit

    rate = averaged.heating_rate_c_min
    pure = Burning.of(averaged.grid_c, averaged.pure, rate)
    default = _curve_deviations(pure, _BETWEEN_RUNS) | _value_deviations(pure, _BETWEEN_RUNS)
    scatter: dict[str, list[Floats]] = {quantity: [] for quantity in QUANTITIES}
    for fuel, (runs, mean) in enumerate(zip(averaged.pure_runs, averaged.pure, strict=True)):
        whole = completed(runs, mean)
        # A run that lies where those at other rates put it is as good as a close replicate.
        series = averaged.rate_series[fuel]
        inner = max(len(series.rates_c_min) - 2, 0)
        agreeing = inner * max(1 - (series.misfit_c / _CLOSE_C) ** 2, 0) if inner else 0
        freedom = len(whole) - 1 + agreeing + _WEIGHT_OF_DEFAULT
        factor = stdtrit(freedom + 2, 0.95) * np.sqrt(1 + 1 / len(whole))
        for quantity, values in quantities_of(Burning.of(averaged.grid_c, whole, rate)).items():
            values = on_error_scale(quantity, values)
            squares = np.nansum((values - values.mean(axis=0)) ** 2, axis=0)
            if squares.ndim:
                squares = blurred(squares, _BETWEEN_RUNS.blur_c)
            pooled = (squares + _WEIGHT_OF_DEFAULT * default[quantity][fuel] ** 2) / freedom
            scatter[quantity].append(factor * np.sqrt(pooled))
    return {f"scatter.{name}": np.array(each, np.float16) for name, each in scatter.items()}


def untested_interaction(parameters: Parameters, shares: Floats) -> Floats:
    """Return (n,): 0 for a pure fuel, small near measured blends, about 1 for a new pair."""
    before, after = gaussian_process.unexplained(parameters["shares"], shares)
    return np.hypot(after, _LEFT_WHEN_MEASURED * before)


def curve_bands(blends: PredictedBlends) -> dict[str, Band]:
    """Return the bands of the TG and DTG curves."""
    burning, parameters = blends.burning, blends.at_rate.parameters
    interaction = _curve_deviations(burning, _INTERACTION)
    excess = burning.tg_pct - linear_mix(parameters, blends.shares)
    found = {}
    for quantity, value, effect in (
        ("tg_pct", burning.tg_pct, excess),
        ("dtg_pct_min", burning.dtg_pct_min, dtg(excess, burning.heating_rate_c_min)),
    ):
        # Where the fuels are known to interact strongly, the size of that is uncertain as well.
        size = np.hypot(interaction[quantity], blurred(np.abs(effect), 10.0) / 3)
        fixed, spread = _widths(blends, quantity, size)
        lowest = highest = value
        if blends.rate_deviations is not None:
            std_c, std_pct, height = blends.rate_deviations
            # The other widths come on top of this, so one standard deviation is enough.
            lowest, highest = _envelope(value, std_c)
            change = _Disturbance(0, height, std_pct, _BETWEEN_RUNS.blur_c)
            fixed = np.hypot(fixed, Z90 * _curve_deviations(burning, change)[quantity])
        found[quantity] = Band(value, lowest, highest, fixed, spread, proportional=False)
    return found


def _envelope(curves: Floats, reach_c: Floats) -> tuple[Floats, Floats]:
    """The least and the most that (n, T) curves are within a reach of each temperature."""
    rows, last = np.arange(len(curves))[:, None], curves.shape[1] - 1
    lowest = highest = curves
    for part in np.linspace(-1, 1, 10):
        position = (np.arange(last + 1) + part * reach_c / STEP_C).clip(0, last)
        left = position.astype(int).clip(max=last - 1)
        there = curves[rows, left] + (position - left) * np.diff(curves, axis=1)[rows, left]
        lowest, highest = np.minimum(lowest, there), np.maximum(highest, there)
    return lowest, highest


def value_bands(blends: PredictedBlends) -> dict[str, Band]:
    """Return the bands of the characteristic values."""
    burning = blends.burning
    values = burning.values()
    interaction = _value_deviations(burning, _INTERACTION)
    ranges, of_rate = ambiguities(burning, values), _rate_deviations(blends, values)
    if (beyond := blends.at_rate.log_beyond).any():
        parted = ambiguities(burning.with_shoulders_apart(_SHOULDER_PER_C * beyond), values)
        ranges = {
            name: (np.minimum(low, parted[name][0]), np.maximum(high, parted[name][1]))
            for name, (low, high) in ranges.items()
        }
    ranges |= _with_unseen_tail(blends, values, ranges)
    found = {}
    for quantity, value in values.items():
        fixed, spread = _widths(blends, quantity, interaction[quantity])
        spread = spread * np.interp(blends.untested, (0.3, 1), (_VALUES_LEARNED, 1))
        fixed = np.hypot(fixed, Z90 * of_rate.get(quantity, 0))
        ends = ranges.get(quantity, (value, value))
        found[quantity] = Band(value, *ends, fixed, spread, quantity in _PROPORTIONAL)
    return found


def _with_unseen_tail(
    blends: PredictedBlends, values: dict[str, Floats], ranges: dict[str, tuple[Floats, Floats]]
) -> dict[str, tuple[Floats, Floats]]:
    """An unfinished curve may burn out as late as a programme ends, and lose all that is left."""
    burning, is_open = blends.burning, blends.unfinished & blends.burning.burns
    (early_c, late_c), (least, most) = ranges["burnout_c"], ranges["combustion_index"]
    end_c = max(USUAL_END_C, burning.grid_c[-1] + _PAST_THE_END_C)
    late_c = np.where(is_open, end_c, late_c)
    slowest = burning.index(values["peak_rate_pct_min"], ranges["ignition_c"][1], late_c)
    start_pct = burning.tg_pct[:, 0]
    fastest = most * start_pct / np.maximum(start_pct - burning.residue_pct, 1e-9)
    return {
        "burnout_c": (early_c, late_c),
        "combustion_index": (np.where(is_open, slowest, least), np.where(is_open, fastest, most)),
    }


def _rate_deviations(blends: PredictedBlends, values: dict[str, Floats]) -> dict[str, Floats]:
    """The standard deviations that a change of rate adds to the values."""
    if blends.rate_deviations is None:
        return {}
    burning, (std_c, std_pct, heights) = blends.burning, blends.rate_deviations

    def at(curves: Floats, quantity: str) -> Floats:
        columns = np.searchsorted(burning.grid_c[:-1], values[quantity])
        return curves[np.arange(len(curves)), columns]

    height = at(heights, "peak_c")
    ignition_c = np.maximum(at(std_c, "ignition_c"), at(std_c, "peak_c"))
    burnout_c = np.hypot(at(std_c, "burnout_c"), 6 * at(std_pct, "burnout_c"))
    # S goes with the height, and against the squares of ignition and, through the mean, of burnout.
    parts = [height, 2 * ignition_c / values["ignition_c"], 2 * burnout_c / values["burnout_c"]]
    return {
        "ignition_c": ignition_c,
        "burnout_c": burnout_c,
        "peak_c": at(std_c, "peak_c"),
        "peak_rate_pct_min": height,
        "combustion_index": np.linalg.norm(parts, axis=0),
    }


def _widths(blends: PredictedBlends, quantity: str, interaction: Floats) -> tuple[Floats, Floats]:
    """A band's fixed half-width and its spread."""
    parameters = blends.at_rate.parameters
    scatter = blends.shares @ parameters[f"scatter.{quantity}"]
    each = (-1, *[1] * (scatter.ndim - 1))
    untested = blends.untested.reshape(each)
    spread = untested * interaction
    # Scores come from near the measured blends, and say nothing of shares far from them.
    far = Z90 * spread * np.minimum(untested, 1) ** 2
    tested = _SCATTER_TESTED * blends.at_rate.reliance.sum(axis=1).reshape(each)
    fixed = np.hypot(scatter * np.sqrt(1 - tested), far)
    fixed = np.maximum(
        fixed, _RESIDUALS * blends.at_rate.reliance @ parameters[f"residual.{quantity}"]
    )
    return fixed, np.hypot(spread, scatter * np.sqrt(tested) / Z90)


def ambiguities(burning: Burning, values: dict[str, Floats]) -> dict[str, tuple[Floats, Floats]]:
    """Return the range of each reading that can jump: to a rival peak, or along a slow tail."""
    rivals = burning.peaks_above(0.85)
    peaks_c = [
        burning.grid_c[rivals.argmax(axis=1)],
        burning.grid_c[::-1][rivals[:, ::-1].argmax(1)],
    ]
    ignitions_c = [burning.ignition_c(counts) for counts in (EARLIEST_STAGE, LATEST_STAGE)]
    burnouts_c = [burning.burnout_c(BURNT_OUT + change) for change in (-0.002, 0.002)]
    indices = [
        burning.index(values["peak_rate_pct_min"], ignition_c, burnout_c)
        for ignition_c, burnout_c in zip(ignitions_c, burnouts_c, strict=True)
    ]
    readings = {
        "peak_c": peaks_c,
        "ignition_c": ignitions_c,
        "burnout_c": burnouts_c,
        "combustion_index": indices,
    }
    return {
        name: (np.min([values[name], *others], axis=0), np.max([values[name], *others], axis=0))
        for name, others in readings.items()
    }
