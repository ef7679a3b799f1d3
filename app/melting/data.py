"""What the melting and trend models learn from, and what they are asked."""

from dataclasses import dataclass, fields, replace
from typing import Self

import numpy as np

from app.arrays import Bools, Floats, Ints, Names
from app.ash.composition import Ashes
from app.vocabulary import OXIDES

ESSENTIAL_OXIDES = ("SiO2", "Al2O3", "CaO", "Fe2O3")


def essentials_measured(ashes: Ashes) -> Bools:
    """(n, 4), in the order of `ESSENTIAL_OXIDES`. Iron may be given as either oxide."""
    return ashes.measured[:, [OXIDES.index(oxide) for oxide in ESSENTIAL_OXIDES]]


def exact(points_c: Floats, over_range: Bools) -> Bools:
    """The readings that are values, not bounds."""
    return ~np.isnan(points_c) & ~over_range


@dataclass(frozen=True)
class MeltingQuery:
    ashes: Ashes
    atmosphere: Names
    source: Names
    """(n,): who analysed each ash; empty if not known."""

    def __getitem__(self, rows: Ints | slice) -> Self:
        return type(self)(self.ashes[rows], self.atmosphere[rows], self.source[rows])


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
    """Empty where the lab named none."""
    withheld: Ashes | None = None
    """In a fold, the ashes to be scored. A method must not use a prior that has seen them."""

    def __len__(self) -> int:
        return len(self.sample)

    def __getitem__(self, rows: Ints | Bools | slice) -> Self:
        columns = (f.name for f in fields(self) if f.name != "withheld")
        return replace(self, **{name: getattr(self, name)[rows] for name in columns})

    def usable(self) -> Self:
        """The tests that have a reading and the essential oxides."""
        read = ~np.isnan(self.points_c).all(axis=1)
        analysed = essentials_measured(self.ashes).all(axis=1) & self.ashes.wt_pct.any(axis=1)
        return self[np.flatnonzero(read & analysed)]

    def exact(self) -> Bools:
        return exact(self.points_c, self.over_range)

    def query(self) -> MeltingQuery:
        return MeltingQuery(self.ashes, self.atmosphere, self.source)


@dataclass(frozen=True)
class Series:
    """One material's samples in one atmosphere, in time order, with replicates averaged."""

    points_c: Floats
    """(n, 4), NaN where not read."""
    over_range: Bools
    held_out_from: int = 0
    """In a fold's test, the samples before this one are history and are not scored."""
