"""The physics step, the intervals and the errors that the melting and trend models share."""

import numpy as np

from app.arrays import Bools, Floats
from app.learning.method import Errors, Estimate, Predicted
from app.notice_arrays import Warnings, filled, joined, where
from app.notices import Message, Notices, Severity
from app.vocabulary import MELTING_POINTS

LABELS = ("IT", "ST", "HT", "FT")
ABOVE_IT_C = np.array([0.0, 40.0, 75.0, 105.0])
"""Round figures for how far each point usually lies above IT."""
FURNACE_LIMIT_C = 1600.0
# No ash deforms below the first, and pure MgO is liquid at the second.
POSSIBLE_C = (400.0, 2850.0)

_BEYOND_FURNACE = Message(
    "beyond_furnace",
    f"Above {FURNACE_LIMIT_C:.0f} °C, where ash fusion furnaces stop:"
    " read it as very hard to melt.",
    Severity.EXTRAPOLATION,
)
_IMPOSSIBLE = Message(
    "impossible_value",
    "The method ran to the limit of what any ash can do: do not rely on this value.",
    Severity.UNRELIABLE,
)


def in_order(points_c: Floats) -> Floats:
    """Make IT ≤ ST ≤ HT ≤ FT along the last axis. Points out of order meet half way; NaN stays.

    The step is monotone, so bounds that pass through it still enclose their value.
    """
    points_c = np.clip(points_c, *POSSIBLE_C)
    rising = np.fmax.accumulate(points_c, axis=-1)
    falling = np.fmin.accumulate(points_c[..., ::-1], axis=-1)[..., ::-1]
    return np.where(np.isnan(points_c), np.nan, (rising + falling) / 2)


def held_out_errors(estimate: Estimate, points_c: Floats, over_range: Bools) -> Errors:
    """Return the errors. A bound counts only by how far the prediction falls short of it.

    A bound that is met says nothing of the size of the error, so it does not shape the interval.
    """
    shortfall = points_c - in_order(estimate.value)
    error = np.where(over_range, np.maximum(shortfall, 0), np.abs(shortfall))
    read = ~np.isnan(points_c)
    telling = read & ~(over_range & (error == 0))
    return Errors(error[read], (error / estimate.spread)[telling])


def published(
    value_c: Floats, half_width_c: Floats, warning: Warnings, prefix: str = ""
) -> list[Predicted]:
    """Return the four quantities, in order, from (n, 4) arrays. `warning` may be (n, 1)."""
    runaway = ((value_c < POSSIBLE_C[0]) | (value_c > POSSIBLE_C[1])).any(axis=1, keepdims=True)
    half_width_c = np.where(runaway, np.inf, half_width_c)
    value, low, high = in_order(np.stack([value_c, value_c - half_width_c, value_c + half_width_c]))
    warning = joined(
        warning,
        where(value > FURNACE_LIMIT_C, _BEYOND_FURNACE()),
        where(runaway & ~np.isnan(value), _IMPOSSIBLE()),
    )
    return [
        Predicted(prefix + name, "°C", value[:, i], low[:, i], high[:, i], warning[:, i])
        for i, name in enumerate(MELTING_POINTS)
    ]


def for_each_point(applies: Bools, message: Message) -> Warnings:
    """Return the message where it applies along a last axis of four, naming each point."""
    return np.where(
        applies, np.array([Notices(message(point=label)) for label in LABELS]), filled(())
    )
