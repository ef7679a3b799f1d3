"""Recipes as whole numbers of steps, so that what is judged is what gets printed."""

from dataclasses import dataclass
from itertools import product

import numpy as np

from app.arrays import Bools, Floats, Ints

STEPS_PER_PCT = 100
WHOLE = 100 * STEPS_PER_PCT
# More than this have too many corners to list.
_FEW_MATERIALS = 8


@dataclass(frozen=True)
class Lattice:
    """The recipes of k materials that total `WHOLE`, each between its (k,) bounds."""

    low: Ints
    high: Ints

    @property
    def middle(self) -> Floats:
        """(k,) fractions with some of every material that is allowed."""
        return (self.low + self.high) / (self.low + self.high).sum()

    def holds(self, points: Floats | Ints) -> Bools:
        """Return which points lie within the bounds."""
        return np.all((self.low <= points) & (points <= self.high), axis=1)

    def nearest(self, points: Floats | Ints, steps: int = 1) -> Ints:
        """(n, k) points moved within the bounds, then rounded by their largest remainders.

        They become multiples of `steps`, which the bounds must be too.
        """
        inside = self._projected(points.astype(float)) / steps
        floors = np.floor(inside + 1e-7).astype(np.intp)
        places = np.argsort(np.argsort(floors - inside, axis=1, kind="stable"), axis=1)
        return steps * (floors + (places < WHOLE // steps - floors.sum(axis=1, keepdims=True)))

    def _projected(self, points: Floats) -> Floats:
        """The total is piecewise linear in a shift of all shares, so the right shift is exact."""
        shifts = np.sort(np.hstack([self.low - points, self.high - points]), axis=1)
        totals = np.clip(points[:, None] + shifts[..., None], self.low, self.high).sum(axis=2)
        after = np.clip((totals < WHOLE).sum(axis=1, keepdims=True), 1, shifts.shape[1] - 1)
        ends = np.hstack([after - 1, after])
        (first, last), (least, most) = (np.take_along_axis(a, ends, 1).T for a in (shifts, totals))
        shift = first + (last - first) * (WHOLE - least) / np.maximum(most - least, 1e-9)
        return np.clip(points + shift[:, None], self.low, self.high)

    def tightened(self) -> "Lattice":
        """Return the same recipes, with each bound one that a recipe reaches."""
        low = np.maximum(self.low, WHOLE - (self.high.sum() - self.high))
        return Lattice(low, np.minimum(self.high, WHOLE - (self.low.sum() - self.low)))

    def corners(self) -> Ints:
        """Return every recipe in which all materials but one stand at a bound."""
        ends = np.array(list(product(*zip(self.low, self.high, strict=True))))
        filled = ends[:, None] + (WHOLE - ends.sum(axis=1))[:, None, None] * np.eye(
            len(self.low), dtype=np.intp
        )
        points = filled.reshape(-1, len(self.low))
        return np.unique(points[self.holds(points)], axis=0)

    def some_corners(self, count: int, rng: np.random.Generator) -> Ints:
        """Return corners at random: each fills the materials to their bounds in some order."""
        order = np.argsort(rng.random((count, len(self.low))), axis=1)
        room = (self.high - self.low)[order]
        taken = np.clip(WHOLE - self.low.sum() - (room.cumsum(axis=1) - room), 0, room)
        return np.unique(self.low + np.take_along_axis(taken, np.argsort(order, axis=1), 1), axis=0)

    def scattered(self, count: int, rng: np.random.Generator) -> Ints:
        """Return the corners, and mixes of a few of them: best recipes tend to lie on edges and
        faces.
        """
        k = len(self.low)
        corners = self.corners() if k <= _FEW_MATERIALS else self.some_corners(count // 5, rng)
        weights = rng.exponential(size=(count, k + 1))
        weights[np.arange(k + 1) >= rng.integers(2, k + 2, (count, 1))] = 0
        weights /= weights.sum(axis=1, keepdims=True)
        chosen = corners[rng.integers(len(corners), size=weights.shape)]
        return np.vstack([corners, self.nearest(np.einsum("nc,nck->nk", weights, chosen))])


def grid(materials: int, divisions: int) -> Ints:
    """Return every way to deal the divisions out to two or three materials."""
    others = np.indices([divisions + 1] * (materials - 1)).reshape(materials - 1, -1).T
    others = others[others.sum(axis=1) <= divisions]
    return np.column_stack([divisions - others.sum(axis=1), others])
