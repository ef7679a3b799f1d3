"""Simulated melts of the kinds that plants make. They have compositions and no measurements."""

import numpy as np

from app.arrays import Floats
from app.ash.composition import FLUXES, Ashes
from app.vocabulary import OXIDES

_NAMES = ("SiO2", "Al2O3", "Fe2O3", "CaO", "MgO", "TiO2", "Na2O", "K2O", "P2O5", "MnO")
# Round figures, in wt%.
_KINDS_PCT = np.array([
    [52, 26, 12, 4, 1.2, 1.2, 0.7, 2, 0.4, 0.1],  # bituminous coal
    [38, 17, 9, 24, 6, 1.2, 3, 0.8, 0.8, 0.1],  # lignite
    [38, 14, 13, 14, 2.5, 1, 1, 2, 14, 0.2],  # sewage sludge
    [56, 2, 1, 10, 3, 0.1, 1.5, 21, 5, 0.2],  # straw
    [17, 4, 3, 46, 7, 0.3, 2, 13, 6, 2],  # wood
    [50, 11, 9, 19, 2.5, 1.2, 4.5, 1.3, 1.3, 0.2],  # incinerator bottom ash
    [14, 6, 2, 66, 3.5, 1.5, 3, 2.5, 1.3, 0.1],  # incinerator fly ash, without its salts
])  # fmt: skip
_SHARE_WITH_EACH_FLUX, _MOST_FLUX_PCT = 0.1, np.array([15.0, 8.0, 4.0])


def simulated_ashes(count: int, random: np.random.Generator) -> Ashes:
    """Return disturbed mixes of common ashes, with iron in any state and a flux in some."""
    pct: Floats = random.dirichlet(np.full(len(_KINDS_PCT), 0.25), count) @ _KINDS_PCT
    pct = pct * random.lognormal(0, 0.45, pct.shape)
    fluxed = random.random((count, len(FLUXES))) < _SHARE_WITH_EACH_FLUX
    pct = np.column_stack([pct, fluxed * random.random(fluxed.shape) * _MOST_FLUX_PCT])
    pct *= 100 / pct.sum(axis=1, keepdims=True)
    columns = dict(zip((*_NAMES, *FLUXES), pct.T, strict=True))
    ferrous = columns["Fe2O3"] * random.beta(0.5, 0.5, count)
    iron = {"FeO": ferrous, "Fe2O3": columns["Fe2O3"] - ferrous}
    return Ashes.from_columns(dict.fromkeys(OXIDES, 0.0) | columns | iron)
