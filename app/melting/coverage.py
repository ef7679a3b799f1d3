"""What a version has seen, and how far an ash lies outside it."""

import numpy as np

from app.arrays import Bools, Floats
from app.ash.composition import Ashes
from app.ash.melt import IGNORED, ignored_pct
from app.learning.kernels import spread_out, squared_distances
from app.learning.method import PRIOR_PREFIX, Parameters
from app.melting.data import MeltingData
from app.melting.features import oxides_pct, pct_at, places
from app.melting.prior.surface import novelty
from app.vocabulary import ATMOSPHERES

NEAR = 2.5
"""The distance, in `places`, within which one ash speaks for another."""

# The prior's errors on sources left out double about here.
_NOVEL_TO_PRIOR = 0.8
_MOST_SALT = 0.85
_MOST_LANDMARKS = 400
_LANDMARK_SPACING = 0.4
# Judged, not fitted: what one wt% may do. Chlorides melt early, and some oxides never do. SO3 is
# no part of the melt, but the model has learned its effect on a cone.
_STD_C_PER_PCT = {"SO3": 0.0, "Cl": 8.0, "Cr2O3": 20.0, "ZrO2": 15.0, "V2O5": 15.0}
_STD_C_PER_IGNORED_PCT = np.array([_STD_C_PER_PCT.get(name, 8.0) for name in IGNORED])


def record(data: MeltingData) -> Parameters:
    """Return ashes that stand for the lab's, how they vary, and what was and was not measured."""
    seen = places(data.ashes)
    landmarks = seen[spread_out(seen, _MOST_LANDMARKS, _LANDMARK_SPACING)]
    in_atmosphere = data.atmosphere == np.array(ATMOSPHERES)[:, None]
    return {
        "seen.deviation_pct": pct_at(seen).std(axis=0) if len(data) else np.zeros(0),
        "seen.places": landmarks.astype(np.float16),
        "seen.readings": in_atmosphere.astype(int) @ data.exact(),
        "seen.unmeasured": data.ashes.doubtful().sum(axis=0) / max(len(data), 1),
    }


def has_prior(parameters: Parameters) -> bool:
    """Return whether a version's method starts from the prior."""
    return PRIOR_PREFIX + "places" in parameters


def novelties(parameters: Parameters, ashes: Ashes) -> tuple[Floats, Floats]:
    """Return how novel each ash is to the lab, and to all that the version learned from.

    Past 1, nothing that was measured speaks for it.
    """
    squares = squared_distances(places(ashes), parameters["seen.places"].astype(float))
    to_lab = np.sqrt(squares.min(axis=1, initial=np.inf)) / NEAR
    if not has_prior(parameters):
        return to_lab, to_lab
    return to_lab, np.minimum(to_lab, novelty(parameters, ashes) / _NOVEL_TO_PRIOR)


def typical_pct(parameters: Parameters) -> tuple[Floats, Floats]:
    """Return ashes that stand for the lab's, and standard deviations, in `CONSTITUENTS`.

    While the lab's ashes do not vary, they are the prior's, or else vary by one per cent.
    """
    deviation_pct = parameters["seen.deviation_pct"]
    varied = (deviation_pct > 1e-6).any()
    if not varied and has_prior(parameters):
        pct = pct_at(parameters[PRIOR_PREFIX + "places"])
        return pct, pct.std(axis=0)
    return pct_at(parameters["seen.places"]), np.where(varied, deviation_pct, 1.0)


def ignored_std_c(ashes: Ashes) -> Floats:
    """Return (n,) standard deviations for the chlorine and the oxides that the model ignores."""
    return ignored_pct(ashes) @ _STD_C_PER_IGNORED_PCT


def is_unmeasured_salt(parameters: Parameters, ashes: Ashes) -> Bools:
    """Return (n,) marks on ashes that are nearly all alkali salts, and unlike any of the lab's.

    Neither the public ashes nor the phases know molten chlorides, sulfates or carbonates.
    """
    total = ashes.wt_pct.sum(axis=1) + ashes.extras_pct.sum(axis=1)
    is_salt = sum(map(ashes.column, ("Na2O", "K2O", "Cl", "SO3"))) > _MOST_SALT * total
    if is_salt.any():
        is_salt[is_salt] = novelties(parameters, ashes[is_salt])[0] > 1
    return is_salt


def fly_ash_likeness(ashes: Ashes) -> Floats:
    """Return from 0 to 1: lime with soda, little magnesia, and salts that the oxides leave out.

    That marks incinerator fly ash and its mixes, which chlorides make melt differently. Wood ash
    too is lime and totals little, for its carbonates, but it has magnesia and far more potash.
    """
    lime, magnesia, soda, potash = oxides_pct(ashes, ("CaO", "MgO", "Na2O", "K2O")).T
    salts = np.interp(2 * ashes.column("Cl") + ashes.unreported_pct, (8, 16), (0, 1))
    sodic = np.interp(soda, (1.5, 3), (0, 1)) * np.interp(soda / (potash + 0.1), (0.3, 0.6), (0, 1))
    limy = np.interp(lime, (9, 16), (0, 1)) * np.interp(magnesia / (lime + 1), (0.1, 0.16), (1, 0))
    return salts * sodic * limy
