"""How well a curve matches a measured one."""

import numpy as np

from app.arrays import Floats


def unexplained_parts(predicted: Floats, measured: Floats) -> Floats:
    """Return a term for each point of each curve. Their mean over a curve is 1 − R²."""
    return (predicted - measured) ** 2 / np.maximum(measured.var(axis=-1, keepdims=True), 1e-9)


def r_squared(predicted: Floats, measured: Floats) -> Floats:
    """Return 1 − SSres/SStot of each curve. The paper's Eq. 7 is another ratio."""
    return 1 - unexplained_parts(predicted, measured).mean(axis=-1)
