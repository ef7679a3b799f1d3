"""The heating ramp within a TG programme of ramps, holds and cooling."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from app.arrays import Bools, Floats, Ints
from app.errors import RefusedError
from app.kinetics.rate_series import SELF_HEATING_C
from app.notices import Message, Notice
from app.thermal.characteristics import DRYING_ENDS_C
from app.thermal.data import Ramp
from app.thermal.self_heating import LEAST_OVERSHOOT_C

MOST_POINTS = 2000
_STRIDE_C = 5.0
"""The programme is judged by the time that each rise of this size takes."""
_AROUND = 7
"""Strides on each side that tell a lasting change from a reaction's own heat."""
_LEAST_RISE_C = 30.0
_DRY_C = DRYING_ENDS_C[1]
_JUMP_PCT = 2.0
_NOTABLE_LOSS = 0.05
_WIDEST_OVERSHOOT_C = 250.0

_OVERSHOOT = Message(
    "self_heating_overshoot",
    "Self-heating took the specimen {overshoot_c:.0f} °C above the programme near {at_c:.0f} °C. "
    "{remedy}A smaller specimen would burn more evenly.",
)


@dataclass(frozen=True)
class FoundRamp:
    ramp: Ramp
    notices: list[str | Notice]
    suspicions: list[str]


def assumed_time_s(temperature_c: Floats, heating_rate_c_min: float) -> Floats:
    """Return times for a file with none. Rows that dwell while it dries are taken for a hold."""
    rises = np.diff(np.maximum.accumulate(temperature_c), prepend=temperature_c[0])
    dwelling = (rises == 0) & (temperature_c < _DRY_C)
    usual = np.ptp(temperature_c) / len(rises)
    return np.cumsum(rises + usual * dwelling) * 60 / heating_rate_c_min


def find_ramp(temperature_c: Floats, time_s: Floats, mass_pct: Floats) -> FoundRamp:
    """Find the longest stretch at one heating rate, with the drying that leads up to it."""
    final_pct = mass_pct[-1]
    heating = _heating(temperature_c)
    temperature_c, time_s, mass_pct = temperature_c[heating], time_s[heating], mass_pct[heating]
    overshoot_c = _overshoot_c(temperature_c, time_s, mass_pct)
    most_c, hottest_c = float(overshoot_c.max()), temperature_c[overshoot_c.argmax()]
    # After a slight overshoot the sensor still rises steadily, and is the better measure.
    if is_replaced := most_c >= SELF_HEATING_C:
        temperature_c = temperature_c - overshoot_c
    reached_c = np.maximum.accumulate(temperature_c)
    if reached_c[-1] - reached_c[0] < _LEAST_RISE_C or time_s[-1] <= time_s[0]:
        raise RefusedError(
            f"There is no heating ramp: the temperature rises by {np.ptp(reached_c):.0f} °C in"
            f" {np.ptp(time_s):.0f} s. Export a run that is heated at a steady rate."
        )
    edges_c = np.linspace(reached_c[0], reached_c[-1], round(np.ptp(reached_c) / _STRIDE_C) + 1)
    records = np.flatnonzero(np.diff(reached_c, prepend=-np.inf) > 0)
    holds, first, last = _main_stretch(
        edges_c, np.interp(edges_c, reached_c[records], time_s[records])
    )
    start = int(np.searchsorted(reached_c, edges_c[first]))
    end = int(np.searchsorted(reached_c, edges_c[last] + 1e-9, side="right"))
    end = int(records[records < end][-1]) + 1
    if reached_c[end - 1] - edges_c[first] < _LEAST_RISE_C or time_s[end - 1] <= time_s[start]:
        raise RefusedError(
            f"The heating rate is not steady over any {_LEAST_RISE_C:.0f} °C."
            " Export a run that is heated at a steady rate."
        )
    main = slice(start, end)
    rate_c_min = _rate_c_min(temperature_c[main], time_s[main])
    along_c = reached_c[:end].copy()
    along_c[main] = _without_self_heating(temperature_c[main], time_s[main]).clip(
        min=along_c[start]
    )
    ramp_c, ramp_pct = _thinned(along_c, mass_pct[:end])

    notices: list[str | Notice] = []
    suspicions: list[str] = []
    if most_c:
        remedy = "The programme's temperature is used there. " * is_replaced
        notices.append(_OVERSHOOT(overshoot_c=most_c, at_c=hottest_c - most_c, remedy=remedy))
    holds[0] = False  # A hold at the start has nothing before it, and makes no peak.
    if holds[:first].any():
        held = holds[(np.searchsorted(edges_c, ramp_c) - 1).clip(0, len(holds) - 1)]
        ramp_pct = _spread_over_earlier(ramp_c, ramp_pct, held & (ramp_c <= edges_c[first]))
        notices.append(
            f"What was lost in holds below {edges_c[first]:.0f} °C is spread over the heating"
            " before them."
        )
    notable_pct = max(_NOTABLE_LOSS * np.ptp(mass_pct), 0.5)
    dried = min(int(np.searchsorted(reached_c, _DRY_C)), start)
    top = max(int(np.searchsorted(reached_c, reached_c[-1] - 3 * _STRIDE_C)), end - 1)
    elsewhere_pct = mass_pct[dried] - mass_pct[start] + mass_pct[end - 1] - mass_pct[top]
    if elsewhere_pct > notable_pct:
        suspicions.append(
            f"The programme has several rates or holds: {elsewhere_pct:.0f}% of the mass is lost"
            f" outside its main ramp, {edges_c[first]:.0f}–{edges_c[last]:.0f} °C at"
            f" {rate_c_min:.3g} °C/min. Run the fuel at one steady rate."
        )
    elif mass_pct[end - 1] - final_pct > notable_pct:
        notices.append(
            f"{mass_pct[end - 1] - final_pct:.0f}% of the mass is lost after the ramp ends at"
            f" {ramp_c[-1]:.0f} °C, and is left out."
        )
    kept = _before_jump(ramp_c, ramp_pct, notices, suspicions)
    return FoundRamp(Ramp(ramp_c[:kept], ramp_pct[:kept], rate_c_min, most_c), notices, suspicions)


