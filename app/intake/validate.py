"""The checks that every record passes, whether it came in a file, a form, the API or a plan.

They work on a group's columns (see `records.COLUMNS`), in the stored units.
"""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from app.arrays import Bools, Floats, Ints
from app.ash.composition import OXYGEN_PER_F, Columns
from app.intake.formats.grid import Objects
from app.notices import Message, Notice
from app.vocabulary import FLUXES, MELTING_POINTS, OXIDES

IMPOSSIBLE = Message(
    "impossible_value", "{value:.6g} is outside the possible {low:g} to {high:g}. Correct it."
)
ASH_TOTAL = Message(
    "ash_total", "the oxides total {total:.1f}%, far above 100. Look for a mistyped value."
)
ALL_ZERO = Message(
    "ash_all_zero", "every oxide is 0. If the ash was not analysed, leave the cells empty.",
    page="every oxide is 0. If the ash was not analysed, leave the fields empty.",
)  # fmt: skip
_TOTALS = "{parts} total {total:.1f}% on the {basis} basis. Correct them, or if they are on"
FUEL_TOTAL = Message(
    "fuel_total",
    _TOTALS + ' different bases say so in the headers, such as "Ash (dry)".',
    page=_TOTALS + " different bases give each its own.",
    api=_TOTALS + " different bases send a row for each.",
)
NET_ABOVE_GROSS = Message(
    "net_above_gross",
    "the net heating value is above the gross one. Check the two, and their bases.",
)
ASH_IN_ASH_FREE = Message(
    "ash_in_ash_free",
    'ash-free fuel has no ash. State the basis in this header, such as "Ash (dry)".',
    page="ash-free fuel has no ash. Give the ash on a basis of its own.",
    api="ash-free fuel has no ash. Send the ash in a row of its own, with its basis.",
)
MELTING_ORDER = Message(
    "melting_order", "{value:.5g} °C is below {earlier} ({reading} °C). Check the two readings."
)
SHARES_TOTAL = Message(
    "shares_total", 'the shares of "{blend}" total {total:.6g}%. Make them total 100.'
)
RISES = "The viscosity rises with temperature: a column may be in the reverse order."
"""The one suspicion that mending a single point lifts from the others."""

_TEMPERATURES = (*MELTING_POINTS, "tcv_c", "temperature_c")
_POSSIBLE = {
    **dict.fromkeys(_TEMPERATURES, (400.0, 3500.0)),
    # A slag whose iron oxidises gains mass on ignition.
    "LOI": (-50.0, 100.0),
    "viscosity_pa_s": (1e-4, 1e15),
    "cooling_rate_c_min": (0.0, 10_000.0),
    # Wet sludge has a negative net heating value, and a plant is paid to take some wastes.
    **dict.fromkeys(("hhv_mj_kg", "lhv_mj_kg"), (-3.0, 60.0)),
    "price_per_t": (-1e9, 1e9),
}
PROXIMATE = ("moisture_pct", "ash_pct", "volatile_pct", "fixed_carbon_pct")
ULTIMATE = ("carbon_pct", "hydrogen_pct", "nitrogen_pct", "sulfur_pct", "oxygen_pct")
_HIGHEST_FUEL_TOTAL_PCT = 103.0
_HIGHEST_ASH_TOTAL_PCT, _HIGHEST_USUAL_TOTAL_PCT, _LOWEST_USUAL_TOTAL_PCT = 110.0, 105.0, 25.0
HIGHEST_TOTAL_OF_FRACTIONS = 1.1
# A whole analysis lists silica and at least three more oxides.
FEWEST_OXIDES = 4
# Few ash fusion furnaces go higher, and few viscometers.
_HIGHEST_USUAL_POINT_C, _HIGHEST_USUAL_MELT_C = 1700.0, 2100.0
_LOWEST_USUAL_PA_S = 0.005
# Only nearly pure silica is this stiff when this hot.
_STIFF_PA_S, _HOT_C = 1e5, 1400.0
_LEAST_SPREAD_C, _MOST_RISE_LOG10 = 5.0, 0.05
# Room for thirds that are rounded to one decimal.
_SHARES_TOLERANCE_PCT = 0.5

