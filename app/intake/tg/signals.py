"""The readings of a TG export in °C, seconds and percent of the initial mass."""

from dataclasses import dataclass

import numpy as np

from app.arrays import Bools, Floats, Ints
from app.errors import RefusedError
from app.intake.tg.columns import MILLIGRAMS, SECONDS, Column, Layout
from app.intake.tg.table import TgTable
from app.notices import Message, Notice

_LEAST_ROWS = 10
_TEMPERATURES_C = (-200.0, 2500.0)
_MASSES_PCT = (-25.0, 200.0)
_ROOM_K = (273.0, 330.0)
_SPIKE_C, _SPIKE_PCT = 25.0, 3.0
_BELOW_ZERO_PCT = -0.5
_COARSE_PCT = 0.15

_CHANGE = '"{header}" is a change of mass, but the file does not say of how much.'
NO_SAMPLE_MASS = Message(
    "no_sample_mass",
    f"{_CHANGE} Give the specimen's mass in mg with --sample-mass.",
    page=f'{_CHANGE} Fill in "Sample mass".',
)
_NO_TIME = "The table has no time column."
NO_TIME = Message(
    "no_time_column",
    f"{_NO_TIME} Give the rate with --heating-rate.",
    page=f'{_NO_TIME} Give the rate under "Heating rate".',
)
_INTEGRATED = Message(
    "dtg_integrated", 'The file has no mass: it is the integral of "{header}", from 100%.'
)
_BELOW_ZERO = Message(
    "mass_below_zero",
    "The mass falls below zero, to {least_pct:.1f}%: the balance drifted, or the sample mass is "
    "wrong. The loss is scaled to end at 0%. Subtract a blank run if there is one.",
)
_ROUNDED = Message(
    "mass_rounded",
    "The mass is rounded to steps of {step_pct:.2g}% of the specimen, which are smoothed out. "
    "Export it with more digits.",
)

Said = list[str | Notice]


@dataclass(frozen=True)
class Signals:
    temperature_c: Floats
    mass_pct: Floats
    time_s: Floats | None
    """In the file's own unit, if `time_has_unit` is false."""
    time_has_unit: bool
    initial_mass_mg: float | None
    final_mass_pct: float
    notices: Said
    suspicions: list[str]


def signals_of(
    readings: TgTable, stated_mass_mg: float | None, rate_c_min: float | None = None
) -> Signals:
    """Convert a table's readings. The rate is needed to integrate a DTG with no time beside it."""
    layout = readings.layout
    table = np.array(readings.rows).reshape(-1, len(layout.columns))
    lines = np.array(readings.line_numbers)
    table[np.abs(table) > 1e12] = np.nan
    if layout.time:
        # TA's software marks events with rows whose time is -1, -2 or -3.
        measured = ~np.isin(table[:, 2], (-1, -2, -3))
        table, lines = table[measured], lines[measured]
    whole = np.isfinite(table).all(axis=1)
    for column, values in zip(layout.columns, table.T, strict=True):
        _check_numbers(values, lines, column)
    if whole.sum() < _LEAST_ROWS:
        raise RefusedError(
            f"The table has {whole.sum()} complete rows, and a TG run needs at least"
            f" {_LEAST_ROWS}. Export the whole run."
        )
    if layout.time and (np.diff(table[whole, 2]) < 0).mean() > 0.9:
        table, lines, whole = table[::-1], lines[::-1], whole[::-1]

    notices: Said = []
    suspicions: list[str] = []
    chosen = layout.temperature.header
    if any(other.header != chosen for other in layout.other_temperatures):
        notices.append(f'Several columns hold a temperature: "{chosen}" is used.')
    mass = layout.mass
    if mass.per:
        table, lines, whole = table[whole], lines[whole], whole[whole]
        table[:, 1] = _integrated(table, lines, layout, rate_c_min)
        notices.append(_INTEGRATED(header=mass.header))
    weighed = np.isfinite(table[:, 1])
    mass_pct, initial_mg = _percent(table[weighed, 1], mass, stated_mass_mg, notices, suspicions)
    table[weighed, 1] = mass_pct
    table, lines = table[whole], lines[whole]
    table[:, 0] = celsius(table[:, 0], layout.temperature, notices, suspicions)
    if not whole[: np.flatnonzero(whole)[-1]].all():
        notices.append(f"{(~whole).sum()} rows with an empty cell were left out.")
    spikes = _spikes(table[:, 0], _SPIKE_C) | _spikes(table[:, 1], _SPIKE_PCT)
    if spikes.any():
        notices.append(
            f"{spikes.sum()} lone readings far from their neighbours were left out,"
            f" the first on line {lines[spikes][0]}."
        )
        table, lines = table[~spikes], lines[~spikes]
    _check_range(table[:, 0], lines, layout.temperature, _TEMPERATURES_C, "°C")
    _check_range(table[:, 1], lines, layout.mass, _MASSES_PCT, "% of the initial mass")
    _check_one_run(table, lines)
    table[:, 1] = _unrounded(table[:, 1], notices)
    time_unit = layout.time.unit if layout.time else None
    return Signals(
        table[:, 0],
        table[:, 1],
        _elapsed(table, lines) * SECONDS.get(time_unit or "", 1.0) if layout.time else None,
        time_unit is not None,
        initial_mg,
        float(mass_pct[-1]),
        notices,
        suspicions,
    )


