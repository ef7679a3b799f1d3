"""Settle a table's plain rows a frame at a time, and leave the others to be compared.

Most rows of a large file are twins of stored ones, or the first of their kind for their sample.
"""

from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
import pandas as pd

from app.arrays import Ints
from app.services.recording.replay import Log
from app.services.recording.samples import MAIN_OXIDES
from app.store import in_force, log
from app.store.readings import add_readings, ids_for
from app.store.record_kinds import ASH, LABEL, TABLE_READINGS, Kind
from app.store.schema.measurements import samples


class BulkRows:
    """A table's labels and readings, sorted by what storing them takes."""

    def __init__(
        self, history: Log, frames: Mapping[Kind, pd.DataFrame], to_compare: Collection[str]
    ) -> None:
        self._connection = history.connection
        self.frames = {kind: frame.reset_index(drop=True) for kind, frame in frames.items()}
        named = self.frames[LABEL] = self.frames[LABEL].reset_index(names="place")
        self._known = log.known_ids(self._connection, samples, named["sample"].tolist())
        self._twins: dict[Kind, Ints] = {}
        self.to_compare = {*to_compare, *self._unusual(history)}
        """The samples that must be settled record by record."""
        for kind, frame in self.frames.items():
            self._match(kind, frame)
        is_compared = {k: f["sample"].isin(self.to_compare) for k, f in self.frames.items()}
        self.compared = {kind: frame[is_compared[kind]] for kind, frame in self.frames.items()}
        self.new = {k: f[~is_compared[k] & (self._twins[k] == 0)] for k, f in self.frames.items()}
        """The rows to store as they are."""
        self.new[LABEL] = self.new[LABEL][~self.new[LABEL]["sample"].isin(self._known)]
        self.known = sum(int((self._twins[k] > 0)[~is_compared[k]].sum()) for k in TABLE_READINGS)
        """How many of the other readings are stored already."""

    def _unusual(self, history: Log) -> set[str]:
        named, ash = self.frames[LABEL], self.frames[ASH]
        former = [name for noun, name in history.names.new_names if noun == "material"]
        renamed = {
            n for own in history.renamings.values() for of, *ns in own for n in ns if of == "sample"
        }
        exported = set(named["sample"][named["recorded_at"].notna()])
        return {
            *named["sample"][named["material"].fillna(named["sample"]).isin(former)],
            *ash["sample"][ash[list(MAIN_OXIDES)].isna().all(axis=1)],
            *named["sample"][named["sample"].isin(renamed | (exported & self._known.keys()))],
        }

    def _match(self, kind: Kind, offered: pd.DataFrame) -> None:
        """Find each row's twin in force, and the samples whose other rows meet stored ones."""
        self._twins[kind] = np.zeros(len(offered), np.intp)
        if offered.empty or not self._known:
            return
        ever = in_force.ever_of_samples(self._connection, kind, self._known)
        stored = ever[ever["is_in_force"]]
        if kind is LABEL:
            self.to_compare |= self._known.keys() - _saying_nothing_new(offered, stored)
            offered = offered.assign(material=offered["material"].fillna(offered["sample"]))
        columns = ["sample", *kind.columns]
        both = pd.concat([offered[columns], stored[columns]], ignore_index=True)
        content = both.groupby(columns, dropna=False, sort=False).ngroup().to_numpy()
        # Two equal replicates need two twins.
        wanted, there = (
            part * len(both) + pd.Series(part).groupby(part).cumcount().to_numpy()
            for part in np.split(content, [len(offered)])
        )
        self._twins[kind] = np.append(stored["id"], 0)[pd.Index(there).get_indexer(wanted)]
        if kind is not LABEL:
            self.to_compare |= set(offered["sample"][self._twins[kind] == 0]) & set(ever["sample"])

    def write(self, change_id: int, *, corrects: bool) -> dict[str, list[Any]]:
        """Store the new rows, and return all the offers as `request_for` takes them."""
        ids = {kind: twins.copy() for kind, twins in self._twins.items()}
        names = self.new[LABEL]["sample"].tolist()
        sample_ids = self._known | ids_for(self._connection, samples, names, change_id=change_id)
        for kind, frame in self.new.items():
            if len(frame):
                added = add_readings(self._connection, kind, frame, sample_ids, change_id)
                ids[kind][frame.index] = added
        # A stored label cannot stand for an offer's time of recording, nor for the blank
        # material that a correction leaves alone.
        named = self.frames[LABEL]
        ids[LABEL][named["recorded_at"].notna() & named["sample"].isin(self._known)] = 0
        ids[LABEL][named["material"].isna() & corrects] = 0
        return {kind.name: _listed(self.frames[kind], own) for kind, own in ids.items()}


def _saying_nothing_new(offered: pd.DataFrame, stored: pd.DataFrame) -> set[str]:
    """Return the samples whose offered labels only repeat what is in force."""
    both = offered.merge(stored, on="sample", suffixes=("", "_stored"))
    repeats = ~both["simulated"] | both["simulated_stored"]
    for name in ("material", "sampled_at", "source"):
        repeats &= both[name].isna() | (both[name] == both[f"{name}_stored"])
    return set(both["sample"][repeats])


def _listed(frame: pd.DataFrame, ids: Ints) -> list[Any]:
    whole = frame[ids == 0].drop(columns=["sheet", "row", "place"], errors="ignore")
    whole = whole.rename(columns={"sample": "owner"}).dropna(axis="columns", how="all")
    names = list(whole)
    rows = (
        {
            name: cell
            for name, cell in zip(names, cells, strict=True)
            if cell is not None and cell == cell
        }
        for cells in zip(*(column.tolist() for _, column in whole.items()), strict=True)
    )
    goes_on = np.append(False, (np.diff(ids) == 1) & (ids[:-1] > 0))[: len(ids)]
    firsts, lasts = ids[~goes_on].tolist(), ids[~np.roll(goes_on, -1)].tolist()
    return [
        [first, last] if first else next(rows) for first, last in zip(firsts, lasts, strict=True)
    ]
