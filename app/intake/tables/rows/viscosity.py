"""The viscosity points of a table."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from app.intake.formats.grid import Objects, last_where
from app.intake.records import frame_of, joined
from app.intake.tables.columns.column import TableColumn
from app.intake.tables.rows.identity import Identity
from app.intake.tables.sheet import Sheet, only, or_else
from app.intake.tables.values.numbers import Numbers, any_given, no_numbers


def read_viscosity(
    sheet: Sheet, numbers: Mapping[TableColumn, Numbers], identity: Identity, blends: Objects
) -> pd.DataFrame:
    """Return a record for each point."""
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
            )
        )
    return joined("viscosity", frames)


def _filled_from(
    sheet: Sheet, numbers: Mapping[TableColumn, Numbers], columns: list[TableColumn]
) -> Numbers:
    found = no_numbers(len(sheet))
    for column in columns:
        found = found.or_else(numbers[column])
    return found


def _check_pairs(
    sheet: Sheet, temperature: Numbers, viscosities: list[Numbers], columns: list[TableColumn]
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
