"""Read a thermobalance's export: text, CSV or a workbook, of any maker."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from app.errors import RefusedError
from app.intake import size_limits
from app.intake.atmospheres import read_atmosphere
from app.intake.formats.encoding import decode
from app.intake.formats.grid import is_value
from app.intake.formats.sniff import refuse_foreign
from app.intake.formats.workbook import Rows, is_workbook, read_workbook
from app.intake.records import TgRun
from app.intake.tg.blank import Blank, blank_of, subtracted
from app.intake.tg.preamble import stated_in
from app.intake.tg.ramp import FoundRamp, assumed_time_s, find_ramp
from app.intake.tg.signals import NO_TIME, Said, Signals, below_zero, signals_of
from app.intake.tg.table import TgTable, has_table, read_tables
from app.notices import Message
from app.thermal.characteristics import LOWEST_END_C
from app.thermal.data import Ramp
from app.thermal.self_heating import runaway_notices
from app.thermal.single_run import rates_agree

_RATES_C_MIN = (0.05, 2000.0)
# These mark an instrument's export even when it holds no TG table.
_MAKERS = re.compile(r"\W*(?:EXPORTTYPE:|StartOfData|Curve Values:|step\]|Method Steps:)")
_LONGEST_PREAMBLE = 2000
"""Lines, or rows of a sheet. A file with no TG table among so many is taken for a lab's table."""
_UNKNOWN = ("unknown", "unknown")
_MASSES_MG = (1e-3, 1e7)

_UNIT_OF_TIME = (
    "The time column has no unit, so the rate may be {seconds:.3g} or {minutes:.3g} °C/min."
)
_SECONDS_OR_MINUTES = Message(
    "time_unit_unclear",
    f"{_UNIT_OF_TIME} Say which with --heating-rate.",
    page=f'{_UNIT_OF_TIME} Say which under "Heating rate".',
)
_NO_ATMOSPHERE = Message(
    "not_an_atmosphere",
    '"{given}" is not an atmosphere. Give a gas, such as air, O2 or N2, or one of oxidizing, inert '
    "and reducing.",
)
_SEVERAL_GASES = Message(
    "several_gases",
    "The file names {gases}. Say which was used with --atmosphere.",
    page='The file names {gases}. Say which was used under "Atmosphere".',
)


@dataclass(frozen=True)
class TgOptions:
    """What the user says of an export."""

    encoding: str | None = None
    atmosphere: str | None = None
    heating_rate_c_min: float | None = None
    """Needed only if the file has no time."""
    sample_mass_mg: float | None = None
    blank: tuple[str, bytes] | None = None
    """The name and content of a run with an empty crucible, to be subtracted."""

    def __post_init__(self) -> None:
        if self.heating_rate_c_min is not None:
            _check_rate(self.heating_rate_c_min, "Give the heating rate in °C/min.")
        if (mg := self.sample_mass_mg) is not None and not _MASSES_MG[0] <= mg <= _MASSES_MG[1]:
            raise RefusedError(f"No specimen weighs {mg:g} mg. Give the sample mass in mg.")


@dataclass(frozen=True)
class ExportedRun:
    name: str
    """Its sheet or its title, in a file of several runs; otherwise empty."""
    run: TgRun
    signals: Signals
    unusable: str | None
    """Why the ramp cannot give characteristic values."""


def is_tg_export(name: str, data: bytes, encoding: str | None) -> bool:
    """Return whether a file is a TG export, sound or not, rather than a lab's table."""
    try:
        return any(map(_is_export, _sheets(name, data, encoding, _LONGEST_PREAMBLE).values()))
    except RefusedError:
        return False


def is_tg_sheet(rows: Rows) -> bool:
    """Return whether a workbook's sheet is part of a TG export."""
    return _is_export(_as_lines(rows[:_LONGEST_PREAMBLE]))


def _is_export(lines: list[str]) -> bool:
    return any(map(_MAKERS.match, lines[:300])) or has_table(lines)


def read_tg_runs(name: str, data: bytes, options: TgOptions) -> list[ExportedRun]:
    """Read every run of an export: side by side, or on sheets of their own."""
    with _faults_at(name):
        return _runs(_sheets(name, data, options.encoding), options)


def read_tg_sheets(name: str, sheets: Mapping[str, Rows], options: TgOptions) -> list[ExportedRun]:
    """Read the runs on these sheets. The others among them may state the mass and the gas."""
    with _faults_at(name):
        return _runs({title: _as_lines(rows) for title, rows in sheets.items()}, options)


