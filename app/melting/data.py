"""What the melting and trend models learn from, and what they are asked."""

from dataclasses import dataclass, fields, replace
from typing import Self

import numpy as np

from app.arrays import Bools, Floats, Ints, Names
from app.ash.composition import Ashes
from app.vocabulary import OXIDES

ESSENTIAL_OXIDES = ("SiO2", "Al2O3", "CaO", "Fe2O3")


def essentials_measured(ashes: Ashes) -> Bools:
    """Return (n, 4) marks, in the order of `ESSENTIAL_OXIDES`. Iron may be either oxide."""
    return ashes.measured[:, [OXIDES.index(oxide) for oxide in ESSENTIAL_OXIDES]]


def exact(points_c: Floats, over_range: Bools) -> Bools:
    """Return marks on the readings that are values, not bounds."""
    return ~np.isnan(points_c) & ~over_range


@dataclass(frozen=True)
class MeltingQuery:
    """n ashes whose melting points are asked for."""

    ashes: Ashes
    atmosphere: Names
    source: Names
    """(n,): the lab on whose scale to answer. An empty or unknown one stands for the consensus."""
    wants_spread: bool = True
    """If not, a method may leave it out."""

    def __getitem__(self, rows: Ints | slice) -> Self:
        return type(self)(
            self.ashes[rows], self.atmosphere[rows], self.source[rows], self.wants_spread
        )


@dataclass(frozen=True)
class MeltingData:
    """n melting tests in time order. Replicates are rows with the same sample."""

    ashes: Ashes
    points_c: Floats
    """(n, 4): IT, ST, HT, FT. NaN where not read."""
    over_range: Bools
    """(n, 4): the true point is above the one given."""
    atmosphere: Names
    sample: Names
    material: Names
    source: Names
    """The lab that made the melting test; empty where none was named."""
    in_fold: bool = False
    """If so, the fit is to be scored, and its prior must be blind to each ash asked about."""

    def __len__(self) -> int:
        return len(self.sample)

    def __getitem__(self, rows: Ints | Bools | slice) -> Self:
        columns = (f.name for f in fields(self) if f.name != "in_fold")
        return replace(self, **{name: getattr(self, name)[rows] for name in columns})

    def usable(self) -> Self:
        """Return the tests that have a reading and the essential oxides."""
        read = ~np.isnan(self.points_c).all(axis=1)
        analysed = essentials_measured(self.ashes).all(axis=1) & self.ashes.wt_pct.any(axis=1)
        return self[np.flatnonzero(read & analysed)]

    def replicates_merged(self) -> Self:
        """Return one test for each sample, atmosphere and lab: the median of each point.

        That is a bound if a replicate was over range at or above it.
        """
        import pandas as pd  # Slow to import, and predicting needs none.

        keys = pd.DataFrame({"s": self.sample, "a": self.atmosphere, "l": self.source})
        test = keys.groupby(list(keys), sort=False).ngroup().to_numpy()
        points_c = pd.DataFrame(self.points_c).groupby(test).median().to_numpy()
        bounds_c = pd.DataFrame(np.where(self.over_range, self.points_c, -np.inf))
        over_range = bounds_c.groupby(test).max().to_numpy() >= points_c
        first = np.unique(test, return_index=True)[1]
        return replace(self[first], points_c=points_c, over_range=over_range)

    def exact(self) -> Bools:
        """Return (n, 4) marks on the readings that are values, not bounds."""
        return exact(self.points_c, self.over_range)

    def query(self) -> MeltingQuery:
        """Return the question that each test answers."""
        return MeltingQuery(self.ashes, self.atmosphere, self.source)


@dataclass(frozen=True)
class Series:
    """One material's samples in one atmosphere, in time order, with replicates averaged."""

    points_c: Floats
    """(n, 4), NaN where not read."""
    over_range: Bools
    held_out_from: int = 0
    """In a fold's test, the samples before this one are history and are not scored."""
