"""Checks that the curves read from a picture are physically possible, and agree."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from app.arrays import Floats
from app.digitizer.result import SECONDS_IN, TEMPERATURE_UNITS, Curve

SAME_SPECIMEN_MISFIT = 0.06
SOUND_MISFIT = 0.035
_X_LIMITS = {"degC": (-200, 2500), "K": (70, 2800), "degF": (-330, 4500)}
_MASS_LIMITS = {"%": (-125, 160), "fraction": (-1.25, 1.6), "mg": (-1e5, 1e5)}
HEATING_RATES_C_MIN = (0.08, 600)
IN_MG = {"mg": 1.0, "ug": 1e-3, "g": 1e3}
IN_PCT = {"%": 1.0, "fraction": 100.0, "1": 100.0}


@dataclass(frozen=True)
class Agreement:
    misfit: float
    """The largest gap between the TG curve and the scaled integral, as a share of the loss."""
    scale: float
    """The change in TG for a unit of the DTG's integral over x."""


def integral(x: Floats, y: Floats) -> Floats:
    return np.concatenate([[0.0], np.cumsum(np.diff(x) * (y[1:] + y[:-1]) / 2)])


def agreement(tg: Curve, dtg: Curve) -> Agreement:
    x = np.array(dtg.x)
    shared = (x >= tg.x[0]) & (x <= tg.x[-1])
    if tg.x_unit != dtg.x_unit or shared.sum() < max(10, 0.5 * len(x)):
        return Agreement(np.inf, np.nan)
    x = x[shared]
    mass, area = np.interp(x, tg.x, tg.y), integral(x, np.array(dtg.y)[shared])
    # The slope in x takes up the drift from a zero line that is read a fraction of a pixel off.
    terms = np.column_stack([area, np.ones(len(x)), x - x.mean()])
    fit = np.linalg.lstsq(terms, mass)[0]
    drift = abs(fit[2]) - 0.02 * abs(fit[0]) * np.ptp(dtg.y)
    gap = np.abs(terms @ fit - mass).max() + max(drift, 0) * np.ptp(x) / 2
    return Agreement(float(gap / max(np.ptp(mass), 1e-12)), float(fit[0]))


def pair_up(curves: Sequence[Curve]) -> dict[int, int]:
    """For each DTG curve that is the derivative of a TG curve, that curve's index."""
    options = []
    for i, dtg in enumerate(curves):
        for j, tg in enumerate(curves):
            if (dtg.kind, tg.kind) == ("DTG", "TG"):
                misfit = agreement(tg, dtg).misfit
                alike = dtg.colour == tg.colour or (tg.label and dtg.label == tg.label)
                if misfit < SAME_SPECIMEN_MISFIT:
                    options.append((misfit - 0.015 * bool(alike), i, j))
    pairs: dict[int, int] = {}
    for _, i, j in sorted(options):
        if i not in pairs and j not in pairs.values():
            pairs[i] = j
    return pairs


def implied_rate_c_min(tg: Curve, dtg: Curve) -> float | None:
    """The heating rate that reconciles a DTG per unit of time with its TG against temperature."""
    ratio, per = _ratio(tg, dtg), (dtg.y_unit or "/").split("/")[1]
    if ratio is None or per not in SECONDS_IN or tg.x_unit not in ("degC", "K"):
        return None
    return 60 / SECONDS_IN[per] / ratio


def _ratio(tg: Curve, dtg: Curve) -> float | None:
    """The TG's change over the DTG's integral, with both in one unit of mass."""
    amount = (dtg.y_unit or "").split("/")[0]
    for table in (IN_MG, IN_PCT):
        if tg.y_unit in table and amount in table:
            return abs(agreement(tg, dtg).scale) * table[tg.y_unit] / table[amount]
    return None


def check_physics(curves: Sequence[Curve]) -> Iterator[str]:
    for number, curve in enumerate(curves, 1):
        if curve.kind != "other":
            yield from (f"Curve {number} {fault}" for fault in _impossibilities(curve))
    kinds = [curve.kind for curve in curves]
    pairs = pair_up(curves)
    if len(pairs) < min(kinds.count("TG"), kinds.count("DTG")):
        yield "A DTG curve is not the derivative of any TG curve shown."
    elif pairs and kinds.count("TG") != kinds.count("DTG"):
        yield "There are not as many DTG curves as TG curves. One may have been missed."
    for i, j in pairs.items():
        if agreement(curves[j], curves[i]).misfit > SOUND_MISFIT:
            yield f"Curve {i + 1} is only roughly the derivative of curve {j + 1}."
        if not _sizes_agree(curves[j], curves[i]):
            yield f"Curves {j + 1} and {i + 1} agree in shape but not in size. Check both axes."


def _sizes_agree(tg: Curve, dtg: Curve) -> bool:
    if (rate := implied_rate_c_min(tg, dtg)) is not None:
        return HEATING_RATES_C_MIN[0] < rate < HEATING_RATES_C_MIN[1]
    ratio, per = _ratio(tg, dtg), (dtg.y_unit or "/").split("/")[1]
    comparable = per == tg.x_unit or {per, tg.x_unit} == {"degC", "K"}
    return ratio is None or not comparable or 0.88 < ratio < 1.12


def _impossibilities(curve: Curve) -> Iterator[str]:
    x, y = np.array(curve.x), np.array(curve.y)
    if curve.x_unit is None:
        yield "has an x axis in no known unit of temperature or time. Give the unit."
    low, high = _X_LIMITS.get(curve.x_unit or "", (-np.inf, np.inf))
    if x[0] < low or x[-1] > high or (curve.x_unit in TEMPERATURE_UNITS and np.ptp(x) < 20):
        yield f"runs from {x[0]:.4g} to {x[-1]:.4g} {curve.x_unit}, which no TG run does."
    if curve.kind == "TG":
        low, high = _MASS_LIMITS.get(curve.y_unit or "", (-np.inf, np.inf))
        if y.min() < low or y.max() > high:
            yield f"reaches {y[np.abs(y).argmax()]:.4g} {curve.y_unit}, which no mass does."
        falling = y if y[0] > y[-1] else -y
        if (falling - np.minimum.accumulate(falling)).max() > 0.12 * np.ptp(y):
            yield "turns back further than a TG curve does."
        elif (np.interp(x + 0.03 * np.ptp(x), x, falling) - falling).max() > 0.06 * np.ptp(y):
            yield "turns back more abruptly than a TG curve does."
    elif curve.y_unit and curve.x_unit in ("degC", "K"):
        amount, per = curve.y_unit.split("/") if "/" in curve.y_unit else ("", "")
        if amount in IN_PCT and per in ("degC", "K"):
            loss_pct = abs(integral(x, y)[-1]) * IN_PCT[amount]
            if loss_pct > 125:
                yield f"adds up to a loss of {loss_pct:.0f}%. Check the y axis."
