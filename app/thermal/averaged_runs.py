"""The runs of one set of components, averaged on the grid that they share."""

from dataclasses import dataclass
from itertools import repeat

import numpy as np

from app.arrays import Bools, Floats
from app.kinetics.rate_series import RateSeries
from app.thermal.characteristics import DRYING_ENDS_C, LOWEST_END_C
from app.thermal.curves import completed, grid_between, held_at_ends, mean_tg, tg_on
from app.thermal.data import BlendData, MeasuredBlend, Replicates
from app.thermal.heating_rates import carried, carried_excess, rate_series
from app.thermal.single_run import by_rate

MOST_BLENDS = 100
"""Interpolation is cubic in the number of blends, so only this many of the last are used."""
_MOST_FOLDS = 8
_LEAST_SPAN_C = 50.0
_MOST_MISSED = 0.2
_RUN_AT_ANOTHER_RATE = 0.25
"""What it counts for, beside a run at the rate itself."""


@dataclass(frozen=True)
class AveragedRuns:
    """k pure fuels and b measured blends at T temperatures."""

    grid_c: Floats
    heating_rate_c_min: float
    pure_runs: tuple[Floats, ...]
    """For each component (runs, T), in %; NaN where a run does not reach."""
    pure: Floats
    """(k, T)"""
    shares: Floats
    """(b, k)"""
    replicates: Floats
    """(b,) numbers of runs."""
    blend_pure: Floats
    """(b, k, T): the pure fuels as they were when each blend was made."""
    linear: Floats
    """(b, T)"""
    excess: Floats
    """(b, T): measured mass minus the linear mix."""
    blend_runs: tuple[Floats, ...]
    """For each blend (runs, T), in %. Runs at other rates count as one."""
    rate_series: tuple[RateSeries, ...]
    """Of the k fuels, and then of the b blends."""
    run_at_c_min: Floats
    """(k,): the rate of each fuel's runs."""
    borrowed: Bools
    """(k,): whether each fuel's series is of another delivery than those runs."""

    @property
    def measured(self) -> Floats:
        """Return the (b, T) mean masses of the blends."""
        return self.linear + self.excess


def _span_c(runs: Replicates) -> tuple[float, float]:
    return min(run.temperature_c[0] for run in runs), max(run.temperature_c[-1] for run in runs)


def shared_grid(data: BlendData) -> Floats:
    """Return the temperatures at which every component has a run."""
    firsts, lasts = zip(*map(_span_c, data.pure), strict=True)
    return grid_between(max(firsts), min(lasts))


def missing_runs(data: BlendData) -> str | None:
    """Return which runs are needed, if the fuels share too few temperatures."""
    grid_c = shared_grid(data)
    if len(grid_c) and grid_c[-1] >= max(LOWEST_END_C, grid_c[0] + _LEAST_SPAN_C):
        return None
    spans = ", ".join(
        "{} covers {:.0f}–{:.0f} °C".format(name, *_span_c(runs))
        for name, runs in zip(data.components, data.pure, strict=True)
    )
    return f"Run each fuel from room temperature to burnout: {spans}."


def usable_blends(data: BlendData) -> list[MeasuredBlend]:
    """Return the blends whose runs cover most of the burning. One cut short would mislead."""
    grid_c = shared_grid(data)
    if not len(grid_c):
        return []
    burning_c = np.clip([DRYING_ENDS_C[1], np.inf], grid_c[0], grid_c[-1])
    longest = [max(runs, key=lambda run: np.ptp(run.temperature_c)) for runs in data.pure]

    def loss_pct(shares: Floats, ends_c: Floats) -> float:
        masses = [np.interp(ends_c, run.temperature_c, run.mass_pct) for run in longest]
        return float(shares @ masses @ [1, -1])

    def covers(blend: MeasuredBlend) -> bool:
        ends_c = np.clip(_span_c(blend.runs), *burning_c)
        whole_pct = loss_pct(blend.shares, burning_c)
        missed_pct = whole_pct - loss_pct(blend.shares, ends_c)
        return np.ptp(ends_c) >= _LEAST_SPAN_C and missed_pct <= max(_MOST_MISSED * whole_pct, 1)

    return [b for b in data.blends if b.shares.max() < 1 and covers(b)][-MOST_BLENDS:]


