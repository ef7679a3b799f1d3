"""A material's TG curve at any heating rate, from its curves at the measured ones.

At each conversion 1/T is nearly linear in the log of the rate. That line is bent to pass through
the measured curves, and how far they stray from it sets the uncertainty.
"""

from dataclasses import dataclass, field
from functools import cached_property
from itertools import combinations

import numpy as np

from app.arrays import Floats
from app.kinetics.arrhenius import KELVIN, LEAST_RATES, R_KJ_MOL_K
from app.learning.intervals import Z90

ASSUMED_KJ_MOL = 130.0
"""For a material with one rate. Fuels, chars and minerals mostly lie between 80 and 250."""
_ASSUMED_ERROR, _ASSUMED_STRAY_C = 0.5, 4.0
_FINER = 4
_IDLE = 0.02
"""The weight of temperature in the progress of a run, which aligns stretches that lose nothing."""
_STEEPNESS = 1.08
"""Steep loss counts a little more, so that peaks meet though the yields of stages differ."""
_BLURS_C, _BLUR_PER_MISFIT = (5.5, 30.0), 3.0
_MISFITS_C = (2.0, 5.0)
# How far a run usually strays, per root of the log of the rate. It counts for one measured rate.
_USUAL_STRAY_C, _USUAL_STRAY_PCT = 2.0, 0.3
_SELF_HEATING_STRAY_C, _SELF_HEATING_STRAY_PCT = 24.0, 3.0
_USUAL_STRAY_HEIGHT, _ASSUMED_STRAY_HEIGHT, _SELF_HEATING_STRAY_HEIGHT = 0.04, 0.12, 0.3
SELF_HEATING_C = 10.0
"""An overshoot of the sensor that counts in full. A smaller one counts in proportion."""
_IN_LINE_C, _IN_LINE_PCT = 3.0, 2.5
"""How far careful runs of one material stray, in their main loss and in their residue."""
_MOST_ODD_RATES = 3
_LEAST_STRETCH = 0.2
_MOST_SQUEEZED = 0.3
_STEEPEST_PER_K = R_KJ_MOL_K / 45
"""The slope of a reaction of about 35 kJ/mol, which is as low as a fuel's energy gets."""
_PINNED_C = 40.0
_IDLE_LOSS = 0.03
"""Of the fastest loss. Where less is lost, the delay between runs is mostly noise."""
_SLOPES_BLUR_C = (7.0, 40.0)
"""Over how many degrees the slope is averaged, if the runs lie on a line and if they may not."""
_UNCHECKED_STRAY_C, _UNCHECKED_PART = 4.0, 0.5
"""Two rates cannot show how they stray. Part of what one energy does not explain counts as that."""


@dataclass(frozen=True)
class Moved:
    """A curve at one rate. All are (T,).

    The deviations are zero at a measured rate, unless its run may be of another delivery.
    """

    tg_pct: Floats
    std_c: Floats
    """Of where the curve lies along the temperature axis."""
    std_pct: Floats
    """Of its mass, as the yield of a stage changes with the rate."""
    std_height: float
    """Of the log of its peak's height."""
    slope_per_k: Floats
    """−d(1/T) / d ln β, which is about R / E."""


