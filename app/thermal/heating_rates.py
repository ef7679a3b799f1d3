"""Carry the curves of fuels and blends from one heating rate to another.

Each fuel moves as its own runs at several rates do, or else by an assumed activation energy. What
a blend does beyond the linear mix moves with its fuels, unless it has several rates of its own.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from app.arrays import Bools, Floats
from app.kinetics.arrhenius import KELVIN
from app.kinetics.rate_series import Moved, RateSeries, kas_slope_per_k, shifted
from app.learning.method import Parameters
from app.thermal import gaussian_process
from app.thermal.characteristics import end_of_drying
from app.thermal.curves import blurred, dtg, held_at_ends, mean_tg, tg_on
from app.thermal.data import Replicates
from app.thermal.self_heating import runs_away
from app.thermal.single_run import by_rate

FARTHEST_WITH_ONE_RATE, FARTHEST = 5.0, 10.0
"""There is no number at more than this many times, or under this part of, the measured rates."""
_MOST_MISSED = 0.2
_IDLE_PCT_C = 0.01
_INTERACTION = np.array([7.0, 2.0, 0.14])
"""The deviations of an interaction from another rate, per root of the log of their ratio."""
_OTHER_DELIVERY = 0.15
"""The part of a shift that is in doubt when another delivery's runs give it."""
_OTHER_DELIVERY_HEIGHT = 0.05
_SIGNS = ("overshoot_c", "runs_away", "several_samples")


def rate_series(
    grid_c: Floats,
    runs: Replicates,
    atmosphere: str,
    preferred_c_min: float | None = None,
    *,
    several_samples: bool = False,
) -> RateSeries:
    """Average a material's runs at each rate. A rate whose runs were cut short is left out."""
    groups = by_rate(runs, preferred_c_min)
    curves = np.array([mean_tg(np.array([tg_on(grid_c, r) for r in g])) for g in groups.values()])
    mean = held_at_ends(mean_tg(curves))
    steps = np.abs(np.diff(mean, prepend=mean[0]))
    missed = np.isnan(curves) @ steps
    whole = missed <= max(_MOST_MISSED * steps.sum(), missed.min())
    curves = np.array([mean + held_at_ends(curve - mean) for curve in curves[whole]])
    return _series(
        grid_c,
        np.array(list(groups))[whole],
        curves.astype(np.float32),
        max(run.overshoot_c for run in runs),
        bool(runs_away(curves, atmosphere).any()),
        several_samples,
    )


def _series(grid_c: Floats, rates: Floats, curves: Floats, *signs: Any) -> RateSeries:
    """The signs are the fields of `_SIGNS`."""
    curves = curves.astype(float)
    (dried,) = end_of_drying(grid_c, dtg(curves.mean(axis=0), 1.0)[None])
    return RateSeries(grid_c, rates, curves, int(dried), *signs)


def carried(curves: Floats, series: RateSeries, from_c_min: float, to_c_min: float) -> Floats:
    """Return (n, T) curves of a material at another rate, moved as its series moves."""
    if from_c_min == to_c_min:
        return curves
    start, end = series.at(from_c_min), series.at(to_c_min)
    log_ratio = float(np.log(to_c_min / from_c_min))
    own = shifted(series.grid_c, curves - start.tg_pct, start.slope_per_k[None], log_ratio)
    return end.tg_pct + own


def carried_excess(
    excess: Floats, shares: Floats, fuels: Sequence[RateSeries], from_c_min: float, to_c_min: float
) -> Floats:
    """Return (n, T) differences from the linear mix at another rate."""
    grid_c, starts = fuels[0].grid_c, [fuel.at(from_c_min) for fuel in fuels]
    slopes = np.array([start.slope_per_k for start in starts])
    slopes = _by_loss(shares, starts, slopes, kas_slope_per_k(grid_c))
    return shifted(grid_c, excess, slopes, float(np.log(to_c_min / from_c_min)))


