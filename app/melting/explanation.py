"""Why an ash has the melting points that a version predicts."""

from dataclasses import dataclass, replace

import numpy as np

from app.arrays import Floats, Ints
from app.ash.composition import EXTRAS, FLUXES, Ashes
from app.learning.kernels import squared_distances
from app.learning.method import Fitted
from app.melting.data import MeltingQuery
from app.melting.features import MAJOR_OXIDES, places
from app.melting.model import MODEL
from app.vocabulary import OXIDES

USUAL_ASH_PCT = {
    "SiO2": 48.0, "Al2O3": 22.0, "Fe2O3": 9.0, "CaO": 10.0, "MgO": 2.5, "TiO2": 1.0, "Na2O": 1.0,
    "K2O": 2.0, "SO3": 3.5, "P2O5": 1.0,
}  # fmt: skip
"""Round figures for a coal ash in the middle of the public ones."""

_NAMES = (*OXIDES, *EXTRAS)
_ALWAYS_SHOWN = (*MAJOR_OXIDES, *FLUXES)
_STAIRS = 12


@dataclass(frozen=True)
class OxideEffects:
    """What each of k constituents does to one ash's four points."""

    names: list[str]
    wt_pct: Floats
    """(k,): as reported, with all iron as Fe2O3."""
    usual_pct: Floats
    """(k,): the usual ash, scaled to the same total."""
    usual_c: Floats
    """(4,): the points of the usual ash."""
    contribution_c: Floats
    """(k, 4): they total the ash's points less `usual_c`."""
    per_pct_c: Floats
    """(k, 4): the effect of one more per cent, with the rest of the ash diluted to make room."""


def oxide_effects(fitted: Fitted, query: MeltingQuery) -> OxideEffects:
    """Return the effects for a query of one ash.

    The usual ash is turned into this one in small steps, each of one constituent, and each
    constituent is credited with its steps (integrated gradients; Sundararajan et al. 2017).
    """
    ash = query.ashes.with_total_iron()
    own = np.concatenate([ash.wt_pct[0], ash.extras_pct[0]])
    total = own.sum()
    usual = np.array([USUAL_ASH_PCT.get(name, 0.0) for name in _NAMES]) * total / 100
    shown = np.flatnonzero((own > 0) | np.isin(_NAMES, _ALWAYS_SHOWN))
    alone = np.eye(len(_NAMES))[shown]

    def points_c(pct: Floats) -> Floats:
        copies = query[np.zeros(len(pct), dtype=np.intp)]
        oxides, extras = np.split(np.maximum(pct, 0), [len(OXIDES)], axis=1)
        ashes = replace(copies.ashes, wt_pct=oxides, extras_pct=extras, doubt_pct=0 * oxides)
        points = MODEL.predict(fitted, replace(copies, ashes=ashes))
        return np.column_stack([point.value for point in points])

    # Every other stair takes the constituents in reverse, so that their order does not matter.
    order = np.tile(np.r_[np.arange(len(shown)), np.arange(len(shown))[::-1]], _STAIRS // 2)
    path = usual + np.cumsum((alone * (own - usual) / _STAIRS)[order], axis=0)
    along_c = points_c(np.vstack([usual, path]))
    contribution_c = np.zeros((len(shown), along_c.shape[1]))
    np.add.at(contribution_c, order, np.diff(along_c, axis=0))
    diluted = 0.01 * total / np.maximum(total - own[shown, None], 0.01 * total)
    more_c = points_c(own + diluted * (total * alone - own))
    names = [_NAMES[place] for place in shown]
    return OxideEffects(
        names, own[shown], usual[shown], along_c[0], contribution_c, more_c - along_c[-1]
    )


def nearest_ashes(ash: Ashes, measured: Ashes, count: int) -> tuple[Ints, Floats]:
    """Return the rows most like one ash, the later first among equals, and how far each differs.

    The difference is the wt% of one that would have to be replaced to make the other.
    """
    distance = squared_distances(places(ash), places(measured))[0].round(9)
    rows = np.lexsort((-np.arange(len(measured)), distance))[:count]
    both = Ashes.stack([ash, measured[rows]]).with_total_iron()
    pct = np.column_stack([both.wt_pct, both.extras_pct])
    pct *= 100 / pct.sum(axis=1, keepdims=True)
    difference_pct = np.abs(pct[1:] - pct[0]).sum(axis=1) / 2
    order = np.argsort(difference_pct, kind="stable")
    return rows[order], difference_pct[order]