def read_tg_run(name: str, data: bytes, **options: Any) -> TgRun:
    """Read an export that holds one run, with the fields of `TgOptions`."""
    first, *others = read_tg_runs(name, data, TgOptions(**options))
    if others:
        raise RefusedError(f"{name}: The file holds {len(others) + 1} runs, and one is needed.")
    return first.run


@contextmanager
def _faults_at(place: str) -> Iterator[None]:
    try:
        yield
    except RefusedError as error:
        raise RefusedError(*(each.at(place) if place else each for each in error.notices)) from None


def _sheets(
    name: str, data: bytes, encoding: str | None, most: int | None = None
) -> dict[str, list[str]]:
    size_limits.check_file_size(data)
    refuse_foreign(data, name)
    if is_workbook(data):
        return {title: _as_lines(rows) for title, rows in read_workbook(data, most).items()}
    # Not splitlines(), which also breaks at bytes that some makers use for the degree sign.
    text = decode(data, encoding).replace("\xa0", " ")
    return {"": text.replace("\r\n", "\n").replace("\r", "\n").split("\n", most or -1)[:most]}


def _as_lines(rows: Rows) -> list[str]:
    return [
        "\t".join([" ".join(cell.split()) if isinstance(cell, str) else str(cell) for cell in row])
        for row in rows
    ]


def _runs(sheets: dict[str, list[str]], options: TgOptions) -> list[ExportedRun]:
    blank = None
    if options.blank:
        with _faults_at(f"the blank {options.blank[0]}"):
            (readings, *_), _ = _tables(_sheets(*options.blank, options.encoding))
            blank = blank_of(options.blank[0], readings)
    tables, unused = _tables(sheets)
    runs = []
    for readings in tables:
        with _faults_at(f'run "{readings.name}"' if readings.name else ""):
            runs.append(_read(readings, options, blank, unused))
    return runs


def _tables(sheets: dict[str, list[str]]) -> tuple[list[TgTable], Said]:
    """The table of each run, and what is not used. A sheet may be a step of the run before it."""
    titles = [title for title, lines in sheets.items() if len(sheets) > 1 and has_table(lines)]
    each = {title: read_tables(sheets[title]) for title in titles if len(titles) > 1}
    weighed = {title: tables for title, tables in each.items() if not tables[0].layout.mass.per}
    runs: dict[str, list[str]] = {}
    last = None
    for title, tables in (weighed or each).items():
        if last is None or not _continues(last, tables[0]):
            runs[title] = []
        runs[next(reversed(runs))] += sheets[title]
        last = tables[0]
    texts = [title for title in sheets if title not in each]
    unused = [title for title in each if weighed and title not in weighed]
    if len(runs) < 2:
        found = read_tables(
            [line for title in sheets if title not in unused for line in sheets[title]]
        )
        unused += [t for t in texts if titles and t not in titles and _has_numbers(sheets[t])]
    else:
        unused += texts
        found = [
            replace(
                readings, name=f"{title} {readings.name}".strip(), before=[title, *readings.before]
            )
            for title, lines in runs.items()
            for readings in read_tables(lines)
        ]
    return found, [f'The sheet "{title}" is not used.' for title in unused]


def _has_numbers(lines: list[str]) -> bool:
    """A sheet of a run's settings has one value to a line, and a table has more."""
    return any(sum(map(is_value, line.split("\t"))) > 1 for line in lines[:_LONGEST_PREAMBLE])


def _continues(earlier: TgTable, later: TgTable) -> bool:
    """A new run starts cold and whole again, or is laid out in another way."""
    before, after = (np.array([row[:2] for row in each.rows]) for each in (earlier, later))
    before, after = (each[np.isfinite(each).all(axis=1)] for each in (before, after))
    if not len(before) or not len(after):
        return True
    cooled_c, gained = before[-1, 0] - after[0, 0], abs(after[0, 1] - before[-1, 1])
    restarts = cooled_c > 100 and gained > 0.2 * np.ptp(before[:, 1])
    return not restarts and earlier.layout.mass.header == later.layout.mass.header


