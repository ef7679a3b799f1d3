"""The lab's words for quantities."""

import re

from app.notices import Notice, Notices, notices_in
from app.readable import readable
from app.services.limits.limit import Limit
from app.services.limits.subject import Subject
from app.services.planning.tonnage import RateLimit
from app.vocabulary import MELTING_POINTS, UNITS

_POINTS = {point: point[:2].upper() for point in MELTING_POINTS}
LABELS = {
    **_POINTS,
    **{f"next_{point}": f"Next {label}" for point, label in _POINTS.items()},
    "viscosity_pa_s": "Viscosity",
    "liquid_viscosity_pa_s": "Viscosity of the liquid",
    "solid_pct": "Solids",
    "liquidus_c": "Liquidus",
    "tap_c": "Tapping temperature",
    "t25_c": "T25",
    "t2_5_c": "T2.5",
    "critical_c": "Critical temperature",
    "tg_pct": "Mass",
    "dtg_pct_min": "Rate of mass loss",
    "synergy_pct_min": "Synergy",
    "ignition_c": "Ignition",
    "peak_c": "Peak",
    "burnout_c": "Burnout",
    "peak_rate_pct_min": "Peak rate",
    "combustion_index": "Combustion index",
    "activation_energy_kj_mol": "Activation energy",
    "base_acid_ratio": "Base/acid ratio",
    "silica_ratio": "Silica ratio",
    "silica_alumina_ratio": "Silica/alumina ratio",
    "basicity": "Basicity",
    "slagging_index": "Slagging index",
    "fouling_index": "Fouling index",
    "lignitic_slagging_index": "Slagging index for lignitic ash, °C",
    "alkali_index": "Alkali index, kg/GJ",
    "bed_agglomeration_index": "Bed agglomeration index",
    "sulfur_chlorine_ratio": "S/Cl, molar",
    "moisture_pct": "Moisture",
    "ash_pct": "Ash",
    "volatile_pct": "Volatile matter",
    "fixed_carbon_pct": "Fixed carbon",
    "carbon_pct": "Carbon",
    "hydrogen_pct": "Hydrogen",
    "nitrogen_pct": "Nitrogen",
    "sulfur_pct": "Sulfur",
    "oxygen_pct": "Oxygen",
    "chlorine_pct": "Chlorine",
    "tcv_c": "Critical temperature",
    "hhv_mj_kg": "Gross heating value",
    "lhv_mj_kg": "Net heating value",
    "price_per_t": "Price",
    "temperature_c": "Temperature",
    "cooling_rate_c_min": "Cooling rate",
    "heating_rate_c_min": "Heating rate",
    "share_pct": "Share",
    "cost_per_gj": "Cost of heat",
    "age_days": "Age of analysis",
    "sampled_at": "Sampled on",
}
MEANINGS = {
    "it_c": "initial deformation",
    "st_c": "softening",
    "ht_c": "hemisphere",
    "ft_c": "fluid",
    "tap_c": "molten, at most 25 Pa·s, and above the critical temperature",
    "critical_c": "where solids make the viscosity turn sharply upward",
    "liquidus_c": "where the last solid dissolves",
    "t25_c": "cold end, 25 Pa·s",
    "t2_5_c": "hot end, 2.5 Pa·s",
}
MODEL_TITLES = {"melting": "Melting", "trend": "Trend", "viscosity": "Viscosity", "dtg": "Burning"}
GROUP_TITLES = {
    "melting": "Melting points",
    "viscosity": "Tapping window",
    "dtg": "Burning",
    "trend": "Next sample",
}
BASES = {"fuel": "mass as fed", "dry": "dry mass", "ash": "mass of ash"}
METRICS = {"mae_c": "mean error, °C", "mae_log10_pa_s": "mean error, log₁₀ Pa·s"}

_MODEL_UNITS = {quantity: unit for units in UNITS.values() for quantity, unit in units.items()}
_UNIT_OF_ENDING = {
    "_c": "°C", "_pct": "%", "_mj_kg": "MJ/kg", "_c_min": "°C/min", "_pct_min": "%/min",
    "_per_t": "per t", "cost": "per t", "_days": "days", "_per_gj": "per GJ",
}  # fmt: skip
_FORMULA = re.compile(r"(?:[A-Z][a-z]?\d?){1,3}")
_SUBSCRIPTS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")
_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


def label(name: str) -> str:
    """Return a column's name in words."""
    if _FORMULA.fullmatch(name):
        return name.translate(_SUBSCRIPTS)
    return LABELS.get(name) or name.replace("_", " ").capitalize()


def unit_of(name: str) -> str:
    """Return a column's unit."""
    by_ending = (unit for ending, unit in _UNIT_OF_ENDING.items() if name.endswith(ending))
    return "wt%" if _FORMULA.fullmatch(name) else _MODEL_UNITS.get(name) or next(by_ending, "")


def figure(value: float | None, unit: str = "") -> str:
    """Format a prediction with the digits that it can bear: whole degrees, else three."""
    if value is None:
        return "–"
    if abs(value) >= 1e6 or (0 < abs(value) < 1e-3 and unit != "°C"):
        mantissa, exponent = f"{value:.2e}".split("e")
        text = f"{mantissa}×10{str(int(exponent)).translate(_SUPERSCRIPTS)}"
    else:
        text = str(round(value)) if unit == "°C" or abs(value) >= 100 else f"{value:.3g}"
    return text.replace("-", "−")


def subject_of(quantity: str, temperature_c: float | None) -> str:
    """Return a quantity in words, with its temperature if it has one."""
    return label(quantity) + ("" if temperature_c is None else f" at {temperature_c:g} °C")


def limit_in_words(limit: Limit) -> str:
    """Return a limit as a phrase."""
    side = "at most" if limit.sign > 0 else "at least"
    if isinstance(limit, RateLimit):
        return f"Feed of {limit.material} {side} {limit.bound:.4g}\N{NO-BREAK SPACE}t/h"
    bound = f"{limit.bound:.10g}\N{NO-BREAK SPACE}{unit_of(limit.quantity)}".strip()
    return f"{subject_of(limit.quantity, limit.temperature_c)} {side} {bound}"


def for_page(text: str | Notice | Notices | None) -> str:
    """Return a warning or an error as a page words it, with its limits and subjects spelt out."""

    def spelt(argument: object) -> object:
        if isinstance(argument, Subject):
            return subject_of(*argument)
        return limit_in_words(argument) if isinstance(argument, Limit) else argument

    return notices_in(text).worded("page", spelt)


def exact(value: object) -> str:
    """Format a stored value for a field that is filled in with it."""
    return f"{value:.10g}" if isinstance(value, float) else readable(value)


def sensible(typed: str, name: str) -> str:
    """Return a quantity as typed, without the many digits that a conversion of units leaves."""
    found = re.fullmatch(r"([<>]?)(-?\d+\.\d+)", typed)
    if not (found and unit_of(name) and len(found[2].lstrip("-0.")) > 7):
        return typed
    return f"{found[1]}{float(f'{float(found[2]):.5g}'):.10g}"
