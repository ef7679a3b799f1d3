"""The viscosity points of a table."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from app.arrays import Bools, Floats
from app.intake.formats.grid import Objects, last_where
from app.intake.records import frame_of, joined, suspicions
from app.intake.tables.columns.column import Column
from app.intake.tables.rows.identity import Identity
from app.intake.tables.rows.melting import look_like_kelvin
from app.intake.tables.sheet import Sheet, only, or_else
from app.intake.tables.values.numbers import Numbers, any_given, no_numbers
from app.viscosity.runs import Runs

_HIGHEST_USUAL_C = 2100.0
_LOWEST_USUAL_PA_S = 0.005
# Only nearly pure silica is this stiff when this hot.
_STIFF_PA_S, _HOT_C = 1e5, 1400.0
_LEAST_SPREAD_C, _MOST_RISE_LOG10 = 5.0, 0.05
_RISES = "The viscosity rises with temperature: a column may be in the reverse order."


def read_viscosity(
    sheet: Sheet, numbers: Mapping[Column, Numbers], identity: Identity, blends: Objects
) -> pd.DataFrame:
    if not sheet.columns.of_group("viscosity"):
        return joined("viscosity", [])
    temperature, cooling = (
        _filled_from(sheet, numbers, sheet.columns.named(name))
        for name in ("temperature_c", "cooling_rate_c_min")
    )
    cooling_rate = cooling.values[last_where(cooling.given | ~identity.is_carried)]
    sheet.settled["cooling_rate_c_min"] = only(
        ~cooling.given & ~np.isnan(cooling_rate), cooling_rate
    )
    columns = sheet.columns.named("viscosity_pa_s")
    _check_pairs(sheet, temperature, [numbers[c] for c in columns if c.used.at_c is None], columns)

    frames = []
    for atmosphere, at_c in dict.fromkeys((c.used.atmosphere, c.used.at_c) for c in columns) or [
        (None, None)
    ]:
        same = [c for c in columns if (c.used.atmosphere, c.used.at_c) == (atmosphere, at_c)]
        viscosity = _filled_from(sheet, numbers, same)
        temperature_c = (
            temperature.values if at_c is None else np.full(len(sheet), round(at_c, 2), float)
        )
        frames.append(
            frame_of(
                "viscosity",
                ~np.isnan(temperature_c) & (viscosity.given | sheet.options.for_prediction),
                sample=or_else(identity.sample, blends),
                atmosphere=atmosphere or identity.atmosphere,
                cooling_rate_c_min=cooling_rate,
                temperature_c=temperature_c,
                viscosity_pa_s=viscosity.values,
                suspicion=_suspicion(identity.sample, temperature_c, viscosity.values),
            )
        )
    points = joined("viscosity", frames)
    points.loc[_rising(points) & points["suspicion"].isna().to_numpy(), "suspicion"] = _RISES
    return points


def _rising(points: pd.DataFrame) -> Bools:
    """The points of curves whose straight-line fit rises by more than readings scatter."""
    with np.errstate(divide="ignore", invalid="ignore"):
        log = np.log10(points["viscosity_pa_s"].to_numpy())
    conditions = ["sample", "atmosphere", "cooling_rate_c_min"]
    curve = points.groupby(conditions, dropna=False, sort=False).ngroup().to_numpy()
    runs = Runs(curve.astype(np.intp), np.unique(curve, return_index=True)[1])
    x = runs.centred(points["temperature_c"].to_numpy())
    spread_c = np.sqrt(runs.mean(x * x))
    rise = 2 * runs.mean(x * log) / np.maximum(spread_c, 1e-9)
    return ((spread_c > _LEAST_SPREAD_C) & (rise > _MOST_RISE_LOG10))[curve]


def _filled_from(sheet: Sheet, numbers: Mapping[Column, Numbers], columns: list[Column]) -> Numbers:
    found = no_numbers(len(sheet))
    for column in columns:
        found = found.or_else(numbers[column])
    return found


def _check_pairs(
    sheet: Sheet, temperature: Numbers, viscosities: list[Numbers], columns: list[Column]
) -> None:
    sheet.refuse(
        any_given(len(sheet), viscosities) & ~temperature.given & ~sheet.bad,
        sheet.columns.first("temperature_c"),
        "the viscosity has no temperature. Fill it in.",
    )
    if viscosities and not sheet.options.for_prediction:
        is_blank = ~np.logical_or.reduce([column.cells.filled for column in columns])
        sheet.refuse(
            temperature.given & is_blank,
            columns[0],
            "the temperature has no viscosity. Fill it in, or write n/a if there is no reading.",
        )


def _whole_kelvin(samples: Objects, temperature_c: Floats) -> Bools:
    """The points of curves that have three or more, each a round temperature plus 273."""
    is_round = np.round((temperature_c - 273) / 25) * 25 + 273 == temperature_c
    if not is_round.any():
        return is_round
    curve = pd.factorize(samples)[0] + 1
    points = np.bincount(curve, ~np.isnan(temperature_c))[curve]
    return is_round & (points >= 3) & (np.bincount(curve, is_round)[curve] == points)


def _suspicion(samples: Objects, temperature_c: Floats, viscosity_pa_s: Floats) -> Objects:
    return suspicions(
        len(temperature_c),
        (
            temperature_c > _HIGHEST_USUAL_C,
            f"The temperature is above {_HIGHEST_USUAL_C:g} °C: it may be in °F or K.",
        ),
        (
            look_like_kelvin(temperature_c) & (np.round(temperature_c - 273.15) % 5 == 0),
            "The temperature is a round one plus 273.15: it may be in K.",
        ),
        (
            _whole_kelvin(samples, temperature_c),
            "The temperatures are round ones plus 273: they may be in K.",
        ),
        (
            (viscosity_pa_s > _STIFF_PA_S) & (temperature_c >= _HOT_C),
            "The viscosity is very high for so hot a slag: it may be in cP.",
        ),
        (
            viscosity_pa_s < _LOWEST_USUAL_PA_S,
            "The viscosity is lower than any slag's: it may be in another unit.",
        ),
    )