def below_zero(signals: Signals) -> list[Notice]:
    """Return the notice for a mass that falls below zero, if it does."""
    least_pct = float(np.quantile(signals.mass_pct, 0.01))
    return [_BELOW_ZERO(least_pct=least_pct)] if least_pct < _BELOW_ZERO_PCT else []


def _integrated(table: Floats, lines: Ints, layout: Layout, rate_c_min: float | None) -> Floats:
    """The change of mass, negative for a loss whichever sign the file gives to one."""
    per, rise_c = (
        layout.mass.per or "C",
        np.diff(table[:, 0]) / (1.8 if layout.temperature.unit == "F" else 1),
    )
    if per == "C":
        steps = rise_c
    elif layout.time and layout.time.unit:
        steps = np.diff(_elapsed(table, lines)) * SECONDS[layout.time.unit] / SECONDS[per]
    elif rate_c_min:
        steps = rise_c / rate_c_min * 60 / SECONDS[per]
    else:
        raise RefusedError(NO_TIME())
    change = np.r_[0, np.cumsum(steps * (table[1:, 1] + table[:-1, 1]) / 2)]
    return -change * np.sign(change[-1])


def _unrounded(mass_pct: Floats, notices: Said) -> Floats:
    """A staircase has a DTG peak at every step, so draw a curve through the middle of each."""
    steps = np.diff(mass_pct)
    at = np.flatnonzero(steps)
    step_pct = float(np.abs(steps[at]).min()) if len(at) else 0.0
    on_levels = np.abs((steps[at] / (step_pct or 1) + 0.5) % 1 - 0.5) < 0.05
    if step_pct < _COARSE_PCT or len(at) < 8 or len(at) > 0.7 * len(steps) or not on_levels.all():
        return mass_pct
    from scipy.interpolate import PchipInterpolator
    from scipy.ndimage import gaussian_filter1d

    middles = (mass_pct[at] + mass_pct[at + 1]) / 2
    # A noisy balance flickers between two levels before it settles on the next.
    crossing = np.cumsum(np.r_[0, np.abs(np.diff(middles)) > step_pct / 10])
    rows, levels = (
        np.bincount(crossing, each) / np.bincount(crossing) for each in (at + 0.5, middles)
    )
    closest = np.quantile(np.diff(rows), 0.2) if len(rows) > 1 else 1.0
    notices.append(_ROUNDED(step_pct=step_pct))
    rows, levels = np.r_[0, rows, len(steps)], np.r_[mass_pct[0], levels, mass_pct[-1]]
    # A step is seen only at the next reading, which matters where steps follow quickly.
    return gaussian_filter1d(PchipInterpolator(rows, levels)(np.arange(len(mass_pct))), 2 * closest)


def _check_numbers(values: Floats, lines: Ints, column: Column) -> None:
    if np.isnan(values).all():
        raise RefusedError(f'"{column.header}" has no numbers. Export the run with that signal.')
    small, large = np.sort(np.abs([values[:-1], values[1:]]), axis=0)
    for row in np.flatnonzero((large >= 900) & (np.abs(1000 * small - large) < 0.05 * large))[:1]:
        raise RefusedError(
            f'Line {lines[row + 1]}, "{column.header}": {values[row + 1]:g} follows'
            f" {values[row]:g}, so a thousands separator cannot be told from a decimal mark."
            " Save the numbers without thousands separators."
        )


def celsius(values: Floats, column: Column, notices: Said, suspicions: list[str]) -> Floats:
    """Return temperatures in °C, by their unit or else by where they start."""
    like_kelvin = _ROOM_K[0] <= values.min() <= _ROOM_K[1]
    if column.unit is None and _ROOM_K[0] <= values.min() <= _ROOM_K[1] + 100:
        notices.append(
            f'"{column.header}" has no unit. It starts at {values[0]:g}: read as kelvin.'
        )
        return values - 273.15
    if column.unit == "C" and like_kelvin:
        suspicions.append(f'"{column.header}" starts at {values[0]:g}, as if it were in kelvin.')
    if column.unit == "K" and values.min() < 150:
        raise RefusedError(
            f'"{column.header}" starts at {values[0]:g}, as if it were in °C. Correct the header.'
        )
    return {"K": values - 273.15, "F": (values - 32) / 1.8}.get(column.unit or "C", values)


