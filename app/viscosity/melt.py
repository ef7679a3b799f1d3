"""What an ash becomes when it melts: sulfur leaves, and iron follows the atmosphere."""

import numpy as np

from app.arrays import Bools, Floats, Names
from app.ash.composition import FE2O3, FEO, MOLAR_MASS_G_MOL, Ashes
from app.vocabulary import OXIDES

MAIN_OXIDES = ("SiO2", "Al2O3", "Fe2O3", "CaO")
_SO3 = OXIDES.index("SO3")
_MOST_DOUBT_PCT = 5.0
# Round figures for the least and most of a liquid slag's iron that is ferrous.
_FERROUS_SHARE = {"reducing": (0.85, 1.0), "inert": (0.4, 1.0), "oxidizing": (0.0, 0.3)}


def melt_fractions(ashes: Ashes, atmosphere: Names) -> Floats:
    """(n, 12) mole fractions. In an unknown atmosphere, iron stays as it was reported."""
    moles = ashes.wt_pct / MOLAR_MASS_G_MOL
    moles[:, _SO3] = 0
    iron = moles[:, FEO] + 2 * moles[:, FE2O3]
    for name, (least, most) in _FERROUS_SHARE.items():
        rows = atmosphere == name
        moles[rows, FEO] = np.clip(moles[rows, FEO], least * iron[rows], most * iron[rows])
    moles[:, FE2O3] = np.maximum(iron - moles[:, FEO], 0) / 2
    return moles / np.maximum(moles.sum(axis=1, keepdims=True), 1e-12)


def melt_pct(ashes: Ashes) -> Floats:
    """(n, 12) wt% without SO3, with all iron as Fe2O3."""
    wt_pct = ashes.with_total_iron().wt_pct
    wt_pct[:, _SO3] = 0
    return 100 * wt_pct / np.maximum(wt_pct.sum(axis=1, keepdims=True), 1e-9)


def too_doubtful(ashes: Ashes) -> Bools:
    """(n, 4): the main oxides that were not measured, and that the rest leaves much room for."""
    return ashes.doubt_pct[:, [OXIDES.index(oxide) for oxide in MAIN_OXIDES]] > _MOST_DOUBT_PCT