# Far more than two labs differ by on one sample.
_WIDEST_REPLICATES = {
    **dict.fromkeys((*OXIDES, "ash_pct"), 10.0),
    **dict.fromkeys(MELTING_POINTS, 200.0),
}

Reasons = Iterator[tuple[Bools, str]]


@dataclass(frozen=True)
class Violation:
    """The rows that break one rule."""

    rows: Bools
    column: str | None
    notice: Callable[[int], Notice]
    """For a row, by its position."""


def possible(name: str) -> tuple[float, float]:
    """Return the range of a numeric column. One that is not listed is a percentage."""
    return _POSSIBLE.get(name, (0.0, 100.0))


def out_of_range(name: str, value: float) -> Notice | None:
    """Return the fault of a value that no sample can have."""
    low, high = possible(name)
    return None if low <= value <= high else IMPOSSIBLE(value=value, low=low, high=high)


def violations(group: str, records: Columns) -> list[Violation]:
    """Return the rules that the values of a record break between them."""
    rules = {"ash": _ash, "fuel": _fuel, "melting": _melting, "recipes": _recipes}
    found = rules[group](records) if group in rules else ()
    return [violation for violation in found if violation.rows.any()]


def suspicions(group: str, records: Columns) -> Objects:
    """Return for each reading why it suggests a wrong unit or a slip; None if it does not."""
    reasons = {
        "ash": _suspect_ash,
        "fuel": _suspect_fuel,
        "melting": _suspect_melting,
        "viscosity": _suspect_viscosity,
        "critical": _suspect_critical,
    }
    found = np.full(len(records["sample"]), None)
    for rows, reason in reversed(list(reasons[group](records)) if len(found) else []):
        found[rows] = reason
    return found


def far_from_replicates(name: str, values: Floats, replicate: Ints) -> Bools:
    """Return the values that are too far from others of their number to be of the same sample."""
    if name not in _WIDEST_REPLICATES or replicate.max(initial=0) + 1 >= len(replicate):
        return np.zeros(len(values), bool)
    high, low = np.full((2, len(values)), np.nan)
    np.fmax.at(high, replicate, values)
    np.fmin.at(low, replicate, values)
    return (high - low > _WIDEST_REPLICATES[name])[replicate]


def _unlike_replicates(records: Columns, names: tuple[str, ...], *conditions: str) -> Reasons:
    replicate = _grouped(records, "sample", *conditions)
    for name in names:
        yield (
            far_from_replicates(name, _numbers(records, name)[0], replicate),
            f"Its replicates differ by over {_WIDEST_REPLICATES[name]:g} in {name}: they may be"
            " different samples.",
        )


def _numbers(records: Columns, *names: str) -> Floats:
    return np.array([np.asarray(records[name], float) for name in names])


def _decoded(records: Columns, column: str) -> Iterator[tuple[list[int], dict]]:
    """Each distinct JSON object of a column, with its rows."""
    texts = np.asarray(records[column], object)
    rows: dict[str, list[int]] = {}
    for row in np.flatnonzero(pd.notna(texts)).tolist():
        rows.setdefault(texts[row], []).append(row)
    return ((listed, json.loads(text)) for text, listed in rows.items())


def _detected(records: Columns, *names: str) -> dict[str, Floats]:
    """The values by name, with 0 for those that are blank or below detection."""
    values = dict(zip(names, np.nan_to_num(_numbers(records, *names)), strict=True))
    for rows, others in _decoded(records, "other_oxides") if "other_oxides" in records else ():
        for name, wt_pct in others.items():
            if name not in values:
                values[name] = np.zeros_like(values[names[0]])
            values[name][rows] = wt_pct
    for rows, marks in _decoded(records, "marks"):
        for name in marks.keys() & values.keys():
            values[name][rows] = 0
    return values


def _total(records: Columns, *names: str) -> Floats:
    return np.sum(list(_detected(records, *names).values()), axis=0)


def _ash_total(records: Columns) -> Floats:
    """Without LOI, since the oxides may be those of the ignited ash."""
    wt_pct = _detected(records, *OXIDES, *FLUXES, "Cl")
    return np.sum(list(wt_pct.values()), axis=0) - OXYGEN_PER_F * wt_pct["F"]


