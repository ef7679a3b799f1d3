"""90% intervals from held-out errors."""

import numpy as np

from app.arrays import Floats
from app.notices import Message

Z90 = 1.6448536269514722
"""The half-width of a normal 90% interval, in standard deviations."""

UNSCORED = Message(
    "unscored", "Too little data to test this model: the interval is a wide default."
)

# A method's own spread counts for this many held-out values.
_WEIGHT_OF_OWN_SPREAD = 8


def calibrate(in_spreads: Floats) -> float:
    """Return the multiple of the spread that holds 90% of new errors (split conformal prediction).

    A few lucky errors say little, so a narrow result is drawn towards the method's own spread.
    """
    n = len(in_spreads)
    level = min(1.0, 0.9 * (n + 1) / n)
    scale = float(np.quantile(in_spreads, level, method="higher"))
    trust = n / (n + _WEIGHT_OF_OWN_SPREAD)
    return max(scale, trust * scale + (1 - trust) * Z90)
