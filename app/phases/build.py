"""Build the phase model from a table of liquidus temperatures.

Liquids that are free to be concave fit best, and their mean is better still. But only a convex
liquid has one equilibrium. So the convex one is fitted last, to the measurements and to what the
others say of the liquids that it leaves when simulated ashes cool.
"""

import numpy as np

from app.arrays import Floats, Names
from app.ash.composition import Ashes
from app.ash.melt import cation_fractions
from app.errors import RefusedError
from app.learning.method import Progress, no_progress
from app.learning.weights import group_weights
from app.phases.cooling import cool
from app.phases.fitting import Form, Melts, fit_system
from app.phases.invariants import INVARIANT_POINTS, InvariantPoint
from app.phases.model import PhaseModel
from app.phases.simulated import simulated_ashes
from app.phases.system import System, with_traces

_FEWEST_MELTS, _MOST_MELTS = 50, 100_000
_CONVEX = Form(kappa=0.98, concave_ridges=0, has_pairs=False, formation_weight=4.0)
_FREE = (
    Form(kappa=0.0, concave_ridges=16, has_pairs=True, formation_weight=0.3),
    Form(kappa=0.5, concave_ridges=32, has_pairs=False, formation_weight=0.5),
    Form(kappa=0.0, concave_ridges=24, has_pairs=True, formation_weight=1.0),
    Form(kappa=0.0, concave_ridges=16, has_pairs=True, formation_weight=0.5),
    Form(kappa=0.3, concave_ridges=24, has_pairs=True, formation_weight=0.3),
)
_TRIAL_FITS, _ASHES_PER_TRIAL = 4, 800
_TAUGHT_SOLID_PCT = (0, 12, 30, 50, 75, 90)
_TAUGHT_WEIGHT = 0.4
"""Of all the simulated liquids together, against all the measured ones."""
# Few silicate eutectics lie below 650 °C. A lower one among ashes is a gap in the measurements.
_LOWEST_EUTECTIC_KK = 0.923


def fit_model(
    melts: Ashes,
    liquidus_c: Floats,
    source: Names,
    seed: int = 0,
    progress: Progress = no_progress,
    invariants: tuple[InvariantPoint, ...] = INVARIANT_POINTS,
    steps: int = 3500,
) -> PhaseModel:
    """Fit the model. It is blind to any melt or invariant point that is left out."""
    if not _FEWEST_MELTS <= len(melts) <= _MOST_MELTS:
        raise RefusedError(
            f"The phase model takes {_FEWEST_MELTS} to {_MOST_MELTS} liquidus temperatures, and "
            f"was given {len(melts)}. Give it a table of that size."
        )
    measured, free = Melts.of(melts, liquidus_c, group_weights(source, 0.3)), []
    for number, form in enumerate(_FREE, 1):
        free.append(fit_system(measured, form, seed + number, steps, invariants))
        progress("thermodynamic systems", number, len(_FREE) + 1)

    random, taught = np.random.default_rng(seed), measured
    for _ in range(_TRIAL_FITS):
        trial = fit_system(taught, _CONVEX, seed, steps // 4, invariants)
        taught += _remaining_liquids(trial, free, _TAUGHT_WEIGHT * len(melts) / _TRIAL_FITS, random)
    convex = fit_system(taught, _CONVEX, seed, steps, invariants)
    progress("thermodynamic systems", len(_FREE) + 1, len(_FREE) + 1)
    return PhaseModel((convex, *free))


def _remaining_liquids(
    convex: System, teachers: list[System], weight: float, random: np.random.Generator
) -> Melts:
    """Return the liquids that simulated ashes leave as they cool, as the teachers see them."""
    cooling = cool(simulated_ashes(_ASHES_PER_TRIAL, random), "unknown", PhaseModel((convex,)))
    liquids = cooling.liquid_pct[:, np.isin(cooling.solid_pct, _TAUGHT_SOLID_PCT)]
    x = with_traces(cation_fractions(np.vstack(list(liquids))))
    saturation = np.array([teacher.saturation(x).temperature for teacher in teachers])
    liquidus = np.maximum(saturation.max(axis=2).mean(axis=0), _LOWEST_EUTECTIC_KK)
    by_phase = saturation.mean(axis=0)
    by_phase += (liquidus - by_phase.max(axis=1))[:, None]
    return Melts(x, liquidus, np.full(len(x), weight / len(x)), by_phase)
