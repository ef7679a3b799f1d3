"""What one TG run shows."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from app.arrays import Floats
from app.thermal.characteristics import (
    LEAST_LOSS_PCT,
    PEAK_REACH_C,
    Burning,
    end_of_drying,
)
from app.thermal.curves import STEP_C, blurred, dtg, smoothed_tg
from app.thermal.data import Ramp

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


def rates_agree(measured_c_min: float, stated_c_min: float) -> bool:
    return abs(measured_c_min - stated_c_min) <= RATE_TOLERANCE * stated_c_min


def nominal_rate_c_min(measured: float, stated: float | None) -> float:
    """The programmed heating rate, by which runs are grouped: 9.88 and 10.1 are both 10."""
    # A stated rate may itself be a measured one, such as 9.9, so it is rounded in the same way.
    rate = stated if stated is not None and rates_agree(measured, stated) else measured
    usual = float(_USUAL_RATES_C_MIN[np.abs(_USUAL_RATES_C_MIN - rate).argmin()])
    return usual if rates_agree(rate, usual) else float(f"{rate:.2g}")


def run_curves(ramp: Ramp) -> Curves:
    """The smoothed TG and DTG curves of a run."""
    grid_c, tg_pct = smoothed_tg(ramp)
    return Curves(grid_c, tg_pct, dtg(tg_pct, ramp.heating_rate_c_min))


def run_burning(ramp: Ramp) -> Burning:
    grid_c, tg_pct = smoothed_tg(ramp)
    return Burning.of(grid_c, tg_pct[None], ramp.heating_rate_c_min)


def moisture_pct(ramp: Ramp) -> float:
    """What the specimen had lost by the lull after drying, in % of its initial mass."""
    curves = run_curves(ramp)
    return max(0.0, 100 - float(curves.tg_pct[_dried(curves)]))


def _dried(curves: Curves) -> int:
    return int(end_of_drying(curves.temperature_c, curves.dtg_pct_min[None])[0])


def stages(ramp: Ramp) -> list[Stage]:
    """The stages that lose at least 1% of the mass, or 5% of all that is lost."""
    from scipy.signal import find_peaks

    curves = run_curves(ramp)
    grid_c, tg_pct = curves.temperature_c, curves.tg_pct
    dried = _dried(curves)
    rates = blurred(curves.dtg_pct_min, 2 * STEP_C)
    # The added zero lets a stage count that is still rising when the run ends.
    late = np.append(rates[dried:], 0)
    peaks, found = find_peaks(
        late, prominence=0.015 * late.max(), distance=round(PEAK_REACH_C / STEP_C)
    )
    peaks = peaks[found["prominences"] >= 0.2 * late[peaks]] + dried
    valleys = [a + int(rates[a:b].argmin()) for a, b in pairwise(peaks)]
    borders = sorted({0, dried, *valleys, len(grid_c) - 1})
    least_pct = min(LEAST_LOSS_PCT, max(0.05 * float(np.ptp(tg_pct)), 0.1))
    return [
        Stage(
            "drying" if end <= dried else "decomposition",
            float(grid_c[start]),
            float(grid_c[end]),
            float(grid_c[start + curves.dtg_pct_min[start : end + 1].argmax()]),
            float(tg_pct[start] - tg_pct[end]),
        )
        for start, end in pairwise(borders)
        if tg_pct[start] - tg_pct[end] >= least_pct
    ]
