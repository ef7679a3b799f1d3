"""Subtract a blank run: what buoyancy and drift make an empty crucible seem to weigh."""

from dataclasses import dataclass, replace

import numpy as np

from app.arrays import Floats
from app.errors import RefusedError
from app.intake.tg.columns import MILLIGRAMS, SECONDS
from app.intake.tg.preamble import stated_in
from app.intake.tg.ramp import find_ramp
from app.intake.tg.signals import Signals, celsius
from app.intake.tg.table import TgTable
from app.notices import Message
from app.thermal.data import Ramp
from app.thermal.single_run import rates_agree

_MARGIN_C = 15.0
_MOST_DRIFT_PCT = 25.0

_SUBTRACTED = Message(
    "blank_subtracted", "The blank {name} is subtracted: {most_pct:.2g}% of the specimen at most."
)
_NEEDS_MASS = "The blank is in mg, but the run gives only percentages."
_NO_MASS = Message(
    "no_sample_mass",
    f"{_NEEDS_MASS} Give the specimen's mass in mg with --sample-mass.",
    page=f'{_NEEDS_MASS} Fill in "Sample mass".',
)


@dataclass(frozen=True)
class Blank:
    name: str
    temperature_c: Floats
    """Rising."""
    reading: Floats
    in_mg: bool
    """Otherwise in % of the specimen that it is subtracted from."""
    heating_rate_c_min: float | None


def blank_of(name: str, readings: TgTable) -> Blank:
    """Return the readings of a blank while it is heated."""
    layout = readings.layout
    table = np.array(readings.rows).reshape(-1, len(layout.columns))
    table = table[(np.abs(table) < 1e12).all(axis=1)]
    if len(table) < 2 or layout.mass.per or not layout.mass.unit:
        raise RefusedError("A blank needs a column of masses, with mg or % in its header.")
    temperature_c = celsius(table[:, 0], layout.temperature, [], [])
    stated_mg = stated_in(readings.before, readings.after).initial_mass_mg
    mg = MILLIGRAMS.get(layout.mass.unit, stated_mg / 100 if stated_mg else None)
    rate_c_min = None
    if layout.time and layout.time.unit:
        time_s = np.cumsum(np.diff(table[:, 2], prepend=0).clip(min=0)) * SECONDS[layout.time.unit]
        rate_c_min = find_ramp(temperature_c, time_s, np.zeros(len(table))).ramp.heating_rate_c_min
    reached_c, first = np.unique(np.maximum.accumulate(temperature_c), return_index=True)
    reading = table[first, 1] * (mg or 1) * (-1 if _counts_loss(readings) else 1)
    return Blank(name, reached_c, reading, mg is not None, rate_c_min)


def _counts_loss(readings: TgTable) -> bool:
    return readings.layout.mass.is_loss and abs(readings.rows[0][1]) < 50


def subtracted(blank: Blank, signals: Signals, ramp: Ramp) -> Signals:
    """Return a run's signals less the blank's change since the run's first temperature."""
    first_c, last_c = blank.temperature_c[[0, -1]]
    if first_c > ramp.temperature_c[0] + _MARGIN_C or last_c < ramp.temperature_c[-1] - _MARGIN_C:
        raise RefusedError(
            f"The blank covers only {first_c:.0f}–{last_c:.0f} °C. Run it with the same programme."
        )
    rate = blank.heating_rate_c_min
    if rate and not rates_agree(rate, ramp.heating_rate_c_min):
        raise RefusedError(
            f"The blank was heated at {rate:.3g} °C/min and the specimen at"
            f" {ramp.heating_rate_c_min:.3g}. Run it with the same programme."
        )
    drift_pct = np.interp(signals.temperature_c, blank.temperature_c, blank.reading)
    drift_pct -= drift_pct[0]
    if blank.in_mg:
        if not signals.initial_mass_mg:
            raise RefusedError(_NO_MASS())
        drift_pct *= 100 / signals.initial_mass_mg
    if (most_pct := float(np.abs(drift_pct).max())) > _MOST_DRIFT_PCT:
        raise RefusedError(
            f"The blank changes by {most_pct:.0f}% of the specimen's mass, which no empty crucible"
            " does. Check which file is the blank."
        )
    return replace(
        signals,
        mass_pct=signals.mass_pct - drift_pct,
        final_mass_pct=signals.final_mass_pct - float(drift_pct[-1]),
        notices=[*signals.notices, _SUBTRACTED(name=blank.name, most_pct=most_pct)],
    )