def _ash(records: Columns) -> Iterator[Violation]:
    total = _ash_total(records)
    yield Violation(total > _HIGHEST_ASH_TOTAL_PCT, None, lambda i: ASH_TOTAL(total=total[i]))
    has_oxide = ~np.isnan(_numbers(records, *OXIDES)).all(axis=0)
    is_plain = pd.isna(np.asarray(records["marks"], object))
    yield Violation((total == 0) & has_oxide & is_plain, None, lambda _: ALL_ZERO())


def _suspect_ash(records: Columns) -> Reasons:
    total, given = _ash_total(records), ~np.isnan(_numbers(records, *OXIDES))
    is_whole = given[OXIDES.index("SiO2")] & (given.sum(axis=0) >= FEWEST_OXIDES)
    yield (
        total > _HIGHEST_USUAL_TOTAL_PCT,
        f"The oxides total over {_HIGHEST_USUAL_TOTAL_PCT:g}%: one may be in another unit.",
    )
    yield (
        is_whole & (total <= HIGHEST_TOTAL_OF_FRACTIONS),
        "The oxides total about 1% or less: they may be fractions.",
    )
    yield (
        is_whole & (total + np.nan_to_num(_numbers(records, "LOI")[0]) < _LOWEST_USUAL_TOTAL_PCT),
        f"The oxides total under {_LOWEST_USUAL_TOTAL_PCT:g}%:"
        " they may be shares of the fuel, not of its ash.",
    )
    yield from _unlike_replicates(records, OXIDES)


def _fuel(records: Columns) -> Iterator[Violation]:
    bases = np.asarray(records["moisture_basis"], object)

    def above_100(parts: str, names: tuple[str, ...]) -> Violation:
        total = _total(records, *names)
        return Violation(
            total > _HIGHEST_FUEL_TOTAL_PCT,
            None,
            lambda i: FUEL_TOTAL(parts=parts, total=total[i], basis=bases[i].replace("_", " ")),
        )

    ash, gross, net = _numbers(records, "ash_pct", "hhv_mj_kg", "lhv_mj_kg")
    yield Violation((ash > 0) & (bases == "dry_ash_free"), "ash_pct", lambda _: ASH_IN_ASH_FREE())
    yield above_100("moisture, ash, volatiles and fixed carbon", PROXIMATE)
    yield above_100("C, H, N, S and O", ULTIMATE)
    yield Violation(net > gross + 0.05, "lhv_mj_kg", lambda _: NET_ABOVE_GROSS())


def _suspect_fuel(records: Columns) -> Reasons:
    total = _total(records, *PROXIMATE)
    moisture, ash, volatile = _numbers(records, *PROXIMATE[:3]) > 0
    is_small = (total > 0) & (total <= 1.03) & (volatile | (ash & moisture))
    yield is_small, "The proximate values total 1% or less: they may be fractions."
    yield from _unlike_replicates(records, ("ash_pct",), "moisture_basis")


def _melting(records: Columns) -> Iterator[Violation]:
    """A point that is over range may lie anywhere above its reading, so it is never too low."""
    points_c = _numbers(records, *MELTING_POINTS)
    over = _numbers(records, *(name.replace("_c", "_over") for name in MELTING_POINTS)) == 1

    def too_low(rows: Bools, later: int, earlier: int) -> Violation:
        return Violation(
            rows,
            MELTING_POINTS[later],
            lambda i: MELTING_ORDER(
                value=points_c[later, i],
                earlier=MELTING_POINTS[earlier][:2].upper(),
                reading=f"{'>' if over[earlier, i] else ''}{points_c[earlier, i]:.5g}",
            ),
        )

    for later in range(1, len(MELTING_POINTS)):
        unchecked = ~over[later]
        for earlier in reversed(range(later)):
            is_low = unchecked & (points_c[later] < points_c[earlier])
            yield too_low(is_low, later, earlier)
            unchecked &= ~is_low