def _by_loss(shares: Floats, fuels: Sequence[Moved], values: Floats, idle: Floats) -> Floats:
    """Mix (k, T) values by what each fuel loses there. Where none loses mass, `idle` holds."""
    losses = blurred(np.abs(dtg(np.array([fuel.tg_pct for fuel in fuels]), 1.0)), 15.0)
    return (shares @ (losses * values) + _IDLE_PCT_C * idle) / (shares @ losses + _IDLE_PCT_C)


def log_distance(series: RateSeries, rate_c_min: float) -> float:
    """Return the log of the ratio to the nearest measured rate."""
    return float(np.abs(np.log(series.rates_c_min / rate_c_min)).min())


def to_parameters(every: Sequence[RateSeries], run_at_c_min: Floats, borrowed: Bools) -> Parameters:
    """Return the series of the k fuels and then of the b blends, as arrays.

    `run_at_c_min` has the rate of each fuel's current runs, and `borrowed` whether its series is
    of another delivery than they are.
    """
    return {
        "series.run_at_c_min": run_at_c_min,
        "series.counts": np.array([len(each.rates_c_min) for each in every]),
        "series.rates_c_min": np.concatenate([each.rates_c_min for each in every]),
        "series.tg_pct": np.vstack([each.tg_pct for each in every]).astype(np.float32),
        "series.borrowed": borrowed,
        **{f"series.{n}": np.array([getattr(each, n) for each in every]) for n in _SIGNS},
    }


