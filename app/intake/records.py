"""Checked records: what every reader returns, and what the store takes."""

import json
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Final

import numpy as np
import pandas as pd

from app.arrays import Bools
from app.intake.formats.grid import Objects
from app.notices import Message, Notice
from app.thermal.data import Ramp
from app.vocabulary import FLUXES, FUEL_VALUES, MELTING_POINTS, OXIDES

# The columns of each group. Each frame also has `sheet` (str, "" in a text file) and `row`
# (int, as the user's editor numbers it), and each but `samples` and `recipes` has `suspicion`
# (why the value suggests a wrong unit; missing if it does not). Missing is NaN, NaT or None.
# A reading's `source` is missing where it is that of its sample.
COLUMNS: dict[str, tuple[str, ...]] = {
    # One row for each sample that the file names. Times are datetime64 in UTC. An export gives
    # `recorded_at`, which places an undated sample among the recipes and analyses.
    "samples": ("sample", "material", "sampled_at", "source", "simulated", "recorded_at"),
    # wt%. `other_oxides` is JSON text such as {"BaO": 0.2}. `marks` is JSON text such as
    # {"Na2O": "<", "P2O5": "n.d."}: with "<" the column holds the limit, with "n.d." it holds 0.
    "ash": ("sample", *OXIDES, *FLUXES, "Cl", "LOI", "other_oxides", "marks", "source"),
    # A row for each moisture basis that a sample's values come on.
    "fuel": ("sample", "moisture_basis", *FUEL_VALUES, "marks", "source"),
    # `it_over` and the like are bool: the true point is above the one given.
    "melting": (
        "sample",
        "atmosphere",
        *MELTING_POINTS,
        *(point.replace("_c", "_over") for point in MELTING_POINTS),
        "source",
    ),
    "viscosity": (
        "sample",
        "atmosphere",
        "cooling_rate_c_min",
        "temperature_c",
        "viscosity_pa_s",
        "source",
    ),
    "critical": ("sample", "atmosphere", "tcv_c", "source"),
    # A row for each component. `valid_from` is datetime64 in UTC.
    "recipes": ("blend", "valid_from", "basis", "component", "share_pct"),
}
CONFIRMED, SUSPECT = "confirmed", "suspect"
"""What an export says of a reading, under `review`."""
READING_GROUPS = ("ash", "fuel", "melting", "viscosity", "critical")


@dataclass(frozen=True)
class ColumnReading:
    """How one of the file's columns was read."""

    sheet: str
    header: str
    read_as: str | None
    """The clean column name; None for a column that is not used."""
    remark: str = ""
    """The unit conversion, or why it is not used."""


@dataclass(frozen=True)
class Fault:
    sheet: str
    row: int | None
    header: str | None
    problem: str | Notice
    """What is wrong, and what to do."""

    def describe(self, file_name: str) -> str:
        """Return the sentence for the command line."""
        return str(self.notice(file_name))

    def notice(self, file_name: str) -> Notice:
        """Return the problem, beginning with its place."""
        place = [
            file_name,
            self.sheet if _NUMBERED.fullmatch(self.sheet) else f'sheet "{self.sheet}"',
            f"row {self.row}" if self.row is not None else "",
            f'"{self.header}"' if self.header else "",
        ]
        problem = as_notice(self.problem)
        return problem.at(", ".join(filter(None, place))) if any(place) else problem


_NUMBERED = re.compile(r"(?:(?:pages?|table) \d+.*)?")
_SENTENCE = Message("table", "{sentence}")


def as_notice(said: str | Notice) -> Notice:
    """Return the notice, or a plain sentence as one."""
    return said if isinstance(said, Notice) else _SENTENCE(sentence=said)


@dataclass(frozen=True)
class Table:
    """A table file. `groups` has a frame for every key of `COLUMNS`, of good rows only."""

    groups: dict[str, pd.DataFrame]
    columns: list[ColumnReading] = field(default_factory=list)
    faults: list[Fault] = field(default_factory=list)
    """Faults of single rows, which `groups` leaves out."""
    notices: list[str | Notice] = field(default_factory=list)


@dataclass(frozen=True)
class TgRun:
    """One TG run, from an instrument's export or a picture."""

    ramp: Ramp
    """With the heating rate as measured."""
    stated_rate_c_min: float | None = None
    atmosphere: str = "unknown"
    gas: str = "unknown"
    """air, O2, N2, Ar, CO2 or the like."""
    initial_mass_mg: float | None = None
    suspicion: str | None = None
    """Why the run should train nothing until someone confirms it."""
    notices: tuple[str | Notice, ...] = ()


TIME: Final = "datetime64[us, UTC]"
_TEXTS = {
    "sample", "material", "source", "other_oxides", "marks", "moisture_basis", "atmosphere",
    "blend", "basis", "component", "sheet", "suspicion",
}  # fmt: skip


def frame_of(group: str, rows: Bools, **columns: Any) -> pd.DataFrame:
    """Return the chosen rows, indexed by their place in the sheet. Other columns are missing."""
    index = pd.Index(np.flatnonzero(rows))
    names = COLUMNS[group] + (() if group in ("samples", "recipes") else ("suspicion",))
    series = {}
    for name in names:
        dtype: Any = _dtype(name)
        values = columns.get(name)
        if values is None or isinstance(values, str):
            values = np.full(len(index), values, dtype=object if dtype == TIME else dtype)
        else:
            values = values[rows]
        series[name] = (
            _times(values, index) if dtype == TIME else pd.Series(values, index, dtype, copy=False)
        )
    return pd.DataFrame(series, copy=False)


def _dtype(name: str) -> object:
    if name in ("sampled_at", "valid_from", "recorded_at"):
        return TIME
    return object if name in _TEXTS else bool if name.endswith(("_over", "simulated")) else float


def _times(moments: Objects, index: pd.Index) -> pd.Series:
    codes, distinct = pd.factorize(moments)
    times = pd.array(distinct, dtype=TIME)
    return pd.Series(times.take(codes, allow_fill=True), index)


def joined(group: str, frames: Iterable[pd.DataFrame]) -> pd.DataFrame:
    """Join records in the order of the sheet's rows."""
    frames = list(frames) or [frame_of(group, np.zeros(0, bool))]
    return frames[0] if len(frames) == 1 else pd.concat(frames).sort_index(kind="stable")


def json_objects(count: int, entries: Mapping[str, tuple[Bools, Any]]) -> Objects:
    """Return JSON text of each row's entries, by name; None if it has none."""
    texts = np.full(count, "", dtype=object)
    for name in sorted(entries):
        rows, values = entries[name]
        codes, distinct = pd.factorize(values[rows])
        pairs = [f', "{name}": {json.dumps(value)}' for value in distinct.tolist()]
        texts[rows] += np.array(pairs, dtype=object)[codes]
    result = np.full(count, None)
    rows = texts.astype(bool)
    result[rows] = [f"{{{text[2:]}}}" for text in texts[rows]]
    return result


def packed(values: Mapping[str, Any]) -> str | None:
    """Return the JSON text of one record's marks or rarer oxides; None if it has none."""
    return json.dumps(values, sort_keys=True) if values else None
