"""The curves read from a picture, as TG runs in the service's units."""

from dataclasses import dataclass, field

import numpy as np

from app.arrays import Floats
from app.digitizer.axes.titles import heating_rate_in, is_conversion, specimen_in
from app.digitizer.result import SECONDS_IN, TEMPERATURE_UNITS, Curve, Digitized
from app.digitizer.review.physics import (
    HEATING_RATES_C_MIN,
    IN_MG,
    IN_PCT,
    implied_rate_c_min,
    integral,
    pair_up,
)
from app.errors import RefusedError
from app.intake.atmospheres import read_atmosphere
from app.intake.records import TgRun
from app.intake.tg.ramp import find_ramp
from app.notices import Message
from app.thermal.characteristics import DRYING_ENDS_C
from app.thermal.data import Ramp
from app.thermal.single_run import rates_agree

_DEGREES_C = {"degC": (1.0, 0.0), "K": (1.0, -273.15), "degF": (1 / 1.8, -32 / 1.8)}

NO_X_UNIT = Message(
    "plot_x_unit",
    "The x axis is in no known unit. Give it with --x-unit.",
    page='The x axis is in no known unit. Choose the "X unit".',
)
NO_Y_UNIT = Message(
    "plot_y_unit",
    "The y axis is in no known unit of {quantity}. Give it with --y-unit.",
    page='The y axis is in no known unit of {quantity}. Choose the "Y unit".',
)
NO_HEATING_RATE = Message(
    "plot_heating_rate",
    "The picture states no heating rate. Give it with --heating-rate.",
    page='The picture states no heating rate. Give it under "Heating rate".',
)
NO_START_TEMPERATURE = Message(
    "plot_start_temperature",
    "The x axis is time, and no temperature curve is shown. Give the temperature at time zero "
    "with --start-temperature.",
    page="The x axis is time, and no temperature curve is shown. Give the temperature at time "
    'zero under "Start temperature".',
)


@dataclass(frozen=True)
class PlotRun:
    label: str | None
    """From the legend, without any word for the quantity: "Coal TG" gives "Coal"."""
    curves: tuple[int, ...]
    """Indices into `Digitized.curves`."""
    run: TgRun


@dataclass
class _Findings:
    notices: list[str] = field(default_factory=list)
    suspicions: list[str] = field(default_factory=list)


def runs_from_plot(
    digitized: Digitized,
    *,
    heating_rate_c_min: float | None,
    atmosphere: str | None,
    start_temperature_c: float | None = None,
) -> list[PlotRun]:
    """Return one run for each specimen. A time axis with no temperature curve needs the start's °C.

    `digitized.needs_review` is left to the caller: a run's suspicion holds only further warnings.
    """
    gas = read_atmosphere(atmosphere or "")
    if gas is None:
        raise RefusedError(f'"{atmosphere}" is no atmosphere or gas. Give one such as air or N2.')
    runs = []
    for indices in _specimens(digitized.curves):
        curves = [digitized.curves[i] for i in indices]
        labels = [specimen_in(curve.label) for curve in curves if curve.label]
        label = next(filter(None, labels), None)
        findings = _Findings(["Read from a picture."])
        try:
            stated = _stated_rate(heating_rate_c_min, [label or "", *(c.y_title for c in curves)])
            programme = _programme(curves[0], digitized.curves)
            ramp, mass_mg = _ramp(curves, programme, stated, start_temperature_c, findings)
        except RefusedError as error:
            place = f"Curve {indices[0] + 1}"
            raise RefusedError(*(notice.at(place) for notice in error.notices)) from None
        suspicion = " ".join(findings.suspicions) or None
        run = TgRun(ramp, stated, *gas, mass_mg, suspicion, tuple(findings.notices))
        runs.append(PlotRun(label, indices, run))
    if not runs:
        raise RefusedError("The picture has no TG or DTG curve. If it does, give the curve's kind.")
    return runs


def _specimens(curves: tuple[Curve, ...]) -> list[tuple[int, ...]]:
    """Each TG curve with its DTG curve, if any; then each DTG curve that stands alone."""
    tgs, dtgs = ([i for i, c in enumerate(curves) if c.kind == kind] for kind in ("TG", "DTG"))
    pairs = pair_up(curves)
    for i in dtgs:
        # A pair that disagrees, which a person has accepted, is still one specimen.
        alike = [
            j
            for j in tgs
            if j not in pairs.values()
            if len(tgs) == len(dtgs) == 1 or _look_alike(curves[i], curves[j])
        ]
        if i not in pairs and alike:
            pairs[i] = alike[0]
    groups = [(j, *(i for i in pairs if pairs[i] == j)) for j in tgs]
    return groups + [(i,) for i in dtgs if i not in pairs]


def _look_alike(one: Curve, other: Curve) -> bool:
    names = [curve.label and specimen_in(curve.label) for curve in (one, other)]
    return names[0] == names[1] if all(names) else one.colour == other.colour


def _stated_rate(given: float | None, texts: list[str]) -> float | None:
    label = next(filter(heating_rate_in, texts), "")
    in_legend = heating_rate_in(label)
    if given is not None and in_legend and not rates_agree(given, in_legend):
        raise RefusedError(
            f'The plot says "{label}", but the heating rate was given as {given:g} °C/min. '
            "Leave the rate out to use the plot's."
        )
    rate = in_legend if given is None else given
    if rate is not None and not HEATING_RATES_C_MIN[0] < rate < HEATING_RATES_C_MIN[1]:
        raise RefusedError(f"{rate:g} °C/min is no heating rate of a TG run. Give it in °C/min.")
    return rate


