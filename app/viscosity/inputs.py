"""An ash analysis as the viscosity model takes it."""

import zlib

import numpy as np
from numpy.typing import NDArray

from app.arrays import Bools, Floats, Names
from app.ash.composition import Ashes
from app.ash.melt import melt_pct
from app.vocabulary import OXIDES

MAIN_OXIDES = ("SiO2", "Al2O3", "Fe2O3", "CaO")
_MOST_DOUBT_PCT = 5.0


def assumed_atmosphere(ashes: Ashes, atmosphere: Names) -> Names:
    """Return the atmospheres, with reducing for unknown where the analysis gives total iron.

    Fe2O3 without FeO is how total iron is reported, and most slags are measured reduced.
    """
    return np.where((atmosphere == "unknown") & (ashes.column("FeO") == 0), "reducing", atmosphere)


def comparable_pct(ashes: Ashes) -> Floats:
    """Return the melts' wt% of `COMPONENTS` with all iron as Fe2O3, for comparing compositions."""
    return melt_pct(ashes.with_total_iron(), "unknown")


def missing_main_oxides(ashes: Ashes) -> Bools:
    """Return (n, 4): the main oxides that were not measured, and that there is much room for."""
    return ashes.doubt_pct[:, [OXIDES.index(oxide) for oxide in MAIN_OXIDES]] > _MOST_DOUBT_PCT


def name_hashes(names: Names) -> NDArray[np.uint32]:
    """Return a number by which each name is known again. The empty name gives 0."""
    distinct, which = np.unique(names, return_inverse=True)
    return np.array([zlib.crc32(name.encode()) for name in distinct.tolist()], np.uint32)[which]
