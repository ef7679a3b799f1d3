"""Keep a prior blind to held-out ashes, even to those that it was built from.

The prior's sources are dealt into groups, and each of its members is trained without one group.
It stores a hash of each composition. When a held-out ash is known by its hash, only the member
that never saw it answers.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from app.arrays import Floats, Ints, Names
from app.ash.composition import Ashes
from app.ash.melt import melt_pct
from app.learning.method import PRIOR_PREFIX, Parameters

_MIXER = np.uint64(0x9E3779B97F4A7C15)
# Labs report round numbers. The borders between steps are kept away from those.
_STEP_PCT, _OFFSET = 0.01, 0.38196601


def composition_hashes(ashes: Ashes) -> NDArray[np.uint64]:
    """Return a hash of each ash's melt, to 0.01 wt%, however its iron was reported."""
    hashes = np.zeros(len(ashes), dtype=np.uint64)
    melts = melt_pct(ashes.with_total_iron(), "unknown")
    for column in (melts / _STEP_PCT + _OFFSET).astype(np.uint64).T:
        hashes = (hashes + column + np.uint64(1)) * _MIXER
        hashes ^= hashes >> np.uint64(29)
    return hashes


@dataclass(frozen=True)
class Groups:
    """The sorted hashes of a prior's compositions, and the group of each."""

    hashes: NDArray[np.uint64]
    groups: NDArray[np.int8]

    @classmethod
    def deal(cls, ashes: Ashes, source: Names, count: int) -> Self:
        """Deal whole sources, the largest first, to the smallest group; single ashes if few."""
        hashes, first = np.unique(composition_hashes(ashes), return_index=True)
        _, of_ash, sizes = np.unique(source[first], return_inverse=True, return_counts=True)
        if len(sizes) < count or sizes.max() > len(hashes) / 3:
            return cls(hashes, (np.arange(len(hashes)) % count).astype(np.int8))
        group, filled = np.zeros(len(sizes), dtype=np.int8), np.zeros(count)
        for which in np.argsort(-sizes, kind="stable"):
            group[which] = filled.argmin()
            filled[group[which]] += sizes[which]
        return cls(hashes, group[of_ash])

    def of(self, ashes: Ashes) -> Ints:
        """Return (n,) the member that never saw each ash; -1 where no member saw it."""
        asked = composition_hashes(ashes)
        place = np.searchsorted(self.hashes, asked) % len(self.hashes)
        return np.where(self.hashes[place] == asked, self.groups[place], -1).astype(np.intp)

    def to_parameters(self) -> Parameters:
        """Return the arrays that the prior stores."""
        return {PRIOR_PREFIX + "hashes": self.hashes, PRIOR_PREFIX + "groups": self.groups}

    @classmethod
    def from_parameters(cls, parameters: Parameters) -> Self:
        """Read what `to_parameters` stored."""
        return cls(parameters[PRIOR_PREFIX + "hashes"], parameters[PRIOR_PREFIX + "groups"])


def votes(group: Ints, count: int, held_out: bool) -> Floats:
    """Return (members, n) weights: equal, but all on the blind member of a known, held-out ash."""
    return np.where(held_out & (group >= 0), np.arange(count)[:, None] == group, 1 / count)
