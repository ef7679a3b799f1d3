"""90% intervals: the scatter between replicates, and doubt about how the fuels interact."""

from dataclasses import dataclass

import numpy as np

from app.arrays import Floats
from app.learning.intervals import Z90
from app.learning.method import Parameters
from app.thermal import gaussian_process
from app.thermal.averaged_runs import Series
from app.thermal.characteristics import BURNT_OUT, MAJOR_PEAK, UNITS, Burning
from app.thermal.curves import blurred, dtg, held_at_ends
from app.thermal.physics import linear_mix

QUANTITIES = ("tg_pct", "dtg_pct_min", *UNITS)
# These are positive, and their errors are proportional: intervals are set on the logarithm.
_PROPORTIONAL = ("peak_rate_pct_min", "combustion_index")


@dataclass(frozen=True)
class _Disturbance:
    """Standard deviations of the ways in which a curve may differ."""

    shift_c: float
    height: float
    mass_pct: float
    blur_c: float


# Two runs of one fuel. It counts for two replicates, so that a lucky pair gives no tight band.
_BETWEEN_RUNS = _Disturbance(shift_c=2.0, height=0.04, mass_pct=1.0, blur_c=5.0)
_WEIGHT_OF_DEFAULT = 2
# An unmeasured 50:50 blend. In the paper's Table 3 the peak moves by up to 55 °C and 30%.
_INTERACTION = _Disturbance(shift_c=22.0, height=0.25, mass_pct=2.5, blur_c=20.0)
# Even at a measured share, a method keeps this part of the doubt.
_LEFT_WHEN_MEASURED = 0.2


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
        half = np.hypot(self.fixed, scale * self.spread)
        if self.proportional:
            return self.lowest * np.exp(-half), self.highest * np.exp(half)
        return self.lowest - half, self.highest + half

    def scale_to_cover(self, measured: Floats) -> Floats:
        low, high, measured = (
            _logarithm(each) if self.proportional else each
            for each in (self.lowest, self.highest, measured)
        )
        outside = np.maximum(low - measured, measured - high).clip(min=0)
        return np.sqrt((outside**2 - self.fixed**2).clip(min=0)) / np.maximum(self.spread, 1e-9)


def _logarithm(values: Floats) -> Floats:
    return np.log(np.maximum(values, 1e-30))


def quantities_of(burning: Burning) -> dict[str, Floats]:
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
        "burnout_c": 1.5 * size.shift_c * each,
        "peak_c": size.shift_c * each,
        "peak_rate_pct_min": size.height * each,
        "combustion_index": 1.3 * size.height * each,
    }


def scatter_of(series: Series) -> Parameters:
    """For each quantity and pure fuel, the half-width that holds 90% of new runs."""
    from scipy.special import stdtrit

    rate = series.heating_rate_c_min
    pure = Burning.of(series.grid_c, series.pure, rate)
    default = _curve_deviations(pure, _BETWEEN_RUNS) | _value_deviations(pure, _BETWEEN_RUNS)
    scatter: dict[str, list[Floats]] = {quantity: [] for quantity in QUANTITIES}
    for fuel, (runs, mean) in enumerate(zip(series.pure_runs, series.pure, strict=True)):
        whole = np.array(
            [mean + held_at_ends(run - mean) for run in runs if np.isfinite(run).any()]
        )
        freedom = len(whole) - 1 + _WEIGHT_OF_DEFAULT
        factor = stdtrit(freedom + 2, 0.95) * np.sqrt(1 + 1 / len(whole))
        for quantity, values in quantities_of(Burning.of(series.grid_c, whole, rate)).items():
            values = _logarithm(values) if quantity in _PROPORTIONAL else values
            squares = np.nansum((values - values.mean(axis=0)) ** 2, axis=0)
            if squares.ndim:
                squares = blurred(squares, _BETWEEN_RUNS.blur_c)
            pooled = (squares + _WEIGHT_OF_DEFAULT * default[quantity][fuel] ** 2) / freedom
            scatter[quantity].append(factor * np.sqrt(pooled))
    return {f"scatter.{name}": np.array(each, np.float32) for name, each in scatter.items()}


def doubt(parameters: Parameters, shares: Floats) -> Floats:
    """(n,): 0 for a pure fuel, small near measured blends, about 1 for an unmeasured pair."""
    before, after = gaussian_process.unexplained(parameters["shares"], shares)
    return np.hypot(after, _LEFT_WHEN_MEASURED * before)


def curve_bands(
    parameters: Parameters, shares: Floats, burning: Burning, doubts: Floats
) -> dict[str, Band]:
    interaction = _curve_deviations(burning, _INTERACTION)
    excess = burning.tg_pct - linear_mix(parameters, shares)
    found = {}
    for quantity, value, effect in (
        ("tg_pct", burning.tg_pct, excess),
        ("dtg_pct_min", burning.dtg_pct_min, dtg(excess, burning.heating_rate_c_min)),
    ):
        # Where the fuels are known to interact strongly, the size of that is in doubt as well.
        size = np.hypot(interaction[quantity], blurred(np.abs(effect), 10.0) / 3)
        widths = _widths(shares @ parameters[f"scatter.{quantity}"], size, doubts[:, None])
        found[quantity] = Band(value, value, value, *widths, proportional=False)
    return found


def value_bands(
    parameters: Parameters, shares: Floats, burning: Burning, doubts: Floats
) -> dict[str, Band]:
    values = burning.values()
    interaction = _value_deviations(burning, _INTERACTION)
    ranges = _ambiguities(burning, values)
    return {
        quantity: Band(
            value,
            *ranges.get(quantity, (value, value)),
            *_widths(shares @ parameters[f"scatter.{quantity}"], interaction[quantity], doubts),
            proportional=quantity in _PROPORTIONAL,
        )
        for quantity, value in values.items()
    }


def _widths(scatter: Floats, interaction: Floats, doubts: Floats) -> tuple[Floats, Floats]:
    """A band's fixed half-width and its spread."""
    spread = doubts * interaction
    # Scores come from near the measured blends, and say nothing of shares far from them.
    untested = Z90 * spread * np.minimum(doubts, 1) ** 2
    return np.hypot(scatter, untested), spread


def _ambiguities(burning: Burning, values: dict[str, Floats]) -> dict[str, tuple[Floats, Floats]]:
    """The range of each reading that can jump: to a rival peak, or along a slow tail."""
    rivals = burning.peaks_above(0.85)
    peaks_c = [
        burning.grid_c[rivals.argmax(axis=1)],
        burning.grid_c[::-1][rivals[:, ::-1].argmax(1)],
    ]
    ignitions_c = [burning.ignition_c(MAJOR_PEAK * factor) for factor in (0.85, 1.15)]
    burnouts_c = [burning.burnout_c(BURNT_OUT + change) for change in (-0.004, 0.004)]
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
