"""Find where a series has shifted, with Page's cumulative sum."""

import numpy as np

from app.arrays import Floats

# In standard deviations. With the cap, no one or two wild readings can raise an alarm alone.
_SLACK = 1.0
_ALARM = 5.5
_CAP = 3.0
_LEAST_BASELINE = 12
# The newest readings stay out of the baseline, or a shift would soon hide itself.
_BASELINE_LAG = 8


def first_shift(scores: Floats) -> tuple[int, int] | None:
    """Return where standard scores have clearly left zero, and the sign of the shift."""
    up = down = 0.0
    for index, score in enumerate(np.nan_to_num(scores).clip(-_CAP, _CAP).tolist()):
        up, down = max(0.0, up + score - _SLACK), max(0.0, down - score - _SLACK)
        if max(up, down) > _ALARM:
            return index, 1 if up > down else -1
    return None


def against_own_past(readings: Floats, least_spread: float) -> Floats:
    """Standard scores of (n, k) readings against earlier ones, averaged over the k columns.

    0 where there is too little past. NaN is a reading that was not made.
    """
    made = np.isfinite(readings)
    values = np.where(made, readings, 0.0)
    count, total, squares = (
        np.pad(np.cumsum(a, axis=0), ((_BASELINE_LAG, 0), (0, 0)))[: len(readings)]
        for a in (made, values, values**2)
    )
    known = made & (count >= _LEAST_BASELINE)
    count = np.maximum(count, 2)
    mean = total / count
    spread = np.sqrt(np.maximum((squares - total * mean) / (count - 1), least_spread**2))
    scores = np.where(known, (values - mean) / spread, 0.0)
    return scores.sum(axis=1) / np.maximum(known.sum(axis=1), 1)
