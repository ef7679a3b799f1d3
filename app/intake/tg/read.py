"""Read a thermobalance's export: text, CSV or xlsx, of any maker."""

import re
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np

from app.errors import RefusedError
from app.intake import size_limits
from app.intake.atmospheres import read_atmosphere
from app.intake.formats.encoding import decode
from app.intake.formats.xlsx import is_workbook, read_workbook
from app.intake.records import TgRun
from app.intake.tg.preamble import Stated, stated_in
from app.intake.tg.ramp import FoundRamp, assumed_time_s, find_ramp
from app.intake.tg.signals import Signals, signals_of
from app.intake.tg.table import has_table, read_table
from app.thermal.characteristics import DEFINITIONS, LOWEST_END_C, UNITS
from app.thermal.curves import SMOOTHING_WINDOW_C
from app.thermal.data import Ramp
from app.thermal.single_run import moisture_pct, rates_agree, run_burning, run_curves, stages
from app.thermal.warnings import UNFINISHED, no_oxygen

_RATES_C_MIN = (0.05, 2000.0)
# These mark an instrument's export even when it holds no TG table.
_MAKERS = re.compile(r"\W*(?:EXPORTTYPE:|StartOfData|Curve Values:|step\]|Method Steps:)")
_LONGEST_PREAMBLE = 2000
"""Lines, or rows of a sheet. A file with no TG table among so many is taken for a lab's table."""
_UNKNOWN = ("unknown", "unknown")


@dataclass(frozen=True)
class _Export:
    signals: Signals
    stated: Stated
    run: TgRun
    """With no atmosphere yet."""
    unusable: str | None
    """Why the ramp cannot give characteristic values."""


def is_tg_export(name: str, data: bytes, encoding: str | None) -> bool:
    """Whether a file is a TG export, sound or not, rather than a lab's table."""
    try:
        lines = _lines(data, encoding, _LONGEST_PREAMBLE)
    except RefusedError:
        return False
    return any(map(_MAKERS.match, lines[:300])) or has_table(lines)


def read_tg_run(
    name: str,
    data: bytes,
    *,
    encoding: str | None = None,
    atmosphere: str | None = None,
    heating_rate_c_min: float | None = None,
) -> TgRun:
    """The options are what the user stated. A rate is needed only if the file has no time."""
    return _with_gas(_read(name, data, encoding, heating_rate_c_min), atmosphere)


def inspect_export(
    name: str, data: bytes, *, encoding: str | None = None, heating_rate_c_min: float | None = None
) -> dict[str, Any]:
    """What an export holds, as JSON values. `reason` says why characteristic values are null."""
    export = _read(name, data, encoding, heating_rate_c_min)
    signals, run = export.signals, _with_gas(export, None)
    values, reason, cautions = _characteristics(run, export.unusable)
    return {
        "file": name,
        "first_temperature_c": float(signals.temperature_c[0]),
        "last_temperature_c": float(signals.temperature_c[-1]),
        "initial_mass_mg": signals.initial_mass_mg,
        "final_mass_pct": signals.final_mass_pct,
        "heating_rate_c_min": run.ramp.heating_rate_c_min,
        "stated_rate_c_min": run.stated_rate_c_min,
        "atmosphere": run.atmosphere,
        "gas": run.gas,
        "moisture_pct": moisture_pct(run.ramp),
        **values,
        "reason": reason,
        "combustion_index_definition": DEFINITIONS["combustion_index"],
        "smoothing_window_c": SMOOTHING_WINDOW_C,
        "stages": []
        if export.unusable
        else [asdict(stage) for stage in stages(run_curves(run.ramp))],
        "notices": [*run.notices, *signals.suspicions, *cautions],
    }


