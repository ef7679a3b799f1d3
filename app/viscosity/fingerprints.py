"""Short hashes by which a model knows a composition or a name again, without storing it."""

import zlib

import numpy as np
from numpy.typing import NDArray

from app.arrays import Names
from app.ash.composition import Ashes
from app.viscosity.melt import melt_pct

_MIXER = np.uint64(0x9E3779B97F4A7C15)
# Labs report round numbers. The borders between steps are kept away from those.
_STEP_PCT, _OFFSET = 0.01, 0.38196601


def of_compositions(ashes: Ashes) -> NDArray[np.uint64]:
    hashes = np.zeros(len(ashes), dtype=np.uint64)
    for column in (melt_pct(ashes) / _STEP_PCT + _OFFSET).astype(np.uint64).T:
        hashes = (hashes + column + np.uint64(1)) * _MIXER
        hashes ^= hashes >> np.uint64(29)
    return hashes


def of_names(names: Names) -> NDArray[np.uint32]:
    """The empty name gives 0."""
    distinct, which = np.unique(names, return_inverse=True)
    return np.array([zlib.crc32(name.encode()) for name in distinct.tolist()], np.uint32)[which]
