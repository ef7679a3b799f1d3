"""The fitted coefficients: several fits of the thermodynamic system, stored as plain arrays."""

from dataclasses import dataclass, fields
from functools import cache
from pathlib import Path
from typing import Self

import numpy as np

from app.learning.method import Parameters
from app.phases.liquid import Liquid
from app.phases.system import System

PRIOR_FILE = Path(__file__).with_name("prior.npz")
_LIQUID = [field.name for field in fields(Liquid)]


@dataclass(frozen=True)
class PhaseModel:
    """The liquidus is the mean over the systems. The first is convex, and gives the equilibria."""

    systems: tuple[System, ...]

    def parameters(self) -> Parameters:
        """Return the arrays of prior.npz, each with a row for every system."""
        rows = [
            {name: getattr(system.liquid, name) for name in _LIQUID}
            | {"enthalpy": system.enthalpy, "entropy": system.entropy}
            for system in self.systems
        ]
        return {name: np.stack([row[name] for row in rows]) for name in rows[0]}

    @classmethod
    def from_parameters(cls, arrays: Parameters) -> Self:
        """Build from what `parameters` returned."""
        liquids = map(Liquid, *(arrays[name] for name in _LIQUID))
        return cls(tuple(map(System, liquids, arrays["enthalpy"], arrays["entropy"])))

    @classmethod
    def load(cls, path: Path) -> Self:
        """Read a file that holds `parameters`."""
        with np.load(path) as arrays:
            return cls.from_parameters(dict(arrays))


@cache
def shipped_model() -> PhaseModel:
    """Return the model that ships in the package."""
    return PhaseModel.load(PRIOR_FILE)