def _characteristics(
    run: TgRun, unusable: str | None
) -> tuple[dict[str, float | None], str | None, list[str]]:
    """The values, the reason if there are none, and cautions about them."""
    burning = run_burning(run.ramp)
    if reason := unusable or str(burning.reasons()[0]):
        return dict.fromkeys([*UNITS, "mean_rate_pct_min"]), reason, []
    values = burning.values()
    values["mean_rate_pct_min"] = burning.mean_rate_pct_min(values["burnout_c"])
    cautions = [
        str(UNFINISHED(last_c=burning.grid_c[-1])) if burning.unfinished[0] else "",
        str(no_oxygen(run.atmosphere)),
    ]
    return {key: float(v[0]) for key, v in values.items()}, None, list(filter(None, cautions))


def _lines(data: bytes, encoding: str | None, most: int | None = None) -> list[str]:
    size_limits.check_file_size(data)
    if not is_workbook(data):
        # Not splitlines(), which also breaks at bytes that some makers use for the degree sign.
        text = decode(data, encoding).replace("\xa0", " ")
        return text.replace("\r\n", "\n").replace("\r", "\n").split("\n", most or -1)[:most]
    return [
        "\t".join(" ".join(str(cell).split()) for cell in row)
        for rows in read_workbook(data, most).values()
        for row in rows
    ]


def _read(name: str, data: bytes, encoding: str | None, given_c_min: float | None) -> _Export:
    try:
        if given_c_min is not None:
            _check_rate(given_c_min, "Give --heating-rate in °C/min.")
        readings = read_table(_lines(data, encoding))
        stated = stated_in(readings.before, readings.after)
        signals = signals_of(readings, stated.initial_mass_mg)
        rates = (given_c_min,) if given_c_min else stated.heating_rates_c_min
        found = _ramp(signals, rates)
        measured = found.ramp.heating_rate_c_min
        _check_rate(measured, "Check the unit of the time column.")
    except RefusedError as error:
        raise RefusedError(*(f"{name}: {fault}" for fault in error.faults)) from None
    stated_c_min = min(rates, key=lambda rate: abs(np.log(rate / measured)), default=None)
    notices = [*signals.notices, *found.notices]
    if stated_c_min and not rates_agree(measured, stated_c_min):
        notices.append(
            f"The heating rate is stated as {stated_c_min:g} °C/min but measures"
            f" {measured:.3g} °C/min. The measured rate is used."
        )
    faults = found.suspicions or _too_cold(found.ramp)
    run = TgRun(
        found.ramp,
        stated_c_min,
        initial_mass_mg=signals.initial_mass_mg,
        suspicion=" ".join([*signals.suspicions, *faults]) or None,
        notices=tuple(notices),
    )
    return _Export(signals, stated, run, " ".join(faults) or None)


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
            raise RefusedError("The table has no time column. Give the rate with --heating-rate.")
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
            f"The time column has no unit, so the rate may be {if_seconds_c_min:.3g} or"
            f" {if_seconds_c_min / 60:.3g} °C/min. Say which with --heating-rate."
        )
    return if_seconds_c_min >= 110


def _with_gas(export: _Export, given: str | None) -> TgRun:
    named = export.stated.atmospheres
    in_file = next(iter(named)) if len(named) == 1 else _UNKNOWN
    chosen = read_atmosphere(given or "")
    if chosen is None:
        raise RefusedError(
            f'"{given}" is not an atmosphere. Give --atmosphere a gas, such as air, O2 or N2,'
            " or one of oxidizing, inert and reducing."
        )
    notices = list(export.run.notices)
    if chosen in (_UNKNOWN, (in_file[0], "unknown")):
        chosen = in_file
    elif in_file not in (_UNKNOWN, chosen):
        said = in_file[in_file[1] != "unknown"]
        notices.append(f'The file names the gas as {said}. "{given}" is used, as stated.')
    if chosen == _UNKNOWN and named:
        gases = " and ".join(sorted(gas for _, gas in named))
        notices.append(f"The file names {gases}. Say which was used with --atmosphere.")
    return replace(export.run, atmosphere=chosen[0], gas=chosen[1], notices=tuple(notices))
