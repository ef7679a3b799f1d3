"""What one TG run shows."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from app.arrays import Floats, Ints
from app.thermal.characteristics import (
    LEAST_LOSS_PCT,
    PEAK_REACH_C,
    Burning,
    end_of_drying,
)
from app.thermal.curves import STEP_C, blurred, dtg, nearby_maximum, smoothed_tg
from app.thermal.data import Ramp, Replicates

# A furnace follows its programme within a few percent; programmes differ by 20% or more.
RATE_TOLERANCE = 0.06
_USUAL_RATES_C_MIN = np.array([
    0.1, 0.2, 0.25, 0.5, 1, 1.5, 2, 2.5, 3, 4, 5, 6, 7, 7.5, 8, 10, 12, 12.5, 15, 20, 25, 30, 35,
    40, 45, 50, 60, 70, 75, 80, 100, 150, 200, 250, 300, 400, 500,
])  # fmt: skip


@dataclass(frozen=True)
class Curves:
    temperature_c: Floats
    tg_pct: Floats
    dtg_pct_min: Floats


@dataclass(frozen=True)
class Stage:
    """A span of weight loss, from one valley of the DTG curve to the next."""

    kind: str
    """drying or decomposition."""
    start_c: float
    end_c: float
    peak_c: float
    loss_pct: float
    ignition_c: float | None
    """Where the tangent at its peak meets the mass at its start. Drying has none."""


def rates_agree(measured_c_min: float, stated_c_min: float) -> bool:
    """Return whether a furnace that was set to one rate may have run at the other."""
    return abs(measured_c_min - stated_c_min) <= RATE_TOLERANCE * stated_c_min


def nominal_rate_c_min(measured: float, stated: float | None) -> float:
    """Return the programmed rate, by which runs are grouped: 9.88 and 10.1 are both 10."""
    # A stated rate may itself be a measured one, such as 9.9, so it is rounded in the same way.
    rate = stated if stated is not None and rates_agree(measured, stated) else measured
    usual = float(_USUAL_RATES_C_MIN[np.abs(_USUAL_RATES_C_MIN - rate).argmin()])
    return usual if rates_agree(rate, usual) else float(f"{rate:.2g}")


def by_rate(runs: Replicates, preferred_c_min: float | None = None) -> dict[float, Replicates]:
    """Group runs by their programmed rate, slowest first."""
    groups: dict[float, Replicates] = {}
    for run in sorted(runs, key=lambda run: run.heating_rate_c_min):
        rate = nominal_rate_c_min(run.heating_rate_c_min, None)
        if preferred_c_min and rates_agree(run.heating_rate_c_min, preferred_c_min):
            rate = preferred_c_min
        groups[rate] = (*groups.get(rate, ()), run)
    return groups


def run_curves(ramp: Ramp) -> Curves:
    """Return the smoothed TG and DTG curves of a run."""
    grid_c, tg_pct = smoothed_tg(ramp)
    return Curves(grid_c, tg_pct, dtg(tg_pct, ramp.heating_rate_c_min))


def run_burning(ramp: Ramp) -> Burning:
    """Return the burning of one run."""
    grid_c, tg_pct = smoothed_tg(ramp)
    return Burning.of(grid_c, tg_pct[None], ramp.heating_rate_c_min)


def moisture_pct(ramp: Ramp) -> float:
    """Return what the specimen had lost by the lull after drying, in % of its initial mass."""
    curves = run_curves(ramp)
    return max(0.0, 100 - float(curves.tg_pct[_dried(curves)]))


def _dried(curves: Curves) -> int:
    return int(end_of_drying(curves.temperature_c, curves.dtg_pct_min[None])[0])


def _prominent_peaks(rates: Floats) -> Ints:
    """Those that stand out from the valleys on both sides. scipy.signal takes 0.7 s to load."""
    tops = (rates >= nearby_maximum(rates, PEAK_REACH_C - STEP_C)) & (
        np.diff(rates, prepend=np.inf) > 0
    )

    def valley(side: Floats) -> float:
        return float(side[np.maximum.accumulate(side) <= side[0]].min())

    least = np.maximum(0.015 * rates.max(), 0.2 * rates)
    found = np.flatnonzero(tops)
    return found[
        [rates[n] - max(valley(rates[n::-1]), valley(rates[n:])) >= least[n] for n in found]
    ]


def stages(curves: Curves) -> list[Stage]:
    """Return the stages that lose at least 1% of the mass, or 5% of all that is lost."""
    grid_c, tg_pct = curves.temperature_c, curves.tg_pct
    dried = _dried(curves)
    rates = blurred(curves.dtg_pct_min, 2 * STEP_C)
    # The added zero lets a stage count that is still rising when the run ends.
    peaks = _prominent_peaks(np.append(rates[dried:], 0)) + dried
    valleys = [a + int(rates[a:b].argmin()) for a, b in pairwise(peaks)]
    borders = sorted({0, dried, *valleys, len(grid_c) - 1})
    least_pct = min(LEAST_LOSS_PCT, max(0.05 * float(np.ptp(tg_pct)), 0.1))
    loss_per_c = dtg(tg_pct, 1.0)

    def stage(start: int, end: int) -> Stage:
        top = start + int(loss_per_c[start : end + 1].argmax())
        lost_pct = tg_pct[start : top + 1].max() - tg_pct[top]
        ignition_c = max(grid_c[top] - lost_pct / max(loss_per_c[top], 1e-12), grid_c[start])
        return Stage(
            "drying" if end <= dried else "decomposition",
            float(grid_c[start]),
            float(grid_c[end]),
            float(grid_c[top]),
            float(tg_pct[start] - tg_pct[end]),
            float(ignition_c) if end > dried and start + 1 < top < end else None,
        )

    return [stage(a, b) for a, b in pairwise(borders) if tg_pct[a] - tg_pct[b] >= least_pct]
