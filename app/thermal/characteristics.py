"""Ignition, burnout, peak and the combustion index of many TG curves at once."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from app.arrays import Bools, Floats, Ints
from app.notice_arrays import Warnings, joined, where
from app.notices import Message
from app.thermal.curves import (
    SMOOTHING_WINDOW_C,
    STEP_C,
    blurred,
    dtg,
    nearby_maximum,
    top_of_parabola,
)

DRYING_ENDS_C = (105.0, 200.0)
LOWEST_END_C = 250.0
"""A ramp that ends below this shows drying at most."""
LEAST_LOSS_PCT = 1.0
BURNT_OUT = 0.98
USUAL_END_C = 900.0
"""Burnout is a part of the loss, so a slow tail counts up to here, where most programmes end."""
_NEAR_END_C = 25.0
_TAIL_C, _TAIL_GOES_ON_C, _BURNOUT_MOVES_C = 50.0, 100.0, 30.0
OF_THE_TAIL = ("burnout_c", "combustion_index")
"""The values that a curve cannot give if it ends too soon."""
FIRST_STAGE = (0.03, 1 / 3)
"""Of the highest peak: an earlier one starts to count for ignition, and counts in full."""
EARLIEST_STAGE, LATEST_STAGE = (0.01, 0.1), (1 / 3, 0.6)
"""The same for the ends of the interval of ignition."""
_VALLEY = (0.02, 0.15)
"""How far the rate must fall after a peak to start to set it apart, and to do so in full."""
_LOST_BY_VALLEY = (0.005, 0.03)
"""The same for the part of the loss that is over by then. Noise makes peaks, and loses nothing."""
_LEAST_RISE_PCT_C = 0.008
_SHOULDER_REACH_C = 120.0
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
        "level of the dried fuel. A minor stage before it counts in part.",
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
NO_PEAK = Message(
    "no_peak",
    "The rate of loss only falls after drying, so there is no ignition, peak or burnout.",
)
STILL_RISING = Message(
    "peak_not_reached",
    "The rate of loss is highest where the curve ends, so there is no ignition, peak or burnout. "
    "Run the fuel to a higher temperature.",
)


def combustion_index(
    peak_rate_pct_s: Floats, mean_rate_pct_s: Floats, ignition_c: Floats, burnout_c: Floats
) -> Floats:
    """Return S, the paper's Eq. 1."""
    return peak_rate_pct_s * mean_rate_pct_s / (ignition_c**2 * burnout_c)


