"""The kinetics of one material in one gas, from its runs at one or more heating rates."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from app.arrays import Floats
from app.kinetics import coats_redfern, isoconversional, isothermal
from app.kinetics.arrhenius import KELVIN, LEAST_RATES, POSSIBLE_KJ_MOL, Energies
from app.kinetics.conversion import LEVELS, Conversions, temperatures_k
from app.kinetics.rate_series import RateSeries, kas_slope_per_k
from app.notices import NONE, Message, Notices, Severity
from app.thermal.characteristics import BURNT_OUT
from app.thermal.curves import STEP_C, dtg, grid_between, top_of_parabola
from app.thermal.data import Ramp, Replicates
from app.thermal.heating_rates import rate_series
from app.thermal.single_run import Curves, Stage, by_rate, run_burning, stages
from app.thermal.warnings import series_warnings

HELD_CONVERSIONS = np.array([0.1, 0.5, 0.9, BURNT_OUT])
_NARROW_RATIO = 3.0
_SAME_PEAK = 0.2
"""Peaks at two rates are one reaction if their conversions are this near."""
_TAIL_C, _GOES_ON_C = 50.0, 250.0
"""The loss per degree over a run's last degrees is taken to go on for so many more."""
_NOTHING_LEFT = 0.005
_TAIL_KJ_MOL = np.array([50.0, 400.0])
_MOST_UNCERTAIN = 30.0
"""A time is given only if the top of its interval is at most this many times the bottom."""

TOO_FEW_RATES = Message(
    "too_few_rates",
    "It was run only at {rates} °C/min. This needs runs at three or more heating rates.",
)
_NOT_FIXED = Message(
    "energy_not_fixed",
    "Where there is no energy, faster heating does not delay the runs in step.",
)
_WEAK = Message(
    "single_rate_estimate",
    "A weak estimate, from a single heating rate and an assumed first-order reaction. Run three or "
    "more rates.",
    Severity.EXTRAPOLATION,
)
_NARROW = Message(
    "rates_close", "The rates are close together. ICTAC advises a range of five times or more."
)
_UNFINISHED = Message(
    "conversion_unfinished",
    "Mass is still being lost at {last_c:.0f} °C, where conversion is taken as 1. Run it to a "
    "higher temperature.",
)
_OUTSIDE = Message(
    "temperature_outside_data",
    "The runs show it reacting only from {first_c:.0f} to {last_c:.0f} °C.",
)
_TIME_NOT_FIXED = Message(
    "time_not_fixed",
    "The ramps reach this conversion too far from {temperature_c:g} °C, or too unevenly, to fix a "
    "time.",
)


@dataclass(frozen=True)
class ActivationEnergy:
    """One method's result at a conversion, a peak or a stage. NaN comes with its reason."""

    method: str
    conversion: float
    temperature_c: float
    """Where that conversion is reached, on average over the rates."""
    kj_mol: float
    low: float
    high: float
    r_squared: float
    warning: Notices
    stage: int | None = None
    heating_rate_c_min: float | None = None


@dataclass(frozen=True)
class HeldTime:
    """The minutes to a conversion at a constant temperature, with their 90% interval."""

    conversion: float
    minutes: float
    low: float
    high: float
    warning: Notices


