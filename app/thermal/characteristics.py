"""Ignition, burnout, peak and the combustion index of many TG curves at once."""

from dataclasses import dataclass

import numpy as np

from app.arrays import Bools, Floats, Ints
from app.notices import Message
from app.thermal.curves import SMOOTHING_WINDOW_C, STEP_C, dtg, nearby_maximum

DRYING_ENDS_C = (105.0, 200.0)
LOWEST_END_C = 250.0
"""A ramp that ends below this shows drying at most."""
LEAST_LOSS_PCT = 1.0
BURNT_OUT = 0.98
MAJOR_PEAK = 1 / 3
"""Of the highest peak: ignition is read at the first peak that is this high."""
PEAK_REACH_C = 20.0
"""A peak is the highest point this far around, so that noise on a flank is none."""

UNITS = {
    "ignition_c": "°C",
    "burnout_c": "°C",
    "peak_c": "°C",
    "peak_rate_pct_min": "%/min",
    "combustion_index": "%²/(s²·°C³)",
}
DEFINITIONS = {
    quantity: f"{definition} Smoothing window: {SMOOTHING_WINDOW_C:g} °C."
    for quantity, definition in {
        "ignition_c": "Where the tangent to the TG curve at the first major DTG peak meets the "
        "level of the dried fuel.",
        "burnout_c": f"Where {BURNT_OUT:.0%} of the loss after drying is reached.",
        "peak_c": "The temperature of the fastest loss after drying.",
        "peak_rate_pct_min": "The fastest loss after drying.",
        "combustion_index": "S = peak rate × mean rate / (ignition² × burnout), with rates in "
        "%/s and the mean taken from the start of the ramp to burnout.",
    }.items()
}
NO_BURNING = Message(
    "no_burning",
    f"Less than {LEAST_LOSS_PCT:g}% of the mass is lost after drying, so there is no ignition, "
    "peak or burnout.",
)


def combustion_index(
    peak_rate_pct_s: Floats, mean_rate_pct_s: Floats, ignition_c: Floats, burnout_c: Floats
) -> Floats:
    """S, the paper's Eq. 1."""
    return peak_rate_pct_s * mean_rate_pct_s / (ignition_c**2 * burnout_c)


def end_of_drying(grid_c: Floats, dtg_pct_min: Floats) -> Ints:
    """For each of (n, T) curves, the index of the lull between drying and decomposition."""
    first, last = np.searchsorted(grid_c, DRYING_ENDS_C).clip(max=len(grid_c) - 1)
    return first + np.abs(dtg_pct_min[:, first : last + 1]).argmin(axis=1)


@dataclass(frozen=True)
class Burning:
    """The part of (n, T) TG curves that follows drying. A value is NaN where nothing burns."""

    grid_c: Floats
    heating_rate_c_min: float
    tg_pct: Floats
    dtg_pct_min: Floats
    dried: Ints
    peaks_pct_min: Floats
    """The DTG at each peak after drying, and 0 elsewhere."""
    dry_pct: Floats
    """The highest mass between drying and the peak: oxygen uptake is not part of the loss."""
    residue_pct: Floats

    @classmethod
    def of(cls, grid_c: Floats, tg_pct: Floats, heating_rate_c_min: float) -> "Burning":
        rates = dtg(tg_pct, heating_rate_c_min)
        dried = end_of_drying(grid_c, rates)
        columns = np.arange(len(grid_c))
        after_drying = columns >= dried[:, None]
        late = np.where(after_drying, rates, 0)
        peaks = np.where(late >= nearby_maximum(late, PEAK_REACH_C), late, 0)
        before_peak = columns <= np.maximum(peaks.argmax(axis=1), dried)[:, None]
        dry = np.where(after_drying & before_peak, tg_pct, -np.inf).max(axis=1)
        residue = np.where(after_drying, tg_pct, np.inf).min(axis=1)
        burns = (dry - residue >= LEAST_LOSS_PCT) & (grid_c[-1] >= LOWEST_END_C)
        dry = np.where(burns, dry, np.nan)
        return cls(grid_c, heating_rate_c_min, tg_pct, rates, dried, peaks, dry, residue)

    @property
    def burns(self) -> Bools:
        return np.isfinite(self.dry_pct)

    @property
    def unfinished(self) -> Bools:
        """Whether the last 25 °C lose more than half of what burnout leaves over."""
        last = self.tg_pct[:, -min(len(self.grid_c), 11)] - self.tg_pct[:, -1]
        return last > (1 - BURNT_OUT) / 2 * (self.dry_pct - self.residue_pct)

    def peak(self) -> tuple[Floats, Floats]:
        """Temperature and rate, from a parabola through the three highest points."""
        top = self.peaks_pct_min.argmax(axis=1)
        inner = top.clip(1, len(self.grid_c) - 2)
        left, middle, right = (_at(self.dtg_pct_min, inner + side) for side in (-1, 0, 1))
        bend = np.minimum(left - 2 * middle + right, -1e-12)
        offset = np.where(top == inner, ((left - right) / (2 * bend)).clip(-0.5, 0.5), 0)
        rate = _at(self.dtg_pct_min, top) + (right - left) * offset / 4
        return self._if_burning(self.grid_c[top] + offset * STEP_C), self._if_burning(rate)

    def peaks_above(self, of_highest: float) -> Bools:
        return self.peaks_pct_min >= of_highest * self.peaks_pct_min.max(axis=1, keepdims=True)

    def ignition_c(self, major_peak: float = MAJOR_PEAK) -> Floats:
        first = self.peaks_above(major_peak).argmax(axis=1)
        slope = np.maximum(_at(self.dtg_pct_min, first), 1e-12) / self.heating_rate_c_min
        crossing = self.grid_c[first] - (self.dry_pct - _at(self.tg_pct, first)) / slope
        return np.maximum(crossing, self.grid_c[self.dried])

    def burnout_c(self, of_loss: float = BURNT_OUT) -> Floats:
        level = self.dry_pct - of_loss * (self.dry_pct - self.residue_pct)
        after_drying = np.arange(len(self.grid_c)) > self.dried[:, None]
        past = (after_drying & (self.tg_pct <= level[:, None])).argmax(axis=1).clip(min=1)
        above, below = _at(self.tg_pct, past - 1), _at(self.tg_pct, past)
        return self.grid_c[past] - STEP_C * (level - below) / np.maximum(above - below, 1e-12)

    def mean_rate_pct_min(self, burnout_c: Floats) -> Floats:
        lost = self.tg_pct[:, 0] - self.dry_pct + BURNT_OUT * (self.dry_pct - self.residue_pct)
        return lost * self.heating_rate_c_min / (burnout_c - self.grid_c[0])

    def index(self, peak_rate_pct_min: Floats, ignition_c: Floats, burnout_c: Floats) -> Floats:
        mean_rate = self.mean_rate_pct_min(burnout_c)
        return combustion_index(peak_rate_pct_min / 60, mean_rate / 60, ignition_c, burnout_c)

    def values(self) -> dict[str, Floats]:
        """The quantities of `UNITS`."""
        peak_c, peak_rate = self.peak()
        ignition_c, burnout_c = self.ignition_c(), self.burnout_c()
        return {
            "ignition_c": ignition_c,
            "burnout_c": burnout_c,
            "peak_c": peak_c,
            "peak_rate_pct_min": peak_rate,
            "combustion_index": self.index(peak_rate, ignition_c, burnout_c),
        }

    def _if_burning(self, values: Floats) -> Floats:
        return np.where(self.burns, values, np.nan)


def _at(curves: Floats, columns: Ints) -> Floats:
    return curves[np.arange(len(curves)), columns]
