"""The measured slags that a version remembers one by one, and which of them a query is like.

Likeness is the distance between melts in wt%, never a name. So a measurement also holds for the
material's next analysis, for a blend and for a recipe that is only being tried.
"""

from dataclasses import dataclass, fields, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from app.arrays import Bools, Floats, Ints, Names
from app.ash.melt import COMPONENTS
from app.learning.cross_fitting import composition_hashes
from app.learning.kernels import squared_distances
from app.learning.method import Parameters
from app.viscosity.data import ViscosityData, ViscosityQuery
from app.viscosity.inputs import comparable_pct, name_hashes

SAME_PCT, REACH_PCT = 0.5, 5.0
"""A measurement holds in full up to the scatter of analyses, and fades out up to the reach."""

_NEIGHBOURS = 8
_STEP_PCT = 0.01
_BLOCK = 500
_IRON = COMPONENTS.index("Fe2O3")
# Distance for each wt% of iron: between two atmospheres, and between a known and an unknown one.
_OTHER_ATMOSPHERE, _UNKNOWN_ATMOSPHERE = 0.5, 0.05
_MOST_SUPERSEDED = 3


@dataclass(frozen=True)
class Neighbours:
    """For the r rows of a query that are like any measured slag, the k nearest."""

    rows: Ints
    entries: Ints
    """(r, k)."""
    distance_pct: Floats
    rank_pct: Floats
    """The distance, lengthened for another lab, another cooling rate or a newer twin."""
    taper: Floats
    """Falls to 0 as a neighbour is about to drop out, which keeps results continuous."""

    @property
    def similarity(self) -> Floats:
        """Return (r, k): 1 for the same slag, and 0 beyond the reach."""
        return 1 - smoothstep((self.distance_pct - SAME_PCT) / (REACH_PCT - SAME_PCT))

    def only(self, counts: Bools) -> Self:
        """Return the neighbours with the measured slags that do not count put out of reach."""
        distance_pct = np.where(counts[self.entries], self.distance_pct, REACH_PCT)
        return replace(self, distance_pct=distance_pct)

    def weights(self, variance: Floats, per_pct: float) -> Floats:
        """Return (r, k, j) inverse-variance weights that total 1 over the neighbours.

        `per_pct` is how far the measured quantity may differ for each wt% of distance.
        """
        share = (self.taper * self.similarity + 1e-12)[..., None]
        weights = share / (variance + (per_pct * self.rank_pct[..., None]) ** 2)
        return weights / weights.sum(axis=1, keepdims=True)


def smoothstep(x: Floats) -> Floats:
    """Return a smooth rise from 0 at 0 to 1 at 1."""
    x = np.clip(x, 0, 1)
    return x * x * (3 - 2 * x)


@dataclass(frozen=True)
class MeasuredSlags:
    """m slags, in compact arrays that a version stores."""

    composition: NDArray[np.uint16]
    atmosphere: NDArray[np.uint32]
    source: NDArray[np.uint32]
    cooling_rate_c_min: NDArray[np.float16]
    superseded: NDArray[np.uint8]
    """How many newer samples have the same analysis and atmosphere."""
    sequence: NDArray[np.uint32]
    """Greater for a newer sample."""

    @classmethod
    def of(cls, slags: ViscosityData, samples: Names) -> Self:
        """Build from one reading of each slag, and all the lab's samples, oldest first."""
        sequence = {name: place for place, name in enumerate(samples.tolist())}
        own = np.array([sequence[name] for name in slags.sample.tolist()], np.uint32)
        keys = composition_hashes(slags.ashes) + name_hashes(slags.atmosphere)
        twins: dict[int, set[int]] = {}
        superseded = np.zeros(len(slags), np.uint8)
        for row in np.argsort(own, kind="stable")[::-1]:
            seen = twins.setdefault(keys[row], set())
            seen.add(own[row])
            superseded[row] = min(len(seen) - 1, _MOST_SUPERSEDED)
        return cls(
            np.round(comparable_pct(slags.ashes) / _STEP_PCT).astype(np.uint16),
            name_hashes(slags.atmosphere),
            name_hashes(slags.source),
            slags.cooling_rate_c_min.astype(np.float16),
            superseded,
            own,
        )

    def to_parameters(self, prefix: str) -> Parameters:
        """Return the arrays to store."""
        return {prefix + name: array for name, array in vars(self).items()}

    @classmethod
    def from_parameters(cls, parameters: Parameters, prefix: str) -> Self:
        """Read what `to_parameters` stored."""
        return cls(*(parameters[prefix + field.name] for field in fields(cls)))

    def nearest(self, query: ViscosityQuery) -> Neighbours:
        """Return the measured slags that each slag of the query is like."""
        asked, measured = comparable_pct(query.ashes), self.composition * _STEP_PCT
        count = min(_NEIGHBOURS, len(measured))
        found: list[tuple[NDArray[Any], ...]] = []
        for start in range(0, max(len(query), 1), _BLOCK):
            squares = squared_distances(asked[start : start + _BLOCK], measured)
            rows = np.flatnonzero(squares.min(axis=1, initial=np.inf) < REACH_PCT**2)
            squares, rows = squares[rows], rows + start
            # Only slags within reach can count, which spares most of the work below.
            near = squares.min(axis=0, initial=np.inf) < REACH_PCT**2
            near[:count] = True
            columns = np.flatnonzero(near)
            squares = squares[:, columns] + self._atmosphere_squares(query[rows], columns)
            ranks = squares + self._rank_squares(query[rows], columns)
            ranks[squares >= REACH_PCT**2] = 1e6
            padded = np.column_stack([ranks, np.full(len(rows), 1e7)])
            order = np.argpartition(padded, count, axis=1)[:, : count + 1]
            rank = np.sqrt(np.take_along_axis(padded, order, axis=1))
            distance = np.sqrt(np.take_along_axis(squares, order[:, :-1], axis=1))
            taper = 1 - rank[:, :-1] / np.clip(rank[:, -1:], 1e-6, 2 * REACH_PCT)
            found.append((rows, columns[order[:, :-1]], distance, rank[:, :-1], taper.clip(0)))
        return Neighbours(*(np.concatenate(part) for part in zip(*found, strict=True)))

    def _atmosphere_squares(self, query: ViscosityQuery, columns: Ints) -> Floats:
        asked, measured = name_hashes(query.atmosphere)[:, None], self.atmosphere[columns]
        unknown = name_hashes(np.array(["unknown"]))
        unsaid = (asked == unknown) | (measured == unknown)
        per_iron = np.where(unsaid, _UNKNOWN_ATMOSPHERE, _OTHER_ATMOSPHERE) * (asked != measured)
        return (per_iron * (self.composition[columns, _IRON] * _STEP_PCT)) ** 2

    def _rank_squares(self, query: ViscosityQuery, columns: Ints) -> Floats:
        """Count a newer twin, another lab and a cooling rate e times as fast as 1 wt% each."""
        source = name_hashes(query.source)[:, None]
        other_lab = (source != self.source[columns]) & (source == self.source).any(axis=1)[:, None]
        asked, measured = (
            np.log(np.abs(rate.astype(float)) + 0.1)
            for rate in (query.cooling_rate_c_min, self.cooling_rate_c_min[columns])
        )
        rate = np.nan_to_num(asked[:, None] - measured) if np.isfinite(asked).any() else 0
        return other_lab + rate**2 + self.superseded[columns] ** 2.0
