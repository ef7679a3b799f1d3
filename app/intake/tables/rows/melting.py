"""The melting points of a table: a record for each atmosphere of each row."""

from collections.abc import Mapping

import pandas as pd

from app.intake.formats.grid import Objects
from app.intake.records import frame_of, joined
from app.intake.tables.columns.column import TableColumn
from app.intake.tables.rows.identity import Identity
from app.intake.tables.sheet import Sheet, given, or_else
from app.intake.tables.values.cells import ABOVE, PLAIN
from app.intake.tables.values.numbers import Numbers, any_given
from app.vocabulary import MELTING_POINTS


def read_melting(
    sheet: Sheet, numbers: Mapping[TableColumn, Numbers], identity: Identity, blends: Objects
) -> pd.DataFrame:
    """Return a record for each atmosphere of each row."""
    by_atmosphere: dict[str | None, dict[str, Numbers]] = {}
    for column in sheet.columns.named(*MELTING_POINTS):
        points, name = by_atmosphere.setdefault(column.used.atmosphere, {}), column.used.name
        points[name] = points[name].or_else(numbers[column]) if name in points else numbers[column]
    frames = [_tests(sheet, identity, *test) for test in by_atmosphere.items()]
    if sheet.options.for_prediction:
        frames.append(_requests(sheet, identity, blends, frames))
    return joined("melting", frames)


def read_critical(
    sheet: Sheet, numbers: Mapping[TableColumn, Numbers], identity: Identity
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
    return frame_of(
        "melting",
        any_given(len(sheet), list(points.values())),
        sample=identity.sample,
        atmosphere=atmosphere or identity.atmosphere,
        **{name: found.values for name, found in points.items()},
        **{name.replace("_c", "_over"): found.marks == ABOVE for name, found in points.items()},
    )