def end_of_drying(grid_c: Floats, dtg_pct_min: Floats) -> Ints:
    """Return for each of (n, T) curves the index of the lull between drying and decomposition."""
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
    rise_pct_min: Floats
    """The blurred DTG above its lowest since drying, so that the tail of drying is no stage."""

    @classmethod
    def of(cls, grid_c: Floats, tg_pct: Floats, heating_rate_c_min: float) -> "Burning":
        """Find where each curve burns."""
        rates = dtg(tg_pct, heating_rate_c_min)
        dried = end_of_drying(grid_c, rates)
        columns = np.arange(len(grid_c))
        after_drying = columns >= dried[:, None]
        smooth = blurred(rates, 2 * STEP_C)
        lowest = np.minimum.accumulate(np.where(after_drying, smooth, np.inf), axis=1)
        rise = (smooth - lowest.clip(min=0)).clip(min=0)
        late = np.where(rise > 0.02 * rise.max(axis=1, keepdims=True), rates, 0)
        peaks = np.where(late >= nearby_maximum(late, PEAK_REACH_C), late, 0)
        before_peak = columns <= np.maximum(peaks.argmax(axis=1), dried)[:, None]
        dry = np.where(after_drying & before_peak, tg_pct, -np.inf).max(axis=1)
        residue = np.where(after_drying, tg_pct, np.inf).min(axis=1)
        return cls(grid_c, heating_rate_c_min, tg_pct, rates, dried, peaks, dry, residue, rise)

    @cached_property
    def _lacks(self) -> dict[Message, Bools]:
        loses = (self.dry_pct - self.residue_pct >= LEAST_LOSS_PCT) & (
            self.grid_c[-1] >= LOWEST_END_C
        )
        rises = self.rise_pct_min.max(axis=1) >= _LEAST_RISE_PCT_C * self.heating_rate_c_min
        at_end = self.rise_pct_min.argmax(axis=1) >= len(self.grid_c) - 2
        return {NO_BURNING: ~loses, NO_PEAK: loses & ~rises, STILL_RISING: loses & rises & at_end}

    @cached_property
    def burns(self) -> Bools:
        """Whether each curve has characteristic values."""
        return ~np.any(list(self._lacks.values()), axis=0)

    def reasons(self) -> Warnings:
        """Return why each curve has no values; no notice where it has."""
        return joined(*(where(lacks, message()) for message, lacks in self._lacks.items()))

    @cached_property
    def unfinished(self) -> Bools:
        """Whether the curve ends in a fast loss, or in a slow tail that would move its burnout."""
        goes_on_c = np.clip(USUAL_END_C - self.grid_c[-1], 0, _TAIL_GOES_ON_C)
        more = self._lost_in_last(_TAIL_C).clip(min=0) * goes_on_c / _TAIL_C
        later_c = self.burnout_c(np.minimum(BURNT_OUT * (1 + more), 0.9999))
        is_fast = self._lost_in_last(_NEAR_END_C) > (1 - BURNT_OUT) / 2
        return is_fast | (later_c - self.burnout_c() > _BURNOUT_MOVES_C)

    def _lost_in_last(self, span_c: float) -> Floats:
        """As a part of the loss after drying."""
        first = max(len(self.grid_c) - 1 - round(span_c / STEP_C), 0)
        lost_pct = self.tg_pct[:, first] - self.tg_pct[:, -1]
        return lost_pct / np.maximum(self.dry_pct - self.residue_pct, 1e-9)

    @property
    def cut_short(self) -> Bools:
        """Whether the curve is unfinished, and ends before a usual programme does."""
        return self.unfinished & (self.grid_c[-1] < USUAL_END_C - _NEAR_END_C)

    def peak(self) -> tuple[Floats, Floats]:
        """Return the temperature and rate, from a parabola through the three highest points."""
        top = self.peaks_pct_min.argmax(axis=1)
        offset, rate = top_of_parabola(self.dtg_pct_min, top)
        return self._if_burning(self.grid_c[top] + offset * STEP_C), self._if_burning(rate)

    def peaks_above(self, of_highest: float) -> Bools:
        """Return where there is a peak of at least this part of the highest."""
        return self.peaks_pct_min >= of_highest * self.peaks_pct_min.max(axis=1, keepdims=True)

    def ignition_c(self, counts: tuple[float, float] = FIRST_STAGE) -> Floats:
        """Return the first stage's ignition, moved towards the next as far as that stage is minor.

        A choice of one stage would jump by hundreds of degrees at some share of a blend.
        """
        height, apart, ignitions_c = self._stages_so_far
        counted = np.maximum.accumulate(np.interp(height, counts, (0, 1)) * apart, axis=1)
        counted[:, -1] = 1
        found_c = (np.diff(counted, axis=1, prepend=0) * ignitions_c).sum(axis=1)
        return np.minimum(found_c.clip(min=self.grid_c[self.dried]), self.peak()[0])

    def with_shoulders_apart(self, growth_per_c: Floats) -> "Burning":
        """Return these curves with a stage ending wherever the DTG grows by less than (n,)."""
        peak_c = self.grid_c[self.peaks_pct_min.argmax(axis=1)]
        before_c = (peak_c[:, None] - self.grid_c).clip(0, _SHOULDER_REACH_C)
        tilt = np.exp(growth_per_c[:, None] * before_c)
        return replace(self, rise_pct_min=self.rise_pct_min * tilt)

    @cached_property
    def _stages_so_far(self) -> tuple[Floats, Floats, Floats]:
        """(n, T): the highest peak so far: its height, how well it is set apart, its ignition."""
        rise, columns = self.rise_pct_min, np.arange(len(self.grid_c))
        highest = np.maximum.accumulate(rise, axis=1)
        top = np.maximum.accumulate(np.where(rise >= highest, columns, 0), axis=1)
        lost_pct = self.dry_pct[:, None] - self.tg_pct
        whole_pct = np.maximum(self.dry_pct - self.residue_pct, 1e-9)[:, None]
        apart = np.interp(1 - rise / (highest + 1e-12), _VALLEY, (0, 1))
        apart *= np.interp(lost_pct / whole_pct, _LOST_BY_VALLEY, (0, 1))
        slope = np.maximum(self.dtg_pct_min, rise / 2 + 1e-12) / self.heating_rate_c_min
        crossings_c = (self.grid_c - lost_pct / slope).clip(self.grid_c[0], self.grid_c)
        return highest / (highest[:, -1:] + 1e-12), apart, np.take_along_axis(crossings_c, top, 1)

    def burnout_c(self, of_loss: float | Floats = BURNT_OUT) -> Floats:
        """Return where this part of the loss after drying is reached."""
        level = self.dry_pct - of_loss * (self.dry_pct - self.residue_pct)
        after_drying = np.arange(len(self.grid_c)) > self.dried[:, None]
        past = (after_drying & (self.tg_pct <= level[:, None])).argmax(axis=1).clip(min=1)
        above, below = _at(self.tg_pct, past - 1), _at(self.tg_pct, past)
        early_c = STEP_C * (level - below) / np.maximum(above - below, 1e-12)
        return self._if_burning(self.grid_c[past] - early_c)

    def mean_rate_pct_min(self, burnout_c: Floats) -> Floats:
        """Return the mean rate from the start of the ramp to burnout."""
        lost = self.tg_pct[:, 0] - self.dry_pct + BURNT_OUT * (self.dry_pct - self.residue_pct)
        return lost * self.heating_rate_c_min / (burnout_c - self.grid_c[0])

    def index(self, peak_rate_pct_min: Floats, ignition_c: Floats, burnout_c: Floats) -> Floats:
        """Return the combustion index S."""
        mean_rate = self.mean_rate_pct_min(burnout_c)
        return combustion_index(peak_rate_pct_min / 60, mean_rate / 60, ignition_c, burnout_c)

    def values(self) -> dict[str, Floats]:
        """Return the quantities of `UNITS`."""
        peak_c, peak_rate = self.peak()
        ignition_c, burnout_c = self.ignition_c(), self.burnout_c()
        return {
            "ignition_c": ignition_c,
            "burnout_c": burnout_c,
            "peak_c": peak_c,
            "peak_rate_pct_min": peak_rate,
            "combustion_index": self.index(peak_rate, ignition_c, burnout_c),
        }

    def readings(self) -> dict[str, Floats]:
        """Return the values as measurements, which have no interval: NaN for what is cut off."""
        values = self.values()
        return values | {n: np.where(self.cut_short, np.nan, values[n]) for n in OF_THE_TAIL}

    def _if_burning(self, values: Floats) -> Floats:
        return np.where(self.burns, values, np.nan)


def _at(curves: Floats, columns: Ints) -> Floats:
    return curves[np.arange(len(curves)), columns]