def _read(readings: TgTable, options: TgOptions, blank: Blank | None, unused: Said) -> ExportedRun:
    stated, named = stated_in(readings.before, readings.after), stated_in([readings.name], [])
    rates = named.heating_rates_c_min or stated.heating_rates_c_min
    rates = (options.heating_rate_c_min,) if options.heating_rate_c_min else rates
    mass_mg = options.sample_mass_mg or stated.initial_mass_mg
    signals = signals_of(readings, mass_mg, rates[0] if len(rates) == 1 else None)
    found = _ramp(signals, rates)
    measured = found.ramp.heating_rate_c_min
    _check_rate(measured, "Check the unit of the time column.")
    if blank:
        signals = subtracted(blank, signals, found.ramp)
        found = _ramp(signals, rates)
    stated_c_min = min(rates, key=lambda rate: abs(np.log(rate / measured)), default=None)
    notices = [*unused, *signals.notices, *below_zero(signals), *found.notices]
    if stated.initial_mass_mg and mass_mg and abs(mass_mg / stated.initial_mass_mg - 1) > 0.005:
        notices.append(
            f"The file states {stated.initial_mass_mg:g} mg. {mass_mg:g} mg is used, as given."
        )
    if stated_c_min and not rates_agree(measured, stated_c_min):
        notices.append(
            f"The heating rate is stated as {stated_c_min:g} °C/min but measures"
            f" {measured:.3g} °C/min. The measured rate is used."
        )
    gas = _gas(stated.atmospheres, options.atmosphere, notices)
    notices += runaway_notices(found.ramp, gas[0])
    faults = found.suspicions or _too_cold(found.ramp)
    suspicion = " ".join([*signals.suspicions, *faults]) or None
    run = TgRun(found.ramp, stated_c_min, *gas, signals.initial_mass_mg, suspicion, tuple(notices))
    return ExportedRun(readings.name, run, signals, " ".join(faults) or None)


def _check_rate(rate_c_min: float, advice: str) -> None:
    if not _RATES_C_MIN[0] <= rate_c_min <= _RATES_C_MIN[1]:
        raise RefusedError(f"No thermobalance heats at {rate_c_min:.3g} °C/min. {advice}")


def _too_cold(ramp: Ramp) -> list[str]:
    last_c = ramp.temperature_c[-1]
    if last_c >= LOWEST_END_C:
        return []
    return [f"There is no combustion ramp: heating ends at {last_c:.0f} °C."]


def _ramp(signals: Signals, stated_c_min: tuple[float, ...]) -> FoundRamp:
    temperature_c, time_s = signals.temperature_c, signals.time_s
    if time_s is None:
        if len(stated_c_min) != 1:
            raise RefusedError(NO_TIME())
        time_s = assumed_time_s(temperature_c, stated_c_min[0])
    found = find_ramp(temperature_c, time_s, signals.mass_pct)
    rate = found.ramp.heating_rate_c_min
    if signals.time_s is None:
        rate, notice = stated_c_min[0], "The table has no time column: the stated rate is used."
    elif signals.time_has_unit:
        return found
    elif _in_minutes(rate, stated_c_min):
        rate, notice = rate / 60, "The time has no unit: read as minutes."
    else:
        notice = "The time has no unit: read as seconds."
    ramp = replace(found.ramp, heating_rate_c_min=rate)
    return replace(found, ramp=ramp, notices=[notice, *found.notices])


def _in_minutes(if_seconds_c_min: float, stated_c_min: tuple[float, ...]) -> bool:
    """The unit of an unlabelled time, by the heating rate that each unit would mean."""
    for stated in stated_c_min:
        if rates_agree(if_seconds_c_min, stated) or rates_agree(if_seconds_c_min / 60, stated):
            return not rates_agree(if_seconds_c_min, stated)
    if 55 < if_seconds_c_min < 110:
        raise RefusedError(
            _SECONDS_OR_MINUTES(seconds=if_seconds_c_min, minutes=if_seconds_c_min / 60)
        )
    return if_seconds_c_min >= 110


def _gas(named: frozenset[tuple[str, str]], given: str | None, notices: Said) -> tuple[str, str]:
    in_file = next(iter(named)) if len(named) == 1 else _UNKNOWN
    chosen = read_atmosphere(given or "")
    if chosen is None:
        raise RefusedError(_NO_ATMOSPHERE(given=given))
    if chosen in (_UNKNOWN, (in_file[0], "unknown")):
        chosen = in_file
    elif in_file not in (_UNKNOWN, chosen):
        said = in_file[in_file[1] != "unknown"]
        notices.append(f'The file names the gas as {said}. "{given}" is used, as stated.')
    if chosen == _UNKNOWN and named:
        notices.append(_SEVERAL_GASES(gases=" and ".join(sorted(gas for _, gas in named))))
    return chosen