def _percent(
    values: Floats,
    column: Column,
    stated_mg: float | None,
    notices: Said,
    suspicions: list[str],
) -> tuple[Floats, float | None]:
    """The remaining mass in %, and the initial mass in mg where it is known."""
    first = float(values[0])
    unit = column.unit
    if unit is None and stated_mg and abs(first / stated_mg - 1) < 0.1:
        unit = "mg"
    if unit in MILLIGRAMS and stated_mg and _is_tared(values * MILLIGRAMS[unit] / stated_mg):
        notices.append(f'"{column.header}" falls below zero: read as the change from {first:g}.')
        values, first = values - first, 0.0
    # Headers say "weight loss" for both the loss and what remains, so the numbers decide.
    is_change = abs(first) <= 0.2 * np.abs(values).max()
    if is_change:
        values = values * -np.sign(values[np.abs(values).argmax()] if column.is_loss else -1)
        if unit in MILLIGRAMS and stated_mg is None and values.any():
            raise RefusedError(NO_SAMPLE_MASS(header=column.header))
        if unit is None or not values.any():
            raise RefusedError(
                f'"{column.header}" starts near zero, so it is a change of mass, but the file does'
                " not say of how much. Export the mass itself, or its change in %."
            )
        if values[-1] > 0 and values[-1] > -values.min():
            notices.append(f'"{column.header}" rises from zero: read as the mass lost.')
            values = -values
        whole = 100.0 if unit == "%" else (stated_mg or 0) / MILLIGRAMS[unit]
        return 100 + 100 * values / whole, stated_mg
    if first < 0:
        raise RefusedError(f'"{column.header}" starts at {first:g}. A mass must be positive.')
    if unit in (None, "%") and abs(first - 1) < (0.05 if unit else 0.002):
        notices.append(f'"{column.header}" starts at 1: read as a fraction of the initial mass.')
        return 100 * values, stated_mg
    if unit == "%" or (unit is None and abs(first - 100) < 2):
        if not 50 <= first <= 110:
            suspicions.append(f'"{column.header}" starts at {first:g}%, and not near 100%.')
        return values, stated_mg
    if unit is None:
        notices.append(f'"{column.header}" has no unit: read as mg.')
    mass_mg = values * MILLIGRAMS[unit or "mg"]
    initial_mg = stated_mg or float(mass_mg[0])
    if not 0.8 <= mass_mg[0] / initial_mg <= 1.1:
        suspicions.append(
            f"The first reading is {mass_mg[0]:.4g} mg, but the file states {initial_mg:.4g} mg."
        )
        initial_mg = float(mass_mg[0])
    return 100 * mass_mg / initial_mg, initial_mg


def _is_tared(parts: Floats) -> bool:
    """Whether readings, as parts of the specimen's mass, count from a zero of the balance's own."""
    return bool(abs(parts[0]) > 0.02 and parts[0] < 0.8 and parts.min() < -0.25 * np.ptp(parts))


def _spikes(values: Floats, size: float) -> Bools:
    """TgTable that leap away from both neighbours and back."""
    up, down = np.diff(values[:-1]), -np.diff(values[1:])
    leap = np.minimum(np.abs(up), np.abs(down))
    return np.pad((up * down > 0) & (leap > size) & (leap > np.abs(up - down)), 1)


def _check_range(
    values: Floats, lines: Ints, column: Column, possible: tuple[float, float], unit: str
) -> None:
    outside = np.flatnonzero((values < possible[0]) | (values > possible[1]))
    if len(outside):
        raise RefusedError(
            f'Line {lines[outside[0]]}, "{column.header}": {values[outside[0]]:.6g} {unit} is not'
            " possible. Check the column's unit and its decimal marks."
        )


def _check_one_run(table: Floats, lines: Ints) -> None:
    restarts = np.flatnonzero((np.diff(table[:, 0]) < -100) & (np.diff(table[:, 1]) > 2))
    if len(restarts):
        raise RefusedError(
            f"Line {lines[restarts[0] + 1]}: a second run starts here."
            " Save each run in a file of its own."
        )


def _elapsed(table: Floats, lines: Ints) -> Floats:
    """Time since the start, also where the clock restarts at each step of the programme."""
    time, steps = table[:, 2], np.diff(table[:, 2])
    usual = np.median(np.abs(steps))
    for row in np.flatnonzero(steps < -2 * usual):
        if time[row + 1] > 3 * usual or abs(table[row + 1, 0] - table[row, 0]) > _SPIKE_C:
            raise RefusedError(
                f"Line {lines[row + 1]}: the time goes back from {time[row]:g} to"
                f" {time[row + 1]:g}. Put the rows of one run in the order they were measured."
            )
        steps[row] = usual
    return np.maximum.accumulate(np.r_[0, np.cumsum(steps)])
