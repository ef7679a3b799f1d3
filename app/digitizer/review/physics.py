"""Checks that the curves read from a picture are physically possible, and agree."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from app.arrays import Floats
from app.digitizer import reasons
from app.digitizer.result import SECONDS_IN, TEMPERATURE_UNITS, Curve
from app.notices import Notice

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
    """Return the cumulative integral, by the trapezoid rule."""
    return np.concatenate([[0.0], np.cumsum(np.diff(x) * (y[1:] + y[:-1]) / 2)])


def agreement(tg: Curve, dtg: Curve) -> Agreement:
    """Measure how well a DTG curve's integral matches a TG curve."""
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
    """Return, for each DTG curve that is the derivative of a TG curve, that curve's index."""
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
    """Return the heating rate that reconciles a DTG per time with its TG against temperature."""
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


def check_physics(curves: Sequence[Curve]) -> Iterator[Notice]:
    """Yield what is impossible in the curves, alone or as pairs of TG and DTG."""
    for number, curve in enumerate(curves, 1):
        if curve.kind != "other":
            yield from _impossibilities(curve, number)
    kinds = [curve.kind for curve in curves]
    pairs = pair_up(curves)
    if len(pairs) < min(kinds.count("TG"), kinds.count("DTG")):
        yield reasons.UNPAIRED_DTG()
    elif pairs and kinds.count("TG") != kinds.count("DTG"):
        yield reasons.UNEQUAL_COUNTS()
    for i, j in pairs.items():
        if agreement(curves[j], curves[i]).misfit > SOUND_MISFIT or _is_adrift(
            curves[j], curves[i]
        ):
            yield reasons.ROUGH_DERIVATIVE(dtg=i + 1, tg=j + 1)
        if not _sizes_agree(curves[j], curves[i]):
            yield reasons.SIZE_MISMATCH(tg=j + 1, dtg=i + 1)


def _is_adrift(tg: Curve, dtg: Curve) -> bool:
    """Whether a DTG curve ends off zero though its mass has stopped changing."""
    x = np.linspace(dtg.x[-1] - 0.1 * np.ptp(dtg.x), dtg.x[-1], 40)
    halves = np.median(np.interp(x, tg.x, tg.y).reshape(2, -1), axis=1)
    still = np.ptp(halves) < 0.003 * np.ptp(tg.y)
    return bool(still and abs(np.median(np.interp(x, dtg.x, dtg.y))) > 0.025 * np.ptp(dtg.y))


def _sizes_agree(tg: Curve, dtg: Curve) -> bool:
    if (rate := implied_rate_c_min(tg, dtg)) is not None:
        return HEATING_RATES_C_MIN[0] < rate < HEATING_RATES_C_MIN[1]
    ratio, per = _ratio(tg, dtg), (dtg.y_unit or "/").split("/")[1]
    comparable = per == tg.x_unit or {per, tg.x_unit} == {"degC", "K"}
    return ratio is None or not comparable or 0.88 < ratio < 1.12


def _impossibilities(curve: Curve, number: int) -> Iterator[Notice]:
    x, y = np.array(curve.x), np.array(curve.y)
    if curve.x_unit is None:
        yield reasons.UNKNOWN_X_UNIT(number=number)
    low, high = _X_LIMITS.get(curve.x_unit or "", (-np.inf, np.inf))
    if x[0] < low or x[-1] > high or (curve.x_unit in TEMPERATURE_UNITS and np.ptp(x) < 20):
        yield reasons.IMPOSSIBLE_TEMPERATURE(
            number=number, first=x[0], last=x[-1], unit=curve.x_unit
        )
    if curve.kind == "TG":
        low, high = _MASS_LIMITS.get(curve.y_unit or "", (-np.inf, np.inf))
        if y.min() < low or y.max() > high:
            yield reasons.IMPOSSIBLE_MASS(
                number=number, value=y[np.abs(y).argmax()], unit=curve.y_unit
            )
        falling = y if y[0] > y[-1] else -y
        if (falling - np.minimum.accumulate(falling)).max() > 0.12 * np.ptp(y):
            yield reasons.MASS_TURNS_BACK(number=number)
        elif (np.interp(x + 0.03 * np.ptp(x), x, falling) - falling).max() > 0.06 * np.ptp(y):
            yield reasons.MASS_JUMPS_BACK(number=number)
    elif curve.y_unit and curve.x_unit in ("degC", "K"):
        amount, per = curve.y_unit.split("/") if "/" in curve.y_unit else ("", "")
        if amount in IN_PCT and per in ("degC", "K"):
            loss_pct = abs(integral(x, y)[-1]) * IN_PCT[amount]
            if loss_pct > 125:
                yield reasons.IMPOSSIBLE_LOSS(number=number, loss_pct=loss_pct)
