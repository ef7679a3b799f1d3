"""An activation energy from a single heating rate, which ICTAC advises against relying on."""

import numpy as np

from app.arrays import Floats
from app.kinetics.arrhenius import POSSIBLE_KJ_MOL, R_KJ_MOL_K
from app.kinetics.conversion import LEVELS

RANGE = (0.5, 4.0)
"""Multiples of the estimate that may be true. Overlapping reactions make it too low."""
SELF_HEATED_RANGE = (0.2, 4.0)
"""Self-heating steepens a stage, and makes the estimate too high."""
_FITTED = (LEVELS >= 0.1) & (LEVELS <= 0.9)


def coats_redfern(temperature_k: Floats) -> tuple[float, float]:
    """Fit ln(−ln(1 − α) / T²) = constant − E / (R·T) to one stage's temperatures at `LEVELS`.

    Returns E in kJ/mol and R², or NaN. It assumes one first-order reaction. Coats and Redfern 1964.
    """
    inverse_k = 1 / temperature_k[_FITTED]
    logs = np.log(-np.log1p(-LEVELS[_FITTED]) * inverse_k**2)
    energy = -R_KJ_MOL_K * float(np.polyfit(inverse_k, logs, 1)[0])
    if not POSSIBLE_KJ_MOL[0] < energy < POSSIBLE_KJ_MOL[1]:
        return np.nan, np.nan
    return energy, float(np.corrcoef(inverse_k, logs)[0, 1] ** 2)