@dataclass(frozen=True)
class RateSeries:
    """One material's mean curves at m heating rates, on an even grid of T temperatures."""

    grid_c: Floats
    rates_c_min: Floats
    """(m,), rising."""
    tg_pct: Floats
    """(m, T)"""
    dried: int
    """The index in the grid from which conversion counts."""
    overshoot_c: float = 0.0
    """The most that a specimen's own heat took its sensor above the programme."""
    runs_away: bool = False
    """Whether a curve falls almost vertically, in a gas in which it may burn."""
    several_samples: bool = False
    """Whether the rates were run on separate samples, which may not be alike."""
    _found: dict[float, Moved] = field(default_factory=dict, init=False, repr=False)

    def at(self, rate_c_min: float) -> Moved:
        """Return the curve at a heating rate."""
        if rate_c_min not in self._found:
            self._found[rate_c_min] = self._at(rate_c_min)
        return self._found[rate_c_min]

    def _at(self, rate_c_min: float) -> Moved:
        logs = np.log(self.rates_c_min / rate_c_min)
        if len(logs) == 1:
            return self._assumed(-logs[0])
        fine_c, start = self._fine_c, _FINER * self.dried
        inverse_k, masses = self._aligned
        beyond = float(np.clip(0, *logs[[0, -1]]))  # The log of the nearest end over the rate.
        line, between = _weights(logs, 0.0), _weights(logs, beyond)
        # The shape comes from the nearest rates, as the mean root of their loss per degree.
        # Where the runs disagree, that would add up to far too few degrees, so take plain means.
        own_steps = (-np.diff(inverse_k, axis=1)).clip(min=1e-18)
        plain = np.interp(self.misfit_c, _MISFITS_C, (0, 1))
        steps = plain * (between @ own_steps) + (1 - plain) * (between @ own_steps**-0.5) ** -2
        shape_k = inverse_k[0, 0] - np.r_[0, steps.cumsum()]
        shape_c, mass = 1 / shape_k - KELVIN, between @ masses
        loss = np.abs(np.gradient(np.interp(fine_c, shape_c, mass))) + 1e-6
        # The worse the runs agree, the more the shift is that of the main peak alone.
        power = 1 + min(self.misfit_c / 5, 2)

        def smooth(values: Floats, width_c: float, power: float = power) -> Floats:
            even = _local_mean(
                np.interp(fine_c, shape_c, values), loss**power, width_c / _step(fine_c)
            )
            return np.interp(shape_c, fine_c, even)

        stray_c, stray_pct = self._strays
        blur_c = float(np.clip(_BLUR_PER_MISFIT * self.misfit_c, *_BLURS_C))
        moved_k = shape_k + smooth(between @ inverse_k - shape_k, blur_c)
        slopes, unsteady = self._steady_slopes(shape_c, loss)
        further_c = 1 / (moved_k + beyond * slopes) - 1 / moved_k
        pinned = (shape_c - shape_c[0]) / np.maximum(_PINNED_C, 2 * np.abs(further_c))
        moved_c = 1 / moved_k - KELVIN + further_c * pinned.clip(max=1)
        moved_c = _not_squeezed(moved_c, shape_c).clip(min=fine_c[start])

        def on_grid(drying: Floats, values: Floats) -> Floats:
            return np.interp(self.grid_c, np.r_[fine_c[:start], moved_c], np.r_[drying, values])

        def deviation(stray: Floats, usual: float, least: Floats) -> Floats:
            seen = max(len(logs) - 2, 1)
            variance = (seen * smooth(stray**2, 15.0, power=0.5) + usual**2) / (seen + 1)
            std = np.sqrt(variance * _variogram(logs, line, 0.0))
            # A geometric mean, as runs lie hundreds of degrees apart where nothing is lost.
            least = np.expm1(smooth(np.log1p(least), 15.0))
            return np.interp(self.grid_c, moved_c, std.clip(min=least))

        usual_c = _USUAL_STRAY_C if len(logs) >= LEAST_RATES else _UNCHECKED_STRAY_C
        usual_c = max(usual_c, self.self_heating * _SELF_HEATING_STRAY_C)
        usual_pct = max(_USUAL_STRAY_PCT, self.self_heating * _SELF_HEATING_STRAY_PCT)
        odd_c, odd_pct = self._other_delivery(line) / Z90 if self.unconfirmed else 0 * inverse_k[:2]
        unsteady_c = np.abs(beyond) * unsteady / moved_k**2
        tg_pct = on_grid(between @ self._fine_pct[:, :start], mass)
        return Moved(
            tg_pct,
            deviation(stray_c, usual_c, np.maximum(odd_c, unsteady_c)),
            deviation(stray_pct, usual_pct, odd_pct),
            self._std_height(tg_pct, logs),
            np.interp(self.grid_c, moved_c, slopes),
        )

    def _log_height(self, tg_pct: Floats) -> Floats:
        """Of the fastest loss per degree after drying."""
        return np.log(-np.gradient(tg_pct, axis=-1)[..., self.dried :].min(axis=-1).clip(max=-1e-9))

    def _std_height(self, tg_pct: Floats, logs: Floats) -> float:
        """From how the measured heights scatter, and how far the moved one is from their trend."""
        heights, line = self._log_height(self.tg_pct), _weights(logs, 0.0)
        if len(logs) < LEAST_RATES:
            strays = [_UNCHECKED_PART * np.ptp(heights) / np.sqrt(np.ptp(logs))]
        else:
            strays = list(_off_neighbours(logs, heights))
        usual = max(_USUAL_STRAY_HEIGHT, self.self_heating * _SELF_HEATING_STRAY_HEIGHT)
        variance = np.mean(np.square([*strays, usual])) * _variogram(logs, line, 0.0)
        return float(np.sqrt(variance + (self._log_height(tg_pct) - line @ heights) ** 2 / 2))

    def _steady_slopes(self, shape_c: Floats, loss: Floats) -> tuple[Floats, Floats]:
        """The slope from the slowest rate to the fastest, as far as it can go on beyond them.

        A slope that falls across a peak squeezes it more with every step of the rate. So what
        noise, or a changed yield, does to the delay between the runs must be averaged out. The
        second curve is the mean size of what is averaged out, which may have been real.
        """
        inverse_k, fine_c = self._aligned[0], self._fine_c
        own = (inverse_k[0] - inverse_k[-1]) / np.ptp(np.log(self.rates_c_min))
        own = np.interp(fine_c, shape_c, own.clip(0, _STEEPEST_PER_K))
        weights = (loss / loss.max()) ** 2
        usual = np.average(own, weights=weights)
        width = _SLOPES_BLUR_C[not self.in_line] / _step(fine_c)
        steady = usual + _local_mean(own - usual, weights, width, _IDLE_LOSS**2)
        rest = _local_mean(np.abs(own - steady), weights, width, _IDLE_LOSS**2)
        return np.interp(shape_c, fine_c, steady), np.interp(shape_c, fine_c, rest)

    def _assumed(self, log_ratio: float) -> Moved:
        slope = kas_slope_per_k(self.grid_c)
        (tg_pct,) = shifted(self.grid_c, self.tg_pct, slope[None], log_ratio)
        std_c = _ASSUMED_ERROR * abs(log_ratio) * slope * (self.grid_c + KELVIN) ** 2
        stray_c = max(_ASSUMED_STRAY_C, self.self_heating * _SELF_HEATING_STRAY_C)
        std_c = np.hypot(std_c, stray_c * np.sqrt(abs(log_ratio)))
        height = max(_ASSUMED_STRAY_HEIGHT, self.self_heating * _SELF_HEATING_STRAY_HEIGHT)
        height *= np.sqrt(abs(log_ratio))
        return Moved(tg_pct, std_c, np.full(len(slope), abs(log_ratio)), height, slope)

    @cached_property
    def misfit_c(self) -> float:
        """How far the inner rates stray from the line, on average. It needs three rates."""
        if len(self.rates_c_min) < LEAST_RATES:
            return 0.0
        loss = np.abs(np.gradient(self._aligned[1].mean(axis=0))) + 1e-12
        return float(np.average(self._strays[0], weights=loss))

    @cached_property
    def in_line(self) -> bool:
        """Whether three or more rates lie on one Arrhenius line, as careful runs do."""
        if len(self.rates_c_min) < LEAST_RATES:
            return False
        return self._in_main_loss(self._strays[0]) < _IN_LINE_C and not self.delayed_too_little

    @cached_property
    def unconfirmed(self) -> bool:
        """Whether the runs are of separate samples, and do not show that those are alike.

        Any two rates lie on a line, so a sample that burns later passes for a lower energy.
        """
        if not self.several_samples or len(self.rates_c_min) < 2:
            return False
        return not (self.in_line and self._strays[1][-1] < _IN_LINE_PCT)

    @property
    def shows_self_heating(self) -> bool:
        """Whether a single run has a sign of self-heating that the other rates do not refute."""
        has_sign = self.runs_away or self.overshoot_c > 0
        return self.overshoot_c >= SELF_HEATING_C or (has_sign and not self.in_line)

    @cached_property
    def self_heating(self) -> float:
        """How much is allowed for self-heating, from 0 to 1."""
        if self.delayed_too_little or (self.shows_self_heating and self.runs_away):
            return 1.0
        return min(self.overshoot_c / SELF_HEATING_C, 1.0) * self.shows_self_heating

    @cached_property
    def delayed_too_little(self) -> bool:
        """Whether faster heating delays the main loss far less than it should.

        A specimen that is hotter than its sensor reacts at a lower recorded temperature, and the
        more so the faster it is heated. The apparent energy then climbs with the rate.
        """
        if len(self.rates_c_min) < 2:
            return False
        inverse_k, masses = self._aligned
        loss = np.abs(np.diff(masses.mean(axis=0)))
        steep = loss * (loss / np.diff(1 / inverse_k.mean(axis=0)).clip(min=1e-9)).clip(max=5) ** 2
        main = np.average(inverse_k[:, 1:], axis=1, weights=steep + 1e-30)
        logs = np.log(self.rates_c_min)
        slopes = -np.diff(main) / np.diff(logs)
        delay_c = np.diff(logs) / main[1:] ** 2  # For each unit of slope.
        # Each step up in rate should delay as the slower steps did, or as any real energy would.
        slower = (main[0] - main[1:-1]) / (logs[1:-1] - logs[0])
        expected = np.r_[0, 0.5 * slower].clip(min=R_KJ_MOL_K / 350)
        return bool(((expected - slopes) * delay_c > 1.0).any())

    def _in_main_loss(self, values: Floats) -> float:
        """The median over the mass that is lost. Where little is, temperatures stray freely."""
        loss = np.abs(np.gradient(self._aligned[1].mean(axis=0))) + 1e-12
        return float(np.quantile(values, 0.5, weights=loss, method="inverted_cdf"))

    def _other_delivery(self, line: Floats) -> Floats:
        """(2, n), in °C and %: how far another delivery may lie from this mean of the rates."""
        inverse_k, masses = self._aligned
        logs, c_per_k = np.log(self.rates_c_min), 1 / inverse_k.mean(axis=0) ** 2
        if len(logs) < LEAST_RATES:
            shift_k = kas_slope_per_k(1 / inverse_k[0] - KELVIN) * np.ptp(logs)
            gap_k = np.abs(inverse_k[0] - shift_k - inverse_k[1]) + _ASSUMED_ERROR * shift_k
            return np.abs([gap_k * c_per_k, masses[1] - masses[0]]) * np.abs(1 - line).max()
        # Each choice of rates is tried as the other delivery: a parallel line goes through them.
        misfits_c, gaps = [], []
        for count in range(1, min(len(logs) // 2, _MOST_ODD_RATES) + 1):
            for rates in combinations(logs, count):
                is_odd = np.isin(logs, rates)
                design = np.c_[np.ones(len(logs)), logs, is_odd]
                solve = np.linalg.pinv(design)
                left_k = (inverse_k - design @ solve @ inverse_k).std(axis=0)
                misfits_c.append(self._in_main_loss(left_k * c_per_k))
                lever = max(abs(1 - line @ is_odd), abs(line @ is_odd))
                gaps.append(lever * np.abs([solve[2] @ inverse_k * c_per_k, solve[2] @ masses]))
        return np.array(gaps)[np.array(misfits_c) < 2 * min(misfits_c) + 0.5].max(axis=0)

    @cached_property
    def _fine_c(self) -> Floats:
        return np.linspace(self.grid_c[0], self.grid_c[-1], _FINER * (len(self.grid_c) - 1) + 1)

    @cached_property
    def _fine_pct(self) -> Floats:
        """Straight lines between grid points would blunt a sharp peak."""
        return halved(halved(self.tg_pct))

    @cached_property
    def _aligned(self) -> tuple[Floats, Floats]:
        """(m, n) each: 1/T and the mass, at the same progress of every run. A gain is progress."""
        start = _FINER * self.dried
        inverse_k, masses = 1 / (self._fine_c[start:] + KELVIN), self._fine_pct[:, start:]
        steps = np.abs(np.diff(masses, axis=1)) ** _STEEPNESS + 1e-12
        steps = steps / steps.sum(axis=1, keepdims=True) + _IDLE / steps.shape[1]
        progress = np.pad(steps.cumsum(axis=1), [(0, 0), (1, 0)])
        levels = np.unique(progress.round(9))
        return (
            np.array([np.interp(levels, own, inverse_k) for own in progress]),
            np.array([np.interp(levels, *own) for own in zip(progress, masses, strict=True)]),
        )

    @cached_property
    def _strays(self) -> tuple[Floats, Floats]:
        """In °C and %: how far the inner rates lie from where their neighbours put them."""
        inverse_k, masses = self._aligned
        logs = np.log(self.rates_c_min)
        if len(logs) == 2:
            delay_k = inverse_k[0] - inverse_k[1]
            off_c = (delay_k - self._in_main_loss(delay_k)) / inverse_k.prod(axis=0)
            off = np.abs([off_c, masses[0] - masses[1]]) * _UNCHECKED_PART / np.sqrt(np.ptp(logs))
            return off[0], off[1]
        off_c = _off_neighbours(logs, inverse_k) / inverse_k[1:-1] ** 2
        stray_c, stray_pct = np.sqrt(np.square([off_c, _off_neighbours(logs, masses)]).mean(axis=1))
        return stray_c, stray_pct


def kas_slope_per_k(temperature_c: Floats, kj_mol: float | Floats = ASSUMED_KJ_MOL) -> Floats:
    """Return −d(1/T) / d ln β of a reaction with this energy, by the KAS equation."""
    return R_KJ_MOL_K / (kj_mol + 2 * R_KJ_MOL_K * (temperature_c + KELVIN))


def _weights(logs: Floats, asked: float) -> Floats:
    """Join the nearest two rates; beyond the ends, go on at the slope from first to last."""
    inside = float(np.clip(asked, logs[0], logs[-1]))
    weights = np.array([np.interp(inside, logs, row) for row in np.eye(len(logs))])
    weights[[0, -1]] += np.array([-1, 1]) * (asked - inside) / np.ptp(logs)
    return weights


def _off_neighbours(logs: Floats, values: Floats) -> Floats:
    """How far each inner rate's values lie from its neighbours' line, per root of the log."""
    found = []
    for n in range(1, len(logs) - 1):
        sides = [n - 1, n + 1]
        share = _weights(logs[sides], logs[n])
        off = values[n] - share @ values[sides]
        found.append(off / np.sqrt(_variogram(logs[sides], share, logs[n])))
    return np.array(found)


def _not_squeezed(moved_c: Floats, from_c: Floats) -> Floats:
    """Keep moved temperatures apart: a stretch that shrank to nothing would be a false peak."""
    spare_c = moved_c - _MOST_SQUEEZED * from_c
    rising_c = np.maximum.accumulate(spare_c) + np.minimum.accumulate(spare_c[::-1])[::-1]
    return rising_c / 2 + _MOST_SQUEEZED * from_c


def _variogram(logs: Floats, weights: Floats, asked: float) -> float:
    """The variance of such an estimate, if a curve strays from the line as a random walk."""
    apart = np.abs(logs[:, None] - logs)
    return max(float(weights @ np.abs(logs - asked) - weights @ apart @ weights / 2), 0.0)


def _step(grid_c: Floats) -> float:
    return float(grid_c[1] - grid_c[0])


def _local_mean(values: Floats, weights: Floats, width: float, of_zero: float = 0.0) -> Floats:
    """Return a weighted Gaussian average, `width` points wide, with a weight for zero as well."""
    from scipy.ndimage import gaussian_filter1d

    total, weight = (gaussian_filter1d(each, width) for each in (values * weights, weights))
    return total / (weight + of_zero)


def halved(curves: Floats) -> Floats:
    """Return curves with cubic midpoints added along the last axis."""
    wide = np.pad(curves, [(0, 0)] * (curves.ndim - 1) + [(1, 1)], "reflect", reflect_type="odd")
    fine = np.repeat(curves, 2, axis=-1)[..., :-1]
    inner, outer = wide[..., 1:-2] + wide[..., 2:-1], wide[..., :-3] + wide[..., 3:]
    fine[..., 1::2] = (9 * inner - outer) / 16
    return fine


def shifted(grid_c: Floats, curves: Floats, slopes_per_k: Floats, log_ratio: float) -> Floats:
    """Move (n, T) curves along the temperature axis to a rate exp(`log_ratio`) times theirs."""
    if not log_ratio:
        return curves
    delay_c = (
        1 / (1 / (grid_c + KELVIN) - slopes_per_k * log_ratio).clip(min=2e-4) - KELVIN - grid_c
    )
    delay_c *= ((grid_c - grid_c[0]) / _PINNED_C).clip(max=1)  # Every run starts whole.
    spacing_c = np.diff(grid_c + delay_c, axis=1).clip(min=_LEAST_STRETCH * _step(grid_c))
    moved_c = grid_c[0] + np.pad(spacing_c.cumsum(axis=1), [(0, 0), (1, 0)])
    moved_c = np.broadcast_to(moved_c, curves.shape)
    fine = zip(halved(halved(moved_c)), halved(halved(curves)), strict=True)
    return np.array([np.interp(grid_c, along_c, curve) for along_c, curve in fine])