def _heating(temperature_c: Floats) -> slice:
    """From the coldest point before the first approach to the top, to that top."""
    near = int((temperature_c >= temperature_c.max() - _STRIDE_C).argmax())
    cooled = np.append(temperature_c[near:] < temperature_c[near] - 4 * _STRIDE_C, True)
    top = near + int(temperature_c[near : near + int(cooled.argmax())].argmax())
    return slice(int(temperature_c[: top + 1].argmin()), top + 1)


def _overshoot_c(temperature_c: Floats, time_s: Floats, mass_pct: Floats) -> Floats:
    """How far the sensor leaves a ramp to which it then returns, as it does not after a hold."""
    from scipy.ndimage import grey_opening

    overshoot_c = np.zeros(len(time_s))
    even_s = np.linspace(time_s[0], time_s[-1], 1000)
    even_c = np.interp(even_s, time_s, temperature_c)
    rises_c = (even_c[20:] - even_c[:-20])[even_c[:-20] > _DRY_C] / 20
    if not (rises_c > 0).any():
        return overshoot_c
    rise_c = float(np.median(rises_c[rises_c >= 0.2 * np.quantile(rises_c, 0.9)]))
    ahead_c = even_c - rise_c * np.arange(len(even_c))
    width = int(np.clip(_WIDEST_OVERSHOOT_C / max(rise_c, 1e-9), 3, len(even_c) / 2))
    above_c = ahead_c - grey_opening(ahead_c, width, mode="nearest")
    for start, end in zip(*_runs(above_c > 0.02 * max(above_c.max(), SELF_HEATING_C)), strict=True):
        height_c, top = above_c[start:end].max(), start + above_c[start:end].argmax()
        margin = max((end - start) // 2, 3)
        before_c = ahead_c[max(start - margin, 0) : start + 1]
        around_c = np.r_[before_c, ahead_c[end - 1 : end + margin]]
        masses_pct = np.interp(even_s[[start, end - 1]], time_s, mass_pct)
        reacts = even_c[top] > _DRY_C and masses_pct[0] - masses_pct[1] > _JUMP_PCT
        if height_c >= LEAST_OVERSHOOT_C and reacts and np.ptp(around_c) < min(height_c / 2, 15):
            inside = (time_s >= even_s[start]) & (time_s <= even_s[end - 1])
            programme_c = np.interp(time_s[inside], even_s, even_c - above_c)
            overshoot_c[inside] = temperature_c[inside] - programme_c
    return overshoot_c


def _main_stretch(edges_c: Floats, reached_s: Floats) -> tuple[Bools, int, int]:
    """Which strides hold, and the first and last edge of the longest steady run of them."""
    took_s = np.diff(reached_s)
    hot = edges_c[1:] > _DRY_C
    usual_s = float(np.median(took_s[hot] if hot.sum() > 2 * _AROUND else took_s))
    pace = took_s / max(usual_s, 1e-12)
    around = sliding_window_view(np.pad(pace, _AROUND, constant_values=1), 2 * _AROUND + 1)
    # A specimen that heats itself runs ahead and then waits, so it loses no time overall.
    holds = (pace > 3) & ((around - 1).sum(axis=1) > 3)
    steady = ~holds & (np.abs(np.log(np.median(around, axis=1) + 1e-12)) < np.log(1.3))
    starts, ends = _runs(steady)
    if not len(starts):
        return holds, 0, 0
    longest = (ends - starts).argmax()
    first, last = int(starts[longest]), int(ends[longest])
    while first < last and pace[last - 1] > 1.4:  # The furnace slows as it nears a hold.
        last -= 1
    return holds, first, last


def _runs(applies: Bools) -> tuple[Ints, Ints]:
    edges = np.diff(applies.astype(int), prepend=0, append=0)
    return np.flatnonzero(edges == 1), np.flatnonzero(edges == -1)


def _rate_c_min(temperature_c: Floats, time_s: Floats) -> float:
    """The slope of the ramp, without its ends, where the furnace catches up and slows down."""
    progress = (temperature_c - temperature_c[0]) / np.ptp(temperature_c)
    settled = (progress >= 0.2) & (progress <= 0.85)
    if len(np.unique(time_s[settled])) < 2:
        settled[:] = True
    elapsed_s = time_s[settled] - time_s[settled].mean()
    return float(60 * (elapsed_s @ temperature_c[settled]) / (elapsed_s @ elapsed_s))


def _without_self_heating(temperature_c: Floats, time_s: Floats) -> Floats:
    """Bridge small overshoots with a steady rise, so that loss per degree is loss per minute."""
    reached_c = np.maximum.accumulate(temperature_c)
    fallen_c = reached_c - temperature_c
    for start, end in zip(*_runs(fallen_c > 0), strict=True):
        if fallen_c[start:end].max() > 1:
            first, last = max(0, 2 * start - end - 1), min(end, len(time_s) - 1)
            reached_c[first:last] = np.interp(
                time_s[first:last], time_s[[first, last]], reached_c[[first, last]]
            )
    return reached_c


def _thinned(temperature_c: Floats, mass_pct: Floats) -> tuple[Floats, Floats]:
    """Averages over narrow spans of a temperature that never falls; they rise strictly."""
    width_c = max(0.25, np.ptp(temperature_c) / (MOST_POINTS - 1))
    _, span, count = np.unique(
        (temperature_c - temperature_c[0]) // width_c, return_inverse=True, return_counts=True
    )
    return np.bincount(span, temperature_c) / count, np.bincount(span, mass_pct) / count


def _spread_over_earlier(temperature_c: Floats, mass_pct: Floats, held: Bools) -> Floats:
    """Left in place, a drying hold's loss would stand as a sharp peak of the DTG curve."""
    steps = np.diff(mass_pct, prepend=mass_pct[0])
    for start, end in zip(*_runs(held), strict=True):
        end = min(end + 1, len(steps))
        rises = np.diff(temperature_c[:end], prepend=temperature_c[0])
        lost = steps[start:end].sum()
        steps[start:end] = 0
        steps[:end] += lost * rises / rises.sum()
    return mass_pct[0] + np.cumsum(steps)


def _before_jump(
    temperature_c: Floats, mass_pct: Floats, notices: list[str | Notice], suspicions: list[str]
) -> int:
    """How many points to keep. No reaction adds mass in a leap; a knocked balance does."""
    steps = np.diff(mass_pct)
    jumps = (steps > _JUMP_PCT) & (np.diff(temperature_c) < _STRIDE_C) & (temperature_c[1:] > 100)
    # A file that was cut off in the middle of a number ends with a plunge.
    jumps[-1] |= steps[-1] < -_JUMP_PCT - 3 * np.abs(steps[-4:-1]).max(initial=0)
    if not jumps.any():
        return len(mass_pct)
    at = int(jumps.argmax())
    what = f"The mass jumps by {steps[at]:+.1f}% at {temperature_c[at]:.0f} °C."
    if temperature_c[-1] - temperature_c[at] > 4 * _STRIDE_C:
        suspicions.append(f"{what} Check whether the balance was disturbed.")
        return len(mass_pct)
    notices.append(f"{what} The run is used up to there.")
    return at + 1