def _programme(curve: Curve, curves: tuple[Curve, ...]) -> Curve | None:
    """The one temperature curve that is drawn against the same time axis."""
    found = [
        other
        for other in curves
        if other.kind == "other" and other.y_unit in TEMPERATURE_UNITS
        if other.panel == curve.panel and other.x_unit in SECONDS_IN
    ]
    return found[0] if len(found) == 1 else None


def _celsius(values: tuple[float, ...], unit: str | None) -> Floats:
    scale, offset = _DEGREES_C[unit or ""]
    return np.array(values) * scale + offset


def _ramp(
    curves: list[Curve],
    programme: Curve | None,
    rate_c_min: float | None,
    start_c: float | None,
    findings: _Findings,
) -> tuple[Ramp, float | None]:
    curve = curves[0]
    if is_conversion(curve.y_title):
        raise RefusedError(
            f'"{curve.y_title}" is a share of the total loss, which hides the residue. '
            "Import a plot of the mass itself."
        )
    temperature_c, time_s = _course(curve, programme, rate_c_min, start_c)
    if curve.kind == "TG":
        mass_pct, mass_mg = _mass_from_tg(curve, findings)
    else:
        mass_pct, mass_mg = _mass_from_dtg(curve, temperature_c, time_s, findings), None
    if temperature_c[0] > DRYING_ENDS_C[1] and (curve.kind == "DTG" or mass_mg):
        findings.suspicions.append(
            f"The curve starts at {temperature_c[0]:.0f} °C, so the initial mass is not shown."
        )
    if programme:
        found = find_ramp(temperature_c, time_s, mass_pct)
        findings.notices += map(str, found.notices)
        findings.suspicions += found.suspicions
        ramp = found.ramp
    else:
        ramp = Ramp(temperature_c, mass_pct, rate_c_min or np.nan)
    shown = implied_rate_c_min(*curves) if len(curves) == 2 else ramp.heating_rate_c_min
    if shown and rate_c_min and abs(shown / rate_c_min - 1) > 0.12:
        findings.suspicions.append(
            f"The curves imply {shown:.3g} °C/min, not the {rate_c_min:g} °C/min that was stated."
        )
    return ramp, mass_mg


def _course(
    curve: Curve, programme: Curve | None, rate_c_min: float | None, start_c: float | None
) -> tuple[Floats, Floats]:
    """The temperature in °C and the time in s at each point of a curve."""
    if curve.x_unit is None:
        raise RefusedError(NO_X_UNIT())
    time_s = np.array(curve.x) * SECONDS_IN.get(curve.x_unit, np.nan)
    if programme:
        return np.interp(curve.x, programme.x, _celsius(programme.y, programme.y_unit)), time_s
    if rate_c_min is None:
        raise RefusedError(NO_HEATING_RATE())
    if curve.x_unit in TEMPERATURE_UNITS:
        temperature_c = _celsius(curve.x, curve.x_unit)
        return temperature_c, temperature_c * 60 / rate_c_min
    if start_c is None:
        raise RefusedError(NO_START_TEMPERATURE())
    return start_c + time_s * rate_c_min / 60, time_s


def _mass_from_tg(curve: Curve, findings: _Findings) -> tuple[Floats, float | None]:
    """The mass in % of the initial mass, and the initial mass in mg where the axis shows it."""
    y = np.array(curve.y)
    first = float(np.median(y[:3]))
    is_change = abs(first) < 0.1 * np.ptp(y)
    if curve.y_unit in IN_MG:
        if is_change or y[-1] > first:
            raise RefusedError("It shows a change in mass, but not the initial mass. Plot it in %.")
        return 100 * y / first, first * IN_MG[curve.y_unit]
    if curve.y_unit not in IN_PCT:
        raise RefusedError(NO_Y_UNIT(quantity="mass"))
    y, first = y * IN_PCT[curve.y_unit], first * IN_PCT[curve.y_unit]
    if is_change:
        findings.notices.append("The y axis starts at zero: read as mass lost.")
        if np.abs(y).max() > 99:
            findings.suspicions.append("The loss reaches 100%, as if it were scaled to the total.")
        return 100 - y * np.sign(y[-1] - first), None
    if not 90 < first < 103 or y[-1] > first:
        findings.suspicions.append(
            f"The mass runs from {first:.0f}% to {y[-1]:.0f}%, not from 100%."
        )
    return y, None


def _mass_from_dtg(
    curve: Curve, temperature_c: Floats, time_s: Floats, findings: _Findings
) -> Floats:
    amount, _, per = (curve.y_unit or "").partition("/")
    if amount in IN_MG:
        raise RefusedError(
            f"A DTG curve in {curve.y_unit} needs its TG curve for the initial mass."
        )
    if amount not in IN_PCT or not per:
        raise RefusedError(NO_Y_UNIT(quantity="DTG"))
    along = time_s / SECONDS_IN[per] if per in SECONDS_IN else temperature_c / _DEGREES_C[per][0]
    change_pct = integral(along, np.array(curve.y)) * IN_PCT[amount]
    loss_pct = change_pct * np.sign(change_pct[-1])
    findings.notices.append(f"TG is the integral of DTG, from 100% at {temperature_c[0]:.0f} °C.")
    if not 1 < loss_pct[-1] < 103:
        findings.suspicions.append(
            f"The DTG curve adds up to a loss of {loss_pct[-1]:.3g}%. Check its unit and the rate."
        )
    return 100 - loss_pct