def _ends_in_15(temperatures_c: Floats) -> Bools:
    """Whole degrees Celsius, plus 273.15."""
    return np.abs(temperatures_c - np.floor(temperatures_c) - 0.15) < 1e-6


def _suspect_melting(records: Columns) -> Reasons:
    points_c = _numbers(records, *MELTING_POINTS)
    yield (
        np.fmax.reduce(points_c) > _HIGHEST_USUAL_POINT_C,
        f"A melting point is above {_HIGHEST_USUAL_POINT_C:g} °C: it may be in °F or K.",
    )
    given = ~np.isnan(points_c)
    yield (
        given.any(axis=0) & (_ends_in_15(points_c) == given).all(axis=0),
        "The melting points end in .15: they may be in K.",
    )
    # Four readings that all end in 3, three of them different, are a chance of one in 10,000.
    rows = (np.floor(points_c / 10) * 10 + 3 == points_c).all(axis=0)
    rows[rows] = (np.diff(np.sort(points_c[:, rows], axis=0), axis=0) > 0).sum(axis=0) >= 2
    yield rows, "The melting points are round ones plus 273: they may be in K."
    yield from _unlike_replicates(records, MELTING_POINTS, "atmosphere")


def _suspect_temperatures(temperature_c: Floats) -> Reasons:
    yield (
        temperature_c > _HIGHEST_USUAL_MELT_C,
        f"The temperature is above {_HIGHEST_USUAL_MELT_C:g} °C: it may be in °F or K.",
    )
    yield (
        _ends_in_15(temperature_c) & (np.round(temperature_c - 273.15) % 5 == 0),
        "The temperature is a round one plus 273.15: it may be in K.",
    )


def _suspect_critical(records: Columns) -> Reasons:
    return _suspect_temperatures(_numbers(records, "tcv_c")[0])


def _suspect_viscosity(records: Columns) -> Reasons:
    temperature_c, viscosity_pa_s = _numbers(records, "temperature_c", "viscosity_pa_s")
    curve = _grouped(records, "sample", "atmosphere", "cooling_rate_c_min")
    points = np.bincount(curve)[curve]

    def mean(values: Floats) -> Floats:
        return np.bincount(curve, values)[curve] / points

    yield from _suspect_temperatures(temperature_c)
    is_round = np.round((temperature_c - 273) / 25) * 25 + 273 == temperature_c
    yield (
        (points >= 3) & (mean(is_round * 1.0) == 1),
        "The temperatures are round ones plus 273: they may be in K.",
    )
    yield (
        (viscosity_pa_s > _STIFF_PA_S) & (temperature_c >= _HOT_C),
        "The viscosity is very high for so hot a slag: it may be in cP.",
    )
    yield (
        viscosity_pa_s < _LOWEST_USUAL_PA_S,
        "The viscosity is lower than any slag's: it may be in another unit.",
    )
    # The straight-line fit rises by more than readings scatter.
    x = temperature_c - mean(temperature_c)
    spread_c = np.sqrt(mean(x * x))
    rise = 2 * mean(x * np.log10(viscosity_pa_s)) / np.maximum(spread_c, 1e-9)
    yield (
        (spread_c > _LEAST_SPREAD_C) & (rise > _MOST_RISE_LOG10),
        RISES,
    )


def _grouped(records: Columns, *keys: str) -> Ints:
    """One number for the rows that agree in these columns."""
    codes = np.zeros(len(records[keys[0]]), np.intp)
    for key in keys:
        own = pd.factorize(records[key], use_na_sentinel=False)[0]
        codes = pd.factorize(codes * len(codes) + own)[0]
    return codes


def _recipes(records: Columns) -> Iterator[Violation]:
    """A recipe is one blend's rows of one date. Its first row takes the fault."""
    blends, recipe = np.asarray(records["blend"]), _grouped(records, "blend", "valid_from")
    total = np.bincount(recipe, _numbers(records, "share_pct")[0])[recipe]
    rows = ~pd.Series(recipe).duplicated().to_numpy() & (abs(total - 100) > _SHARES_TOLERANCE_PCT)
    yield Violation(rows, "share_pct", lambda i: SHARES_TOTAL(blend=blends[i], total=total[i]))
