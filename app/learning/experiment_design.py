"""The experiments that would remove most variance from a Gaussian process, chosen greedily."""

import numpy as np

from app.arrays import Floats, Ints


def most_telling(
    likeness: Floats, measured: int, doubt: Floats, weight: Floats, count: int, noise: float
) -> tuple[Ints, Floats]:
    """Return the candidates to measure in turn, and the part of the weighted variance that each
    removes.

    `likeness` is the kernel among the `measured` points, which come first, and the n candidates.
    The candidates are also the places where narrow intervals are wanted, each with its (n,)
    `weight` and present half-width, `doubt`. `noise` is a reading's variance in the kernel's units.
    """
    known = likeness[:measured, :measured] + noise * np.eye(measured)
    across = likeness[:measured, measured:]
    covariance = likeness[measured:, measured:] - across.T @ np.linalg.solve(known, across)
    # The kernel says what can still be learned, and the model how much is at stake.
    stake = weight * doubt**2 / (covariance.diagonal() + noise)
    total = weight @ doubt**2
    chosen: list[int] = []
    gains = []
    for _ in range(min(count, len(doubt))):
        gain = stake @ covariance**2 / (covariance.diagonal() + noise)
        gain[chosen] = -np.inf
        chosen.append(best := int(gain.argmax()))
        gains.append(gain[best] / total)
        column = covariance[:, best]
        covariance = covariance - np.outer(column, column) / (column[best] + noise)
    return np.array(chosen, dtype=np.intp), np.array(gains)
