"""The prior as it is stored: one small network from an ash's composition to its points.

It gives the four points of each member, their spread, and how novel the ash is. Each member
learned without one group of sources, so that those can still be scored out of sample.
"""

from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np

from app.arrays import Floats, Names
from app.ash.composition import EXTRAS, Ashes
from app.learning.cross_fitting import Groups, votes
from app.learning.method import PRIOR_PREFIX, Estimate, Parameters
from app.learning.network import Network
from app.melting.features import balances, constituents_pct, oxides_pct, places_of
from app.vocabulary import MELTING_POINTS

PRIOR_FILE = Path(__file__).with_name("prior.npz")
MEMBERS = 5
NETWORK = PRIOR_PREFIX + "network."

_POINTS = len(MELTING_POINTS)
# Ferric iron is a poorer flux than ferrous. The public ashes hold too few oxidizing tests to fit
# this, so it is a round figure for the lab's data to correct: 4 °C for each per cent at first.
_MOST_OXIDATION_C, _OXIDATION_IRON_PCT = 100.0, 25.0


@cache
def shipped_prior() -> Parameters:
    """Return the arrays of the prior that ships in the package."""
    with np.load(PRIOR_FILE) as arrays:
        return dict(arrays)


def inputs(ashes: Ashes) -> Floats:
    """Return the network's inputs."""
    pct = constituents_pct(ashes)
    return np.column_stack([places_of(pct), balances(pct)])


def outputs(points_c: Floats, spread_c: Floats, novel: Floats) -> Floats:
    """Return the network's targets, from (n, members, 4) points, (n, 4) spreads and novelties."""
    return np.column_stack([points_c.reshape(len(novel), -1), np.log(spread_c), novel])


def _evaluate(prior: Parameters, ashes: Ashes) -> Floats:
    return Network.from_parameters(prior, NETWORK).predict(inputs(ashes))


def oxidation_c(ashes: Ashes, atmosphere: Names) -> Floats:
    """Return the (n, 1) rise over a reducing atmosphere. An inert one leaves some iron ferric."""
    share = (atmosphere == "oxidizing") + 0.5 * (atmosphere == "inert")
    rise = _MOST_OXIDATION_C * np.tanh(oxides_pct(ashes, ("Fe2O3",)) / _OXIDATION_IRON_PCT)
    return share[:, None] * rise


def predict_prior(prior: Parameters, ashes: Ashes, atmosphere: Names, held_out: bool) -> Estimate:
    """Return the members' mean; or if `held_out`, for a public ash, the member blind to it."""
    points_c, log_spread, _ = np.split(_evaluate(prior, ashes), [MEMBERS * _POINTS, -1], axis=1)
    if (borated := ashes.column("B2O3") > 0).any():
        # Boron melts any ash lower. But it also leads away from the measured ashes, towards the
        # phases, which put a lime-rich ash higher than its cone.
        plain = ashes[borated]
        plain = replace(plain, extras_pct=plain.extras_pct * (np.array(EXTRAS) != "B2O3"))
        most_c = _evaluate(prior, plain)[:, : MEMBERS * _POINTS]
        points_c[borated] = np.minimum(points_c[borated], most_c)
    group = Groups.from_parameters(prior).of(ashes) if held_out else np.full(len(ashes), -1)
    weights = votes(group, MEMBERS, held_out)
    value = np.einsum("mn,nmp->np", weights, points_c.reshape(-1, MEMBERS, _POINTS))
    rise = oxidation_c(ashes, atmosphere)
    return Estimate(value + rise, np.hypot(np.exp(log_spread), rise))


def novelty(prior: Parameters, ashes: Ashes) -> Floats:
    """Return (n,) distances from the public ashes. Past 1, the points mostly follow the phases."""
    return _evaluate(prior, ashes)[:, -1]
