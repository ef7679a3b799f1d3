"""The melting points of a table: a record for each atmosphere of each row."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from app.arrays import Bools, Floats
from app.intake.formats.grid import Objects
from app.intake.records import frame_of, joined, suspicions
from app.intake.tables.columns.column import Column
from app.intake.tables.rows.identity import Identity
from app.intake.tables.sheet import Sheet, given, or_else
from app.intake.tables.values.cells import ABOVE, MARKS, PLAIN
from app.intake.tables.values.numbers import Numbers, any_given
from app.vocabulary import MELTING_POINTS

# Few ash fusion furnaces go higher.
_HIGHEST_USUAL_C = 1700.0


def read_melting(
    sheet: Sheet, numbers: Mapping[Column, Numbers], identity: Identity, blends: Objects
) -> pd.DataFrame:
    by_atmosphere: dict[str | None, dict[str, Numbers]] = {}
    for column in sheet.columns.named(*MELTING_POINTS):
        points, name = by_atmosphere.setdefault(column.used.atmosphere, {}), column.used.name
        points[name] = points[name].or_else(numbers[column]) if name in points else numbers[column]
    frames = [_tests(sheet, identity, *test) for test in by_atmosphere.items()]
    if sheet.options.for_prediction:
        frames.append(_requests(sheet, identity, blends, frames))
    return joined("melting", frames)


def read_critical(
    sheet: Sheet, numbers: Mapping[Column, Numbers], identity: Identity
) -> pd.DataFrame:
    """Return the measured critical temperatures."""
    frames = []
    for column in sheet.columns.named("tcv_c"):
        found = numbers[column]
        sheet.refuse(found.marks != PLAIN, column, "a critical temperature is a plain number.")
        atmosphere = column.used.atmosphere or identity.atmosphere
        frames.append(
            frame_of(
                "critical", found.given, sample=identity.sample, atmosphere=atmosphere,
                tcv_c=found.values,
            )
        )  # fmt: skip
    return joined("critical", frames)


def _requests(
    sheet: Sheet, identity: Identity, blends: Objects, tests: list[pd.DataFrame]
) -> pd.DataFrame:
    """A record with no points for each row that only says under which atmosphere to predict."""
    names = or_else(identity.sample, blends)
    rows = given(names) & (identity.atmosphere != "unknown")
    for frame in tests:
        rows[frame.index] = False
    return frame_of("melting", rows, sample=names, atmosphere=identity.atmosphere)


def _tests(
    sheet: Sheet, identity: Identity, atmosphere: str | None, points: Mapping[str, Numbers]
) -> pd.DataFrame:
    _check_order(sheet, atmosphere, points)
    values = np.array([found.values for found in points.values()])
    return frame_of(
        "melting",
        any_given(len(sheet), list(points.values())),
        sample=identity.sample,
        atmosphere=atmosphere or identity.atmosphere,
        suspicion=suspicions(
            len(sheet),
            (
                np.logical_or.reduce(values > _HIGHEST_USUAL_C),
                f"A melting point is above {_HIGHEST_USUAL_C:g} °C: it may be in °F or K.",
            ),
            (
                np.logical_and.reduce(look_like_kelvin(values) | np.isnan(values)),
                "The melting points end in .15: they may be in K.",
            ),
            (
                _whole_kelvin(values),
                "The melting points are round ones plus 273: they may be in K.",
            ),
        ),
        **{name: found.values for name, found in points.items()},
        **{name.replace("_c", "_over"): found.marks == ABOVE for name, found in points.items()},
    )


def _whole_kelvin(points_c: Floats) -> Bools:
    """Four readings that all end in 3, three of them different, are a chance of one in 10,000."""
    rows = np.logical_and.reduce(np.floor(points_c / 10) * 10 + 3 == points_c) & (
        len(points_c) == 4
    )
    rows[rows] = (np.diff(np.sort(points_c[:, rows], axis=0), axis=0) > 0).sum(axis=0) >= 2
    return rows


def look_like_kelvin(temperatures_c: Floats) -> Bools:
    """Whole degrees Celsius, plus 273.15."""
    return np.abs(temperatures_c - np.floor(temperatures_c) - 0.15) < 1e-6


def _check_order(sheet: Sheet, atmosphere: str | None, points: Mapping[str, Numbers]) -> None:
    """A point that is over range may lie anywhere above its reading, so it is never too low."""
    names = [name for name in MELTING_POINTS if name in points]
    for position, name in enumerate(names[1:], start=1):
        column = next(c for c in sheet.columns.named(name) if c.used.atmosphere == atmosphere)
        unchecked = points[name].marks != ABOVE
        for earlier in reversed(names[:position]):
            is_low = unchecked & (points[name].values < points[earlier].values)
            _refuse_pair(sheet, is_low, column, points[name], earlier, points[earlier])
            unchecked &= ~is_low


def _refuse_pair(
    sheet: Sheet, rows: Bools, column: Column, point: Numbers, name: str, earlier: Numbers
) -> None:
    sheet.refuse(
        rows,
        column,
        lambda i: (
            f"{point.values[i]:.5g} °C is below {name[:2].upper()}"
            f" ({MARKS[earlier.marks[i]]}{earlier.values[i]:.5g} °C)."
            " Check the two readings."
        ),
    )
