"""Which of a material's runs at several heating rates can be of one delivery.

Runs of one sample are. Those of separate samples are held to what the rate cannot change, such as
the residue and the mass of each stage, and to a delay that some activation energy could cause.
That only rules runs out: `RateSeries.unconfirmed` tells whether the rest are shown to be alike.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from app.kinetics.arrhenius import LEAST_RATES
from app.kinetics.rate_series import RateSeries, kas_slope_per_k, shifted
from app.thermal.curves import STEP_C, dtg, grid_between
from app.thermal.data import Replicates
from app.thermal.heating_rates import rate_series
from app.thermal.mislabelled import ALIKE_PCT

SAME_DELIVERY_DAYS = 3
_LEAST_SPAN_C = 100.0
_DEVIATIONS = 2.0
_PLAUSIBLE_KJ_MOL = np.array([35.0, 50, 80, 130, 200, 400])
_UNEXPLAINED_PCT = 3.5
"""Root mean square, of the dry mass. Real runs of one material at two rates leave up to 3.2."""


@dataclass(frozen=True, eq=False)
class SampleRuns:
    """One sample's runs at one heating rate."""

    sample: str
    day: float
    runs: Replicates

    @property
    def log_rate(self) -> float:
        """Return the log of the heating rate."""
        return float(np.log(self.runs[0].heating_rate_c_min))


Delivery = list[SampleRuns]


def deliveries(found: Sequence[SampleRuns], atmosphere: str) -> list[Delivery]:
    """Group runs, each at a rate of its own and oldest first, by the delivery they may be of."""
    samples: dict[str, Delivery] = defaultdict(list)
    for each in found:
        samples[each.sample].append(each)
    groups: list[Delivery] = []
    for own in sorted(samples.values(), key=len, reverse=True):
        if home := next((g for g in reversed(groups) if _may_join(own, g, atmosphere)), None):
            home += own
        else:
            groups.append([*own])
    return [part for group in groups for part in _without_strays(group, atmosphere)]


def _may_join(own: Delivery, group: Delivery, atmosphere: str) -> bool:
    pair = min(product(own, group), key=lambda pair: abs(pair[0].log_rate - pair[1].log_rate))
    if not _differ_only_by_rate(*pair, atmosphere):
        return False
    # Two rates predict a third too poorly to refuse it, unless names or dates set it apart as well.
    days = [each.day for each in group]
    is_later = max(days) - min(days) <= SAME_DELIVERY_DAYS < abs(own[0].day - days[-1])
    is_one_sample = len({each.sample for each in group}) == 1
    if len(group) < 2 or not (is_later or is_one_sample):
        return True
    # One sample's own rates belong together, so if the line breaks, the newcomer differs.
    both = _series(_runs(group + own), atmosphere) if is_one_sample else None
    if both and not (both.in_line or both.shows_self_heating):
        return False
    return _fits(own, group, atmosphere)


def _without_strays(group: Delivery, atmosphere: str) -> list[Delivery]:
    """Split off, one at a time, a sample that three or more other rates rule out."""
    splits = []
    for sample in dict.fromkeys(each.sample for each in reversed(group)):
        own, rest = (
            [each for each in group if (each.sample == sample) == it] for it in (True, False)
        )
        if len(rest) >= LEAST_RATES and not _fits(own, rest, atmosphere):
            splits.append((misfit_c(_runs(rest), atmosphere), own, rest))
    if not splits:
        return [group]
    _, own, rest = min(splits, key=lambda split: split[0])
    return [*_without_strays(rest, atmosphere), own]


def _runs(group: Delivery) -> Replicates:
    return tuple(run for each in group for run in each.runs)


def _series(runs: Replicates, atmosphere: str, others: Replicates = ()) -> RateSeries | None:
    """Over the temperatures that the others reach too. None if those are too few to tell."""
    firsts, lasts = zip(*(run.temperature_c[[0, -1]] for run in runs + others), strict=True)
    grid_c = grid_between(max(firsts), min(lasts))
    return rate_series(grid_c, runs, atmosphere) if len(grid_c) * STEP_C >= _LEAST_SPAN_C else None


def misfit_c(runs: Replicates, atmosphere: str) -> float:
    """Return how far the runs stray from one Arrhenius line. Two rates never do."""
    series = _series(runs, atmosphere)
    return series.misfit_c if series else np.inf


def are_out_of_line(runs: Replicates, atmosphere: str) -> bool:
    """Return whether separate samples' runs show that they differ, and not by self-heating."""
    series = _series(runs, atmosphere)
    if series is None or len(series.rates_c_min) < LEAST_RATES:
        return False
    return replace(series, several_samples=True).unconfirmed and not series.shows_self_heating


def _differ_only_by_rate(one: SampleRuns, other: SampleRuns, atmosphere: str) -> bool:
    """Whether the faster curve lies among those that plausible energies make of the slower."""
    both = _series(one.runs + other.runs, atmosphere)
    if both is None or len(both.rates_c_min) < 2:
        return True
    slow, fast = 100 * both.tg_pct / both.tg_pct[:, [both.dried]].clip(min=1)
    slopes = kas_slope_per_k(both.grid_c, _PLAUSIBLE_KJ_MOL[:, None])
    if both.shows_self_heating:  # That may undo the whole delay, and as much again.
        slopes = np.vstack([slopes, -slopes[3]])
    log_ratio = abs(one.log_rate - other.log_rate)
    moved = shifted(both.grid_c, np.tile(slow, (len(slopes), 1)), slopes, log_ratio)
    outside = (fast - fast.clip(moved.min(axis=0), moved.max(axis=0)))[both.dried :]
    return bool(np.mean(outside**2) < _UNEXPLAINED_PCT**2)


def _fits(own: Delivery, study: Delivery, atmosphere: str) -> bool:
    return all(_is_predicted(each.runs, _runs(study), atmosphere) for each in own)


def _is_predicted(runs: Replicates, study: Replicates, atmosphere: str) -> bool:
    """Whether runs at one rate are like replicates of what a study predicts for it."""
    own, known = _series(runs, atmosphere, study), _series(study, atmosphere, runs)
    if not (own and known):
        return True
    rate = float(own.rates_c_min[0])
    # Self-heating sets in at the faster rates, and the slower ones cannot foretell it. Being early
    # is no sign of it, since a more reactive delivery is early too.
    if own.shows_self_heating and rate > known.rates_c_min[-1]:
        return True
    moved, burning = known.at(rate), slice(known.dried, None)
    found, expected = (
        100 * tg[burning] / max(tg[known.dried], 1) for tg in (own.tg_pct[0], moved.tg_pct)
    )
    std_pct = np.hypot(moved.std_c * dtg(moved.tg_pct, 1.0), moved.std_pct)[burning]
    allowed = ALIKE_PCT**2 + np.mean((_DEVIATIONS * std_pct) ** 2)
    return bool(np.mean((found - expected) ** 2) < allowed)
