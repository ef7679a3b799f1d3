"""What the viscosity model learns from, and what it is asked."""

from dataclasses import dataclass, fields
from typing import Self

from app.arrays import Bools, Floats, Ints, Names
from app.ash.composition import Ashes


@dataclass(frozen=True)
class ViscosityData:
    """n measured points, oldest sample first. A slag's analysis repeats for each of its points."""

    ashes: Ashes
    temperature_c: Floats
    viscosity_pa_s: Floats
    cooling_rate_c_min: Floats
    """NaN where not given."""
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
class ViscosityQuery:
    """n slags."""

    ashes: Ashes
    temperature_c: Floats
    """(k,) for the same temperatures for all, or (n, k) for each slag's own."""
    cooling_rate_c_min: Floats
    """(n,), NaN where not given."""
    atmosphere: Names
    sample: Names
    """(n,): the sample, whose measured points pin its curve; empty for a new mix."""
    source: Names
    fluid_c: Floats
    """(n,): the predicted fluid temperature; NaN where there is none."""
