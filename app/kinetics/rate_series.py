"""A material's TG curve at any heating rate, from its curves at the measured ones.

At each conversion 1/T is nearly linear in the log of the rate. That line is bent to pass through
the measured curves, and how far they stray from it sets the uncertainty.
"""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from app.arrays import Floats
from app.kinetics.arrhenius import KELVIN, LEAST_RATES, R_KJ_MOL_K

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
SELF_HEATING_C = 10.0
"""An overshoot of the sensor that counts in full. A smaller one counts in proportion."""
_IN_LINE_C, _IN_LINE_PCT = 3.0, 2.5
"""How far careful runs of one material stray, in their main loss and in their residue."""
_ODD_RUN_DEVIATIONS = 1.8
_LEAST_STRETCH = 0.2
_MOST_SQUEEZED = 0.3
_STEEPEST_PER_K = R_KJ_MOL_K / 45
"""The slope of a reaction of about 35 kJ/mol, which is as low as a fuel's energy gets."""
_PINNED_C = 40.0


@dataclass(frozen=True)
class Moved:
    """A curve at one rate. All are (T,); the deviations are zero at a measured rate."""

    tg_pct: Floats
    std_c: Floats
    """Of where the curve lies along the temperature axis."""
    std_pct: Floats
    """Of its mass, as the yield of a stage changes with the rate."""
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
        # Where the yield of a stage differs, equal progress is no longer the same reaction, and
        # the delay between the runs is none that could go on beyond them.
        slopes = ((inverse_k[0] - inverse_k[-1]) / np.ptp(logs)).clip(0, _STEEPEST_PER_K)
        shift_k = between @ inverse_k + beyond * slopes - shape_k
        moved_c = 1 / (shape_k + smooth(shift_k, blur_c)) - KELVIN
        moved_c = _not_squeezed(moved_c, shape_c).clip(min=fine_c[start])

        def on_grid(drying: Floats, values: Floats) -> Floats:
            return np.interp(self.grid_c, np.r_[fine_c[:start], moved_c], np.r_[drying, values])

        def deviation(stray: Floats, usual: float) -> Floats:
            seen = len(logs) - 2
            variance = (seen * smooth(stray**2, 15.0, power=0.5) + usual**2) / (seen + 1)
            return np.interp(self.grid_c, moved_c, np.sqrt(variance * _variogram(logs, line, 0.0)))

        usual_c = max(_USUAL_STRAY_C, self.self_heating * _SELF_HEATING_STRAY_C)
        usual_pct = max(_USUAL_STRAY_PCT, self.self_heating * _SELF_HEATING_STRAY_PCT)
        # If one sample is another delivery, its own curve is this far from the prediction.
        odd_c, odd_pct = (
            (self._gaps * np.abs(1 - line)).max(axis=1) / _ODD_RUN_DEVIATIONS
            if self.unconfirmed and logs.all()
            else (0.0, 0.0)
        )
        return Moved(
            on_grid(between @ self._fine_pct[:, :start], mass),
            deviation(stray_c, usual_c).clip(min=odd_c),
            deviation(stray_pct, usual_pct).clip(min=odd_pct),
            on_grid(np.zeros(start), smooth(slopes, 2 * blur_c)),
        )

    def _assumed(self, log_ratio: float) -> Moved:
        slope = kas_slope_per_k(self.grid_c)
        (tg_pct,) = shifted(self.grid_c, self.tg_pct, slope[None], log_ratio)
        std_c = _ASSUMED_ERROR * abs(log_ratio) * slope * (self.grid_c + KELVIN) ** 2
        stray_c = max(_ASSUMED_STRAY_C, self.self_heating * _SELF_HEATING_STRAY_C)
        std_c = np.hypot(std_c, stray_c * np.sqrt(abs(log_ratio)))
        return Moved(tg_pct, std_c, np.full(len(slope), abs(log_ratio)), slope)

    @cached_property
    def misfit_c(self) -> float:
        """How far the inner rates stray from the line, on average. It needs three rates."""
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

    @cached_property
    def _gaps(self) -> Floats:
        """(2, m), in °C and %: how far each rate may lie from where the others put it."""
        inverse_k, masses = self._aligned
        logs, gaps = np.log(self.rates_c_min), []
        for n, others in enumerate(~np.eye(len(logs), dtype=bool)):
            if len(logs) > 2:
                share, doubt_k = _weights(logs[others], logs[n]), np.zeros(1)
                expected_k = share @ inverse_k[others]
            else:
                (other_k,), share = inverse_k[others], np.ones(1)
                shift_k = kas_slope_per_k(1 / other_k - KELVIN) * (logs[n] - logs[others])
                expected_k, doubt_k = other_k - shift_k, _ASSUMED_ERROR * np.abs(shift_k)
            gap_c = (np.abs(inverse_k[n] - expected_k) + doubt_k) / inverse_k[n] ** 2
            gaps.append((self._in_main_loss(gap_c), abs(masses[n] - share @ masses[others])[-1]))
        return np.array(gaps).T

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
        squares = np.zeros((2, inverse_k.shape[1]))
        for n in range(1, len(logs) - 1):
            sides = [n - 1, n + 1]
            share = _weights(logs[sides], logs[n])
            off_c = 1 / inverse_k[n] - 1 / (share @ inverse_k[sides])
            off = np.array([off_c, masses[n] - share @ masses[sides]])
            squares += off**2 / _variogram(logs[sides], share, logs[n]) / (len(logs) - 2)
        return np.sqrt(squares[0]), np.sqrt(squares[1])


def kas_slope_per_k(temperature_c: Floats, kj_mol: float | Floats = ASSUMED_KJ_MOL) -> Floats:
    """Return −d(1/T) / d ln β of a reaction with this energy, by the KAS equation."""
    return R_KJ_MOL_K / (kj_mol + 2 * R_KJ_MOL_K * (temperature_c + KELVIN))


def _weights(logs: Floats, asked: float) -> Floats:
    """Join the nearest two rates; beyond the ends, go on at the slope from first to last."""
    inside = float(np.clip(asked, logs[0], logs[-1]))
    weights = np.array([np.interp(inside, logs, row) for row in np.eye(len(logs))])
    weights[[0, -1]] += np.array([-1, 1]) * (asked - inside) / np.ptp(logs)
    return weights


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


def _local_mean(values: Floats, weights: Floats, width: float) -> Floats:
    """Return a weighted Gaussian average along the last axis, `width` points wide."""
    from scipy.ndimage import gaussian_filter1d

    total, weight = (gaussian_filter1d(each, width) for each in (values * weights, weights))
    return total / weight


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
