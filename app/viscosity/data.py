"""What the viscosity model learns from, and what it is asked."""

from dataclasses import dataclass, fields, replace
from typing import Self

import numpy as np

from app.arrays import Bools, Floats, Ints, Names
from app.ash.composition import Ashes


@dataclass(frozen=True)
class ViscosityData:
    """n readings, oldest sample first. A slag's analysis repeats for each of its readings."""

    ashes: Ashes
    temperature_c: Floats
    viscosity_pa_s: Floats
    """NaN where the reading is a critical temperature, and no point of a curve."""
    cooling_rate_c_min: Floats
    """NaN where not given."""
    atmosphere: Names
    sample: Names
    material: Names
    source: Names
    """Empty where the lab named none."""
    own_analysis: Bools
    """If not, `ashes` holds its material's. Such a reading tells of solids, but trains nothing."""
    for_scoring: bool = False
    """Set on a contest's folds, which score the liquid of other slags and so need no more."""

    def __len__(self) -> int:
        return len(self.sample)

    def __getitem__(self, rows: Ints | Bools | slice) -> Self:
        *columns, _ = fields(self)
        return replace(self, **{f.name: getattr(self, f.name)[rows] for f in columns})

    def query(self) -> "ViscosityQuery":
        """Return each reading as a question, at its own temperature."""
        unknown = np.full(len(self), np.nan)
        return ViscosityQuery(
            self.ashes,
            self.temperature_c[:, None],
            self.cooling_rate_c_min,
            self.atmosphere,
            self.source,
            fluid_c=unknown,
            fluid_high_c=unknown,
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
    source: Names
    """(n,): the lab on whose scale to answer."""
    fluid_c: Floats
    """(n,): the fluid temperature; NaN where there is none."""
    fluid_high_c: Floats
    """(n,): the upper end of its interval."""
    held_out: bool = False
    """Set while scoring: a prior must then answer without what it learned from these slags."""
    unmelted_c: Floats | None = None
    """(n,): up to where a melting test showed that a cone does not flow; NaN where none did."""

    def __len__(self) -> int:
        return len(self.ashes)

    def __getitem__(self, rows: Ints | Bools | slice) -> Self:
        own_temperatures = self.temperature_c.ndim == 2
        return type(self)(
            self.ashes[rows],
            self.temperature_c[rows] if own_temperatures else self.temperature_c,
            self.cooling_rate_c_min[rows],
            self.atmosphere[rows],
            self.source[rows],
            self.fluid_c[rows],
            self.fluid_high_c[rows],
            self.held_out,
            None if self.unmelted_c is None else self.unmelted_c[rows],
        )

    def at(self, temperature_c: Floats) -> Self:
        """Return the same question at other temperatures."""
        return replace(self, temperature_c=temperature_c)

    def grid_c(self) -> Floats:
        """Return (n, k): each slag's temperatures."""
        return np.broadcast_to(self.temperature_c, (len(self), self.temperature_c.shape[-1]))