def recipe_folds(shares: Floats) -> list[Bools]:
    """Return which blends to leave out in turn: one recipe, or several when there are many."""
    recipes, recipe_of = np.unique(shares.round(3), axis=0, return_inverse=True)
    count = min(len(recipes), _MOST_FOLDS)
    # The contest drops slow methods on the first fold, so that one is from mid-range.
    return [(recipe_of - len(recipes) // 2) % count == fold for fold in range(count) if count > 1]


def _runs_on(grid_c: Floats, runs: Replicates) -> Floats:
    return np.array([tg_on(grid_c, run) for run in runs])


def _nearest_runs(runs: Replicates, rate_c_min: float) -> tuple[float, Replicates]:
    groups = by_rate(runs, rate_c_min)
    return min(groups.items(), key=lambda group: abs(np.log(group[0] / rate_c_min)))


def _fuel_runs(runs: Replicates, series: RateSeries, rate_c_min: float) -> Floats:
    """(runs, T): those nearest to the rate, carried to it."""
    measured_c_min, runs = _nearest_runs(runs, rate_c_min)
    curves = _runs_on(series.grid_c, runs)
    if measured_c_min == rate_c_min:
        return curves
    usual = series.at(measured_c_min).tg_pct
    return carried(completed(curves, usual), series, measured_c_min, rate_c_min).clip(min=0)


def average_runs(data: BlendData) -> AveragedRuns:
    """Average the replicates of each fuel and blend, at the data's heating rate."""
    grid_c, blends, rate = shared_grid(data), usable_blends(data), data.heating_rate_c_min
    studies = data.rate_runs or data.pure
    fuels = [
        rate_series(grid_c, runs, data.atmosphere, rate, several_samples=several)
        for runs, several in zip(studies, data.several_samples or repeat(False), strict=False)
    ]
    pure_runs = tuple(_fuel_runs(*each, rate) for each in zip(data.pure, fuels, strict=True))
    pure = np.array([held_at_ends(mean_tg(runs)) for runs in pure_runs])
    # Most blends were made from the same runs, which are then averaged once.
    means = {tuple(map(id, runs)): mean for runs, mean in zip(data.pure, pure, strict=True)}

    def at_the_time(runs: Replicates, current: Floats, series: RateSeries) -> Floats:
        key = tuple(map(id, runs))
        if runs and key not in means:
            change = mean_tg(_fuel_runs(runs, series, rate)) - current
            means[key] = current + held_at_ends(change) if np.isfinite(change).any() else current
        return means.get(key, current)

    shares = np.array([blend.shares for blend in blends]).reshape(-1, len(pure))
    blend_pure = np.array([list(map(at_the_time, blend.pure, pure, fuels)) for blend in blends])
    blend_pure = blend_pure.reshape(-1, *pure.shape)
    linear = np.einsum("bk,bkt->bt", shares, blend_pure)
    own = [
        rate_series(
            grid_c, blend.runs, data.atmosphere, rate, several_samples=blend.several_samples
        )
        for blend in blends
    ]
    excess, replicates = np.zeros_like(linear), np.zeros(len(blends))
    blend_runs: dict[int, Floats] = {}
    for n, (blend, series) in enumerate(zip(blends, own, strict=True)):
        run_c_min, runs = _nearest_runs(blend.runs, rate)
        replicates[n] = len(runs) * (1 if run_c_min == rate else _RUN_AT_ANOTHER_RATE)
        if run_c_min == rate:
            curves = _runs_on(grid_c, runs)
            excess[n] = held_at_ends(mean_tg(curves - linear[n]))
            blend_runs[n] = completed(curves, linear[n] + excess[n])
        elif len(series.rates_c_min) > 1:
            excess[n] = series.at(rate).tg_pct - linear[n]
        else:
            made_of = zip(blend_pure[n][:, None], fuels, strict=True)
            mix = blend.shares @ np.vstack([carried(*each, rate, run_c_min) for each in made_of])
            there = held_at_ends(mean_tg(_runs_on(grid_c, runs) - mix))
            excess[n] = carried_excess(there[None], blend.shares[None], fuels, run_c_min, rate)[0]
    return AveragedRuns(
        grid_c,
        rate,
        pure_runs,
        pure,
        shares,
        replicates,
        blend_pure,
        linear,
        excess,
        tuple(blend_runs.get(n, mean[None]) for n, mean in enumerate(linear + excess)),
        (*fuels, *own),
        np.array([_nearest_runs(runs, rate)[0] for runs in data.pure], float),
        np.array(
            [{*map(id, a)}.isdisjoint(map(id, b)) for a, b in zip(data.pure, studies, strict=True)]
        ),
    )
