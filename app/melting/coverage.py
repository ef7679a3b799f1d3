"""What a version has seen, and how far an ash lies outside it."""

import numpy as np

from app.arrays import Floats
from app.ash.composition import Ashes
from app.learning.kernels import spread_out, squared_distances
from app.learning.method import PRIOR_PREFIX, Parameters
from app.melting.data import MeltingData
from app.melting.features import from_roots, oxides_pct, roots
from app.vocabulary import ATMOSPHERES

NEAR = 2.5
"""The distance, in `places`, within which one ash speaks for another."""

_MOST_LANDMARKS = 400
_LANDMARK_SPACING = 0.4


def places(ashes: Ashes) -> Floats:
    return roots(oxides_pct(ashes))


def record(data: MeltingData) -> Parameters:
    """Ashes that stand for the lab's, how they vary, and its readings by atmosphere and point."""
    seen = places(data.ashes)
    landmarks = seen[spread_out(seen, _MOST_LANDMARKS, _LANDMARK_SPACING)]
    in_atmosphere = data.atmosphere == np.array(ATMOSPHERES)[:, None]
    return {
        "seen.deviation_pct": oxides_pct(data.ashes).std(axis=0) if len(data) else np.zeros(0),
        "seen.places": landmarks.astype(np.float16),
        "seen.readings": in_atmosphere.astype(int) @ data.exact(),
    }


def distance(ashes: Ashes, landmarks: Floats) -> Floats:
    """To the nearest landmark; infinite where there is none."""
    squares = squared_distances(places(ashes), landmarks.astype(float))
    return np.sqrt(squares.min(axis=1, initial=np.inf))


def has_prior(parameters: Parameters) -> bool:
    return PRIOR_PREFIX + "places" in parameters


def distances(parameters: Parameters, ashes: Ashes) -> tuple[Floats, Floats]:
    """From the lab's ashes, and from everything that the version learned from."""
    from_lab = distance(ashes, parameters["seen.places"])
    if not has_prior(parameters):
        return from_lab, from_lab
    return from_lab, np.minimum(from_lab, distance(ashes, parameters[PRIOR_PREFIX + "places"]))


def typical_pct(parameters: Parameters) -> tuple[Floats, Floats]:
    """Ashes that stand for the lab's, and each oxide's standard deviation, in `MAJOR_OXIDES`.

    While the lab's ashes do not vary, they are the prior's, or else vary by one per cent.
    """
    deviation_pct = parameters["seen.deviation_pct"]
    varied = (deviation_pct > 1e-6).any()
    if not varied and has_prior(parameters):
        pct = from_roots(parameters[PRIOR_PREFIX + "places"])
        return pct, pct.std(axis=0)
    return from_roots(parameters["seen.places"]), np.where(varied, deviation_pct, 1.0)


def fly_ash_likeness(ashes: Ashes) -> Floats:
    """From 0 to 1: lime together with soda, or with the salts that an oxide analysis leaves out.

    That marks incinerator fly ash and its mixes. Their other oxides can look like wood ash or
    lignite ash, but chlorides make them melt differently.
    """
    lime, soda = oxides_pct(ashes, ("CaO", "Na2O")).T
    salts = ashes.unmodelled_pct + ashes.unreported_pct
    salty = np.maximum(np.interp(soda, (1.5, 3.5), (0, 1)), np.interp(salts, (6, 14), (0, 1)))
    return np.interp(lime, (6, 13), (0, 1)) * salty
