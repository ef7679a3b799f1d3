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
from app.ash.melt import chloride_share
from app.learning.cross_fitting import Groups, votes
from app.learning.method import PRIOR_PREFIX, Estimate, Parameters
from app.learning.network import Network
from app.melting.features import balances, constituents_pct, oxides_pct, places_of
from app.melting.physics import ABOVE_IT_C
from app.vocabulary import MELTING_POINTS

PRIOR_FILE = Path(__file__).with_name("prior.npz")
MEMBERS = 5
NETWORK = PRIOR_PREFIX + "network."

_POINTS = len(MELTING_POINTS)
# Ferric iron is a poorer flux than ferrous. The public ashes hold too few oxidizing tests to fit
# this, so it is a round figure for the lab's data to correct: 4 °C for each per cent at first.
_MOST_OXIDATION_C, _OXIDATION_IRON_PCT = 100.0, 25.0
# With so much phosphate, fluorine may raise the points: fluorapatite melts at 1650 °C.
_APATITE_P2O5_PCT = (6.0, 12.0)
_KCL_C = 771.0
"""Its melting point. NaCl melts at 801 °C, and mixtures of the two lower."""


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
    points_c, log_spread = _members(prior, ashes)
    if (salty := ashes.column("Cl") > 0).any():
        points_c[salty] = _with_chlorides(prior, ashes[salty], points_c[salty])
    group = Groups.from_parameters(prior).of(ashes) if held_out else np.full(len(ashes), -1)
    weights = votes(group, MEMBERS, held_out)
    value = np.einsum("mn,nmp->np", weights, points_c)
    rise = oxidation_c(ashes, atmosphere)
    return Estimate(value + rise, np.hypot(np.exp(log_spread), rise))


def _members(prior: Parameters, ashes: Ashes) -> tuple[Floats, Floats]:
    """Return (n, members, 4) points of the melts, and (n, 4) logarithms of their spread."""
    points_c, log_spread, _ = np.split(_evaluate(prior, ashes), [MEMBERS * _POINTS, -1], axis=1)
    if (fluxed := ashes.column("B2O3") + ashes.column("F") > 0).any():
        # These melt any ash lower. But they also lead away from the measured ashes, towards the
        # phases, which put a lime-rich ash higher than its cone.
        plain = _without(ashes[fluxed], "B2O3")
        as_apatite = np.interp(oxides_pct(plain, ("P2O5",))[:, 0], _APATITE_P2O5_PCT, (0, 1))
        plain.extras_pct[:, EXTRAS.index("F")] *= as_apatite
        most_c = _evaluate(prior, plain)[:, : MEMBERS * _POINTS]
        points_c[fluxed] = np.minimum(points_c[fluxed], most_c)
    return points_c.reshape(-1, MEMBERS, _POINTS), log_spread


def _with_chlorides(prior: Parameters, ashes: Ashes, of_melt_c: Floats) -> Floats:
    """Return the members' points of cones that hold their chlorides at IT, and none by FT.

    While it is there, the molten salt draws a point towards its own, by its share of the mass.
    """
    whole_c = _members(prior, _without(ashes, "Cl"))[0]
    salted_c = whole_c - chloride_share(ashes)[:, None, None] * np.maximum(whole_c - _KCL_C, 0)
    return salted_c + (ABOVE_IT_C / ABOVE_IT_C[-1]) * (of_melt_c - salted_c)


def _without(ashes: Ashes, extra: str) -> Ashes:
    return replace(ashes, extras_pct=ashes.extras_pct * (np.array(EXTRAS) != extra))


def novelty(prior: Parameters, ashes: Ashes) -> Floats:
    """Return (n,) distances from the public ashes. Past 1, the points mostly follow the phases."""
    return _evaluate(prior, ashes)[:, -1]
