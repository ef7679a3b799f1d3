"""What the viscosity model learns from, and what it is asked."""

from dataclasses import dataclass, fields, replace
from typing import Self

import numpy as np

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

    def query(self) -> "ViscosityQuery":
        """Each point as a question, at its own temperature."""
        return ViscosityQuery(
            self.ashes,
            self.temperature_c[:, None],
            self.cooling_rate_c_min,
            self.atmosphere,
            self.sample,
            self.source,
            fluid_c=np.full(len(self), np.nan),
        )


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
    held_out: bool = False
    """Set while scoring: a prior must then answer without what it learned from these slags."""

    def __len__(self) -> int:
        return len(self.ashes)

    def __getitem__(self, rows: Ints | Bools | slice) -> Self:
        own_temperatures = self.temperature_c.ndim == 2
        return type(self)(
            self.ashes[rows],
            self.temperature_c[rows] if own_temperatures else self.temperature_c,
            self.cooling_rate_c_min[rows],
            self.atmosphere[rows],
            self.sample[rows],
            self.source[rows],
            self.fluid_c[rows],
            self.held_out,
        )

    def at(self, temperature_c: Floats) -> Self:
        return replace(self, temperature_c=temperature_c)

    def grid_c(self) -> Floats:
        """(n, k): each slag's temperatures."""
        return np.broadcast_to(self.temperature_c, (len(self), self.temperature_c.shape[-1]))
