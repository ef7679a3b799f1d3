"""The frames of `Table.groups`, each column with one type whatever it holds."""

import json
from collections.abc import Iterable, Mapping
from typing import Any, Final

import numpy as np
import pandas as pd

from app.arrays import Bools
from app.intake.grid import Objects
from app.intake.records import COLUMNS

TIME: Final = "datetime64[us, UTC]"
_TEXTS = {
    "sample", "material", "source", "other_oxides", "marks", "moisture_basis", "atmosphere",
    "blend", "basis", "component", "sheet", "suspicion",
}  # fmt: skip


def frame_of(group: str, rows: Bools, **columns: Any) -> pd.DataFrame:
    """The chosen rows, indexed by their place in the sheet. Columns not given are missing."""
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
    if name in ("sampled_at", "valid_from"):
        return TIME
    return object if name in _TEXTS else bool if name.endswith("_over") else float


def _times(moments: Objects, index: pd.Index) -> pd.Series:
    codes, distinct = pd.factorize(moments)
    times = pd.array(distinct, dtype=TIME)
    return pd.Series(times.take(codes, allow_fill=True), index)


def joined(group: str, frames: Iterable[pd.DataFrame]) -> pd.DataFrame:
    """In the order of the sheet's rows."""
    frames = list(frames) or [frame_of(group, np.zeros(0, bool))]
    return frames[0] if len(frames) == 1 else pd.concat(frames).sort_index(kind="stable")


def json_objects(count: int, entries: Mapping[str, tuple[Bools, Any]]) -> Objects:
    """For each row, JSON text of the entries that it has, by name; None if it has none."""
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


def suspicions(count: int, *reasons: tuple[Bools, str]) -> Objects:
    """For each row, the first reason that holds."""
    found = np.full(count, None)
    for rows, reason in reversed(reasons):
        found[rows] = reason
    return found
