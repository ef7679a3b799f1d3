"""What the melting and trend models learn from, and what they are asked."""

from dataclasses import dataclass, fields
from typing import Self

from app.arrays import Bools, Floats, Ints, Names
from app.ash.composition import Ashes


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

    def __len__(self) -> int:
        return len(self.sample)

    def __getitem__(self, rows: Ints | Bools | slice) -> Self:
        return type(self)(*(getattr(self, f.name)[rows] for f in fields(self)))


@dataclass(frozen=True)
class MeltingQuery:
    ashes: Ashes
    atmosphere: Names
    source: Names
    """(n,): who analysed each ash; empty if not known."""


@dataclass(frozen=True)
class Series:
    """One material's samples in one atmosphere, in time order, with replicates averaged."""

    points_c: Floats
    """(n, 4), NaN where not read."""
    over_range: Bools