@dataclass(frozen=True)
class AtRate:
    """A version, asked for n blends at one heating rate."""

    version: Parameters
    shares: Floats
    rate_c_min: float

    @cached_property
    def _every(self) -> list[RateSeries]:
        version, ends = self.version, self.version["series.counts"].cumsum()[:-1]
        parts = (np.split(version[f"series.{name}"], ends) for name in ("rates_c_min", "tg_pct"))
        signs = (version[f"series.{name}"].tolist() for name in _SIGNS)
        return [_series(version["grid_c"], *each) for each in zip(*parts, *signs, strict=True)]

    @property
    def fuels(self) -> list[RateSeries]:
        """Return the series of each fuel."""
        return self._every[: self.shares.shape[1]]

    @property
    def blends(self) -> list[RateSeries]:
        """Return the series of each measured blend."""
        return self._every[self.shares.shape[1] :]

    @property
    def _fitted_c_min(self) -> float:
        return float(self.version["heating_rate_c_min"])

    @cached_property
    def all_measured(self) -> bool:
        """Whether the version's own rate is asked, and every fuel and blend was run at it."""
        at_rate = (self.version["series.rates_c_min"] == self.rate_c_min).sum()
        every = at_rate == len(self.version["series.counts"]) and self.fuels_measured.all()
        return bool(self.rate_c_min == self._fitted_c_min and every)

    @cached_property
    def fuels_measured(self) -> Bools:
        """(k,): whether each fuel's current runs were made at the rate."""
        return self.version["series.run_at_c_min"] == self.rate_c_min

    @cached_property
    def parameters(self) -> Parameters:
        """The version with its pure fuels, and their scatter, at the rate."""
        version, rates = self.version, (self._fitted_c_min, self.rate_c_min)
        if rates[0] == rates[1]:
            return version
        pairs = zip(version["pure"], self.fuels, strict=True)
        pure = np.vstack([carried(curve[None], fuel, *rates) for curve, fuel in pairs]).clip(min=0)
        alone = np.eye(len(pure))
        tg, loss = (
            carried_excess(version[f"scatter.{name}"].astype(float), alone, self.fuels, *rates)
            for name in ("tg_pct", "dtg_pct_min")
        )
        gains: Floats = np.pad(version["least_loss"], (1, 0))[None]
        gains = carried_excess(gains, alone.mean(axis=0, keepdims=True), self.fuels, *rates)[0, 1:]
        return version | {
            "heating_rate_c_min": np.array(self.rate_c_min),
            "pure": pure,
            "scatter.tg_pct": tg,
            "scatter.dtg_pct_min": loss * rates[1] / rates[0],
            "least_loss": np.minimum(gains, -np.diff(pure, axis=1)).min(axis=0).clip(max=0),
        }

    def moved(self, tg_pct: Floats) -> Floats:
        """Return the (n, T) curves of the blends at the rate, from those at the version's own."""
        if self.rate_c_min == self._fitted_c_min:
            return tg_pct
        moved = self._with_fuels(self.shares, tg_pct)
        several, weights = self._own_series
        if several.any():
            own = [blend for blend, has in zip(self.blends, several, strict=True) if has]
            start, end = (
                np.stack([blend.at(rate).tg_pct for blend in own])
                for rate in (self._fitted_c_min, self.rate_c_min)
            )
            moved += weights @ (end - self._with_fuels(self.version["shares"][several], start))
        return moved

    def _with_fuels(self, shares: Floats, tg_pct: Floats) -> Floats:
        known = tg_pct - shares @ self.version["pure"]
        excess = carried_excess(known, shares, self.fuels, self._fitted_c_min, self.rate_c_min)
        return shares @ self.parameters["pure"] + excess

    @cached_property
    def _own_series(self) -> tuple[Bools, Floats]:
        """Which blends were run at several rates, and what each of those counts for."""
        several = self.version["series.counts"][self.shares.shape[1] :] > 1
        return several, gaussian_process.exact_weights(self.version["shares"][several], self.shares)

    @cached_property
    def reliance(self) -> Floats:
        """(n, b): how much each asked blend rests on each measured one. Rows total 1 at most."""
        weights = np.abs(gaussian_process.exact_weights(self.version["shares"], self.shares))
        return weights / weights.sum(axis=1, keepdims=True).clip(min=1)

    def deviations(self) -> Floats:
        """Return (3, n, T) standard deviations from a change of rate: °C, % and log of height."""
        fuels = [fuel.at(self.rate_c_min) for fuel in self.fuels]
        moved = ~self.fuels_measured[:, None]
        version, std_c = self.version, moved * np.array([fuel.std_c for fuel in fuels])
        logs = np.log(self.rate_c_min / version["series.run_at_c_min"]) * version["series.borrowed"]
        slopes_c = np.array([f.slope_per_k for f in fuels]) * (version["grid_c"] + KELVIN) ** 2
        std_c = np.hypot(std_c, _OTHER_DELIVERY * logs[:, None] * slopes_c)
        heights = moved * np.array([np.full_like(fuel.std_c, fuel.std_height) for fuel in fuels])
        heights = np.hypot(heights, _OTHER_DELIVERY_HEIGHT * logs[:, None])
        variance_c, variance_height = (
            _by_loss(self.shares, fuels, each**2, self.shares @ each**2)
            for each in (std_c, heights)
        )
        variance_pct = (self.shares @ (moved * np.array([fuel.std_pct for fuel in fuels]))) ** 2
        of_fuels = np.array([variance_c, variance_pct, variance_height])
        variances = of_fuels.copy()
        for blend, reliance in zip(self.blends, self.reliance.T[:, :, None], strict=True):
            if len(blend.rates_c_min) > 1:
                own = blend.at(self.rate_c_min)
                stds = np.array(np.broadcast_arrays(own.std_c, own.std_pct, own.std_height))
                stds *= log_distance(blend, self.rate_c_min) > 0
                extra = stds[:, None] ** 2 - of_fuels
            else:
                extra = log_distance(blend, self.rate_c_min) * _INTERACTION[:, None, None] ** 2
            variances += reliance * extra
        return np.sqrt(variances.clip(min=0))

    @cached_property
    def log_beyond(self) -> Floats:
        """(n,): the log of how far the rate is outside those of the fuels, by their shares."""
        logs = [np.log(fuel.rates_c_min / self.rate_c_min) for fuel in self.fuels]
        return self.shares @ (~self.fuels_measured * [max(own[0], -own[-1], 0) for own in logs])

    @cached_property
    def in_reach(self) -> Bools:
        """(k,): whether the rate is near enough to each fuel's own for a number."""
        farthest = (
            FARTHEST if len(f.rates_c_min) > 1 else FARTHEST_WITH_ONE_RATE for f in self.fuels
        )
        pairs = zip(self.fuels, farthest, strict=True)
        rate = self.rate_c_min
        near = [f.rates_c_min[0] / n <= rate <= f.rates_c_min[-1] * n for f, n in pairs]
        return self.fuels_measured | np.array(near)
