"""The Gibbs energy of an oxide melt, per cation and in units of R.

With x the cation fractions and T in kK, G = T·Φ(x) + H(x), where

    Φ = Σ x ln x − κ·Σ X ln X,  with X = x·groups
    H = Σ height·softplus(ridge·x) + ½ x·pairs·x

The second term of Φ takes back the entropy of mixing between groups of cations, which flattens
the liquidus of silica. By the log sum inequality, Φ stays convex for any κ up to 1.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from app.arrays import Bools, Floats


@dataclass(frozen=True)
class Liquid:
    """G is convex at every temperature if the heights are positive and the pairs are zero."""

    ridges: Floats
    """(ridges, components)"""
    heights: Floats
    pairs: Floats
    """(components, components), symmetric."""
    groups: Floats
    """(components, groups): how each cation is shared among the groups. A row totals 1."""
    kappa: Floats

    def only(self, components: Bools) -> Self:
        """Return the same liquid, for melts that have none of the other components."""
        return replace(
            self,
            ridges=self.ridges[:, components],
            pairs=self.pairs[components][:, components],
            groups=self.groups[components],
        )

    def potentials(self, x: Floats) -> tuple[Floats, Floats]:
        """Return each component's partial molar H and Φ. Its chemical potential is H + T·Φ."""
        slope, intercept = softplus_tangent(x @ self.ridges.T)
        paired = x @ self.pairs
        shared = intercept @ self.heights - 0.5 * np.vecdot(paired, x)
        enthalpy = (slope * self.heights) @ self.ridges + paired + shared[:, None]
        return enthalpy, np.log(x) - self.kappa * np.log(x @ self.groups) @ self.groups.T

    def curvature(self, x: Floats, coldness: Floats) -> Floats:
        """Return (n, c, c): how each potential over T grows with the log of each amount.

        `coldness` is 1/T. The liquid must have no pairs.
        """
        along = x @ self.ridges.T
        decay = np.exp(-np.abs(along))
        bend = decay / (1 + decay) ** 2 * self.heights * coldness[:, None]
        tilted = bend * along
        # Adding one component dilutes all: a ridge w acts as w − w·x on the amounts.
        constant = np.vecdot(tilted, along) - (1 - self.kappa)
        terms = [bend, -self.kappa / (x @ self.groups), -tilted @ self.ridges, 1 / x]
        hessian = np.column_stack([*terms, constant]) @ self._hessian_terms
        return hessian.reshape(*x.shape, -1) * x[:, None, :]

    @cached_property
    def _hessian_terms(self) -> Floats:
        unit = np.eye(len(self.pairs), dtype=self.ridges.dtype)
        rows = np.vstack([self.ridges, self.groups.T])
        terms = [
            rows[:, :, None] * rows[:, None, :],
            unit[:, :, None] + unit[:, None, :],
            unit[:, :, None] * unit[:, None, :],
            np.ones_like(unit)[None],
        ]
        return np.concatenate(terms).reshape(-1, unit.size)


def softplus_tangent(z: Floats) -> tuple[Floats, Floats]:
    """Return the slope and the intercept of the tangent to ln(1 + exp(z))."""
    size = np.minimum(np.abs(z), 30)
    decay = np.exp(-size)
    total = 1 + decay
    lesser = decay / total
    return 0.5 + np.copysign(0.5 - lesser, z), np.log(total) + size * lesser
