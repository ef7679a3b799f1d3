"""The prior as it is stored: smooth surfaces of the four points and their spread.

There are several members. The first learned from all public ashes, the last from none, and each
of the others from all but some sources, so that those can still be scored out of sample.
"""

import zlib
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from app.arrays import Floats, Ints, Names
from app.ash.composition import Ashes
from app.learning.kernels import kernel
from app.learning.method import PRIOR_PREFIX, Estimate, Parameters
from app.learning.network import Network
from app.melting.features import cation_balances, mass_ratios, oxides_pct
from app.melting.physics import ABOVE_IT_C
from app.melting.prior.liquidus import USUAL_LIQUIDUS_C, predict_liquidus_c
from app.vocabulary import OXIDES

PRIOR_FILE = Path(__file__).with_name("prior.npz")
LENGTH = 2.0
BASE_SPREAD_C = 130.0
"""The spread of the liquidus line alone."""

# In the order of `describe`. Minor oxides count for less.
_RELEVANCE = 0.55 * np.array(
    [1, 1, 1, 1, 0.5, 0.3, 0.5, 0.7, 0.4, 0.5, 1.3, 1, 1, 0.7, 1, 1.3, 1, 1, 1, 1, 1, 1, 1.5]
)
# An ash with the usual liquidus flows at about that temperature. Others follow theirs in part.
_LIQUIDUS_SLOPE = 0.35
# Ferric iron is a poorer flux than ferrous. The public ashes hold too few oxidizing tests to fit
# this, so it is a round figure for the lab's data to correct: 4 °C for each per cent at first.
_MOST_OXIDATION_C, _OXIDATION_IRON_PCT = 100.0, 25.0


@cache
def shipped_prior() -> Parameters:
    with np.load(PRIOR_FILE) as arrays:
        return dict(arrays)


def fingerprints(ashes: Ashes) -> Ints:
    """A checksum of each ash's silica, alumina, lime and magnesia, by which it is known again."""
    columns = [OXIDES.index(oxide) for oxide in ("SiO2", "Al2O3", "CaO", "MgO")]
    # No printed figure lies at the edge of a step, where rounding error could move it.
    steps = np.floor(ashes.wt_pct[:, columns] * 10 + 0.50005).astype("<i4")
    return np.array([zlib.crc32(row.tobytes()) for row in steps], dtype=np.intp)


def describe(ashes: Ashes, liquidus: Network) -> Floats:
    """(n, 23): oxides, their balances, and last the liquidus in °C."""
    pct = oxides_pct(ashes)
    return np.column_stack(
        [np.log1p(pct), mass_ratios(pct), cation_balances(pct), predict_liquidus_c(liquidus, ashes)]
    )


def features(description: Floats, scaling: Floats) -> Floats:
    """Squashed, so that an extreme ash stays within reach of its nearest neighbours."""
    return _RELEVANCE * np.tanh(0.8 * (description - scaling[0]) / scaling[1])


def liquidus_line_c(description: Floats) -> Floats:
    """(n, 4): the points that the liquidus alone suggests."""
    flow_c = USUAL_LIQUIDUS_C + _LIQUIDUS_SLOPE * (description[:, -1:] - USUAL_LIQUIDUS_C)
    return flow_c + ABOVE_IT_C - ABOVE_IT_C[-1]


def oxidation_c(ashes: Ashes, atmosphere: Names) -> Floats:
    """(n, 1): the rise over a reducing atmosphere. In an inert one, some iron stays ferric."""
    share = (atmosphere == "oxidizing") + 0.5 * (atmosphere == "inert")
    rise = _MOST_OXIDATION_C * np.tanh(oxides_pct(ashes, ("Fe2O3",)) / _OXIDATION_IRON_PCT)
    return share[:, None] * rise


@dataclass(frozen=True)
class Surface:
    """A view of the arrays whose names start with `PRIOR_PREFIX`."""

    parameters: Parameters

    def _array(self, name: str) -> Floats:
        return self.parameters[PRIOR_PREFIX + name].astype(float)

    def liquidus(self) -> Network:
        return Network.from_parameters(self.parameters, PRIOR_PREFIX + "liquidus.")

    def member_blind_to(self, ashes: Ashes | None) -> int:
        """The best member that has seen none of these ashes."""
        seen, left_out_by = self._array("fingerprints").astype(np.intp)
        known = np.intersect1d(seen, [] if ashes is None else fingerprints(ashes))
        last = len(self.parameters[PRIOR_PREFIX + "weights"]) - 1
        return next((m for m in range(last) if np.isin(known, seen[left_out_by == m]).all()), last)

    def predict(self, member: int, ashes: Ashes, atmosphere: Names) -> Estimate:
        description = describe(ashes, self.liquidus())
        place = features(description, self._array("scaling"))
        weights = self._array("weights")[member]
        surfaces = kernel(place, self._array("centres"), LENGTH) @ weights
        rise = oxidation_c(ashes, atmosphere)
        value = liquidus_line_c(description) + surfaces[:, :4] + rise
        spread = self._array("spread_scale")[member] * BASE_SPREAD_C * np.exp(surfaces[:, 4:])
        return Estimate(value, np.hypot(spread, rise))