@dataclass(frozen=True)
class KineticAnalysis:
    material: str
    runs: Replicates
    """Each shows burning, and was not cut short."""
    atmosphere: str = "unknown"
    several_samples: bool = False
    doubt_c: float = 0.0
    """Half the 90% interval of where the curves lie, if they are predicted."""

    @classmethod
    def of(
        cls,
        material: str,
        runs: Replicates,
        atmosphere: str = "unknown",
        *,
        several_samples: bool = False,
    ) -> "KineticAnalysis | None":
        """Return the analysis of the runs that are whole; None if none has a peak."""
        burnt_c = np.array([run_burning(run).burnout_c(0.9)[0] for run in runs])
        if np.isnan(burnt_c).all():
            return None
        needed_c = burnt_c[np.nanargmax([run.temperature_c[-1] for run in runs] + 0 * burnt_c)]
        pairs = zip(runs, np.isfinite(burnt_c), strict=True)
        whole = tuple(r for r, burns in pairs if burns and r.temperature_c[-1] >= needed_c)
        return cls(material, whole, atmosphere, several_samples)

    @cached_property
    def rates_c_min(self) -> list[float]:
        """Return the programmed rates, slowest first."""
        return list(by_rate(self.runs))

    @cached_property
    def series(self) -> RateSeries:
        """The mean curve at each rate, over the temperatures that all runs cover."""
        firsts, lasts = zip(*(run.temperature_c[[0, -1]] for run in self.runs), strict=True)
        grid_c = grid_between(max(firsts), min(lasts))
        return rate_series(grid_c, self.runs, self.atmosphere, several_samples=self.several_samples)

    @cached_property
    def conversions(self) -> Conversions:
        """Return the mean temperature of each conversion at each rate."""
        groups = by_rate(self.runs)
        kelvin = [
            np.mean([_temperatures_k(r, _first_c(r), self._last_c(rate)) for r in runs], axis=0)
            for rate, runs in groups.items()
        ]
        rates = [np.mean([run.heating_rate_c_min for run in runs]) for runs in groups.values()]
        return Conversions(np.array(rates), np.array(kelvin))

    def _last_c(self, rate_c_min: float) -> float:
        """Where conversion is 1: a run has lost what the fastest has by the end.

        Counted to one temperature, slower runs would get further in a tail that outlasts the ramp,
        and its energy would seem too high. A residue that differs more than a delay explains stays.
        """
        series, last_c = self.series, float(self.series.grid_c[-1])
        if self._still_to_lose < _NOTHING_LEFT:
            return last_c
        n = np.abs(np.log(series.rates_c_min / rate_c_min)).argmin()
        burning = series.tg_pct[:, series.dried :]
        lost = 1 - burning / burning[:, :1].clip(min=1)
        grid_c = series.grid_c[series.dried :]
        as_far_c = np.interp(lost[-1, -1], np.maximum.accumulate(lost[n]), grid_c)
        delays_k = kas_slope_per_k(np.array(last_c), _TAIL_KJ_MOL)
        delays_k *= np.log(series.rates_c_min[-1] / series.rates_c_min[n])
        return float(np.clip(as_far_c, *(1 / (1 / (last_c + KELVIN) + delays_k) - KELVIN)))

    @cached_property
    def _still_to_lose(self) -> float:
        """What the fastest run may lose beyond its end, as a part of what it has lost."""
        grid_c, tg_pct = self.series.grid_c, self.series.tg_pct[-1]
        last = grid_c >= grid_c[-1] - _TAIL_C
        per_c = -np.polyfit(grid_c[last], tg_pct[last], 1)[0]
        more_pct = max(min(per_c * _GOES_ON_C, tg_pct[-1]), 0)
        return float(more_pct / max(np.ptp(tg_pct[self.series.dried :]), 1))

    @cached_property
    def lacking(self) -> Notices:
        """Why there is no model-free result; no notice if there is."""
        rates = " and ".join(f"{rate:g}" for rate in self.rates_c_min)
        return NONE + TOO_FEW_RATES(rates=rates) if len(self.rates_c_min) < LEAST_RATES else NONE

    @cached_property
    def _cautions(self) -> Notices:
        series, rates = self.series, self.rates_c_min
        unfinished = self._still_to_lose > (1 - BURNT_OUT) / 2
        return Notices(
            *series_warnings(series, self.material),
            *[_NARROW()] * (rates[-1] < _NARROW_RATIO * rates[0]),
            *[_UNFINISHED(last_c=series.grid_c[-1])] * unfinished,
        )

    def _rival_pairs(self, runs: Conversions) -> list[Conversions]:
        """If a run may be off the true line, any pair of rates may be the one that is on it."""
        return runs.neighbours() if self.series.unconfirmed or self.series.self_heating else []

    def energies(self) -> list[ActivationEnergy]:
        """Return every method's results: model-free with three rates, else Coats-Redfern's."""
        if self.lacking:
            return list(self._coats_redfern())
        by_conversion = [
            row for name in isoconversional.METHODS for row in self.by_conversion(name)
        ]
        return [*by_conversion, *self._kissinger()]

    def by_conversion(self, method: str = isoconversional.PUBLISHED) -> list[ActivationEnergy]:
        """Return one isoconversional method's results. It needs three rates."""
        levels, runs = isoconversional.CONVERSIONS, self.conversions
        fit = isoconversional.METHODS[method]
        return list(self._rows(method, levels, runs.at(levels), runs, lambda own: fit(own, levels)))

    def _rows(
        self,
        method: str,
        levels: Floats,
        kelvin: Floats,
        runs: Conversions,
        fit: Callable[[Conversions], Energies],
        stage: int | None = None,
    ) -> Iterator[ActivationEnergy]:
        found = fit(runs)
        # What makes a reaction earlier lowers its energy at least in proportion.
        half = np.hypot(found.half_width_kj_mol, found.kj_mol * self.doubt_c / kelvin.mean(axis=0))
        lows, highs = found.kj_mol - half, found.kj_mol + half
        for rival in map(fit, self._rival_pairs(runs)):
            # A pair that fixes no energy is hardly delayed, as by the highest energy of all.
            top = np.nan_to_num(rival.kj_mol + rival.half_width_kj_mol, nan=POSSIBLE_KJ_MOL[1])
            bottom = np.nan_to_num(rival.kj_mol - rival.half_width_kj_mol, nan=np.inf)
            lows, highs = (
                np.minimum(lows, bottom),
                np.maximum(highs, top.clip(max=POSSIBLE_KJ_MOL[1])),
            )
        numbers = np.c_[levels, kelvin.mean(axis=0) - KELVIN, found.kj_mol, lows, highs]
        for (level, at_c, energy, low, high), r_squared in zip(
            numbers.tolist(), found.r_squared.tolist(), strict=True
        ):
            warning = self._cautions + _NOT_FIXED() if np.isnan(energy) else self._cautions
            yield ActivationEnergy(
                method, level, at_c, energy, low, high, r_squared, warning, stage
            )

    @cached_property
    def _stages(self) -> list[list[Stage]]:
        """For each rate, those that have a peak."""
        grid_c = self.series.grid_c
        found = (stages(Curves(grid_c, tg, dtg(tg, 1.0))) for tg in self.series.tg_pct)
        return [[stage for stage in each if stage.ignition_c] for each in found]

    def _kissinger(self) -> Iterator[ActivationEnergy]:
        """Each peak of the middle rate, with the peaks at about its conversion at the others."""
        grid_c, runs, middle = self.series.grid_c, self.conversions, len(self._stages) // 2
        peaks_k, levels = [], []
        for tg_pct, found, kelvin in zip(
            self.series.tg_pct, self._stages, runs.temperature_k, strict=False
        ):
            tops = np.searchsorted(grid_c, [stage.peak_c for stage in found])
            offsets, _ = top_of_parabola(np.tile(dtg(tg_pct, 1.0), (len(tops), 1)), tops)
            peaks_k.append(grid_c[tops] + STEP_C * offsets + KELVIN)
            levels.append(np.interp(peaks_k[-1], kelvin, LEVELS))
        for n, level in enumerate(levels[middle]):
            matched = {
                rate: peaks_k[rate][nearest]
                for rate, own in enumerate(levels)
                if len(own)
                and abs(own[nearest := np.abs(own - level).argmin()] - level) < _SAME_PEAK
                and np.abs(levels[middle] - own[nearest]).argmin() == n
            }
            kelvin = np.array(list(matched.values()))[:, None]
            peaks = Conversions(runs.rates_c_min[list(matched)], kelvin.repeat(len(LEVELS), axis=1))
            fit = _at_peak if len(matched) >= LEAST_RATES else _not_fixed
            yield from self._rows("kissinger", np.array([level]), kelvin, peaks, fit, n + 1)

    def _coats_redfern(self) -> Iterator[ActivationEnergy]:
        series, warning = self.series, NONE + _WEAK()
        factors = coats_redfern.RANGE
        if series.shows_self_heating:
            factors = coats_redfern.SELF_HEATED_RANGE
            warning += series_warnings(series, self.material)
        for n, (rate, found) in enumerate(zip(series.rates_c_min, self._stages, strict=True)):
            mean = Ramp(series.grid_c, series.tg_pct[n], rate)
            for number, stage in enumerate(found, 1):
                kelvin = _temperatures_k(mean, stage.start_c, stage.end_c)
                energy, r_squared = coats_redfern.coats_redfern(kelvin)
                low, high = (energy * factor for factor in factors)
                level = np.interp(stage.peak_c + KELVIN, self.conversions.temperature_k[n], LEVELS)
                numbers = (float(level), stage.peak_c, energy, low, high, r_squared)
                yield ActivationEnergy("coats_redfern", *numbers, warning, number, float(rate))

    def held_at(self, temperature_c: float) -> list[HeldTime]:
        """Return the times to each of `HELD_CONVERSIONS`, the last of which is burnout."""
        reason = self.lacking
        first_c, last_c = isothermal.measured_range_c(self.conversions)
        if not reason and not first_c <= temperature_c <= last_c:
            reason += _OUTSIDE(first_c=first_c, last_c=last_c)
        if reason:
            return [
                HeldTime(level, np.nan, np.nan, np.nan, reason)
                for level in HELD_CONVERSIONS.tolist()
            ]
        held = temperature_c, HELD_CONVERSIONS, self._still_to_lose, self.doubt_c
        minutes = isothermal.minutes_to(self.conversions, *held)
        for pair in self._rival_pairs(self.conversions):
            _, low_min, high_min = isothermal.minutes_to(pair, *held)
            minutes[1:] = np.minimum(minutes[1], low_min), np.maximum(minutes[2], high_min)
        unfixed = self._cautions + _TIME_NOT_FIXED(temperature_c=temperature_c)
        return [
            HeldTime(level, value, low, high, self._cautions)
            if high <= _MOST_UNCERTAIN * low
            else HeldTime(level, np.nan, np.nan, np.nan, unfixed)
            for level, value, low, high in np.c_[HELD_CONVERSIONS, minutes.T].tolist()
        ]


