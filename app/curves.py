"""Read a curve at a temperature."""

import numpy as np

from app.arrays import Floats


def read_curve(
    along_c: Floats, values: Floats, at_c: Floats | float, *, logarithmic: bool
) -> Floats:
    """Interpolate curves along their last axis, whose temperatures rise.

    There is no number outside a curve, or between a point and a gap: the result is NaN there.
    """
    place = np.interp(at_c, along_c, np.arange(len(along_c)))
    before, after = (
        values[..., np.floor(place).astype(int)],
        values[..., np.ceil(place).astype(int)],
    )
    with np.errstate(divide="ignore", invalid="ignore"):
        part = place % 1
        between = (
            before * (after / before) ** part if logarithmic else before + part * (after - before)
        )
    inside = (along_c[0] <= at_c) & (at_c <= along_c[-1])
    return np.where(inside, np.where(before == after, before, between), np.nan)
