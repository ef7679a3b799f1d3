"""The liquidus and its first solid, over all recipes of three materials."""

from dataclasses import dataclass

import numpy as np

from app.arrays import Floats, Names
from app.learning.simplex_search.lattice import grid
from app.services.limits.subject import Subject
from app.services.planning.request import check_mix
from app.services.predicting.predictor import Predictor
from app.services.predicting.route import read_subjects
from app.viscosity.quantities import first_solid

_LIQUIDUS = Subject("liquidus_c")


@dataclass(frozen=True)
class LiquidusMap:
    """The n recipes that have a liquidus."""

    materials: tuple[str, ...]
    shares_pct: Floats
    """(n, 3)."""
    liquidus_c: Floats
    first_solid: Names


def liquidus_map(
    predictor: Predictor, materials: tuple[str, ...], basis: str, divisions: int = 25
) -> LiquidusMap:
    """Predict a grid over the whole triangle, with this many divisions to a side."""
    check_mix(list(materials), basis)
    shares = grid(3, divisions) / divisions
    predictor = predictor.about(materials)
    feeds = predictor.feeds(list(materials)).mixed(shares, basis)
    found = read_subjects(predictor.question(subjects=[_LIQUIDUS], whole=False), feeds)[_LIQUIDUS]
    liquidus_c = found.rounded().value[:, 0]
    known = np.isfinite(liquidus_c)
    solids = np.array([first_solid(note) for note in found.note[known]], str)
    return LiquidusMap(materials, 100 * shares[known], liquidus_c[known], solids)