def _first_c(run: Ramp) -> float:
    """Conversion counts from the dried fuel's highest mass."""
    burning = run_burning(run)
    (dried,), (tg_pct,) = burning.dried, burning.tg_pct
    return float(burning.grid_c[dried + np.argmax(tg_pct[dried:] == burning.dry_pct)])


def _at_peak(peaks: Conversions) -> Energies:
    return isoconversional.kissinger(peaks.rates_c_min, peaks.temperature_k[:, :1])


def _not_fixed(_: Conversions) -> Energies:
    return Energies(*np.full((3, 1), np.nan))


def _temperatures_k(run: Ramp, first_c: float, last_c: float) -> Floats:
    """At each level of the loss between two temperatures."""
    inside = (run.temperature_c >= first_c) & (run.temperature_c <= last_c)
    along_c = np.r_[first_c, run.temperature_c[inside], last_c]
    # Noise would push the highest and lowest readings apart, so the ends are means over a step.
    around_c = grid_between(first_c, last_c)[:, None] + STEP_C * np.linspace(-0.5, 0.5, 9)
    means_pct = np.interp(around_c, run.temperature_c, run.mass_pct).mean(axis=1)
    lost_pct = means_pct[0] - np.interp(along_c, run.temperature_c, run.mass_pct)
    return temperatures_k(along_c, lost_pct / max(means_pct[0] - means_pct.min(), 1e-9))
