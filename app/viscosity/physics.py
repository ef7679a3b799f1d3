"""The one step that makes every method's curve positive and strictly falling.

A method is always asked at `KNOTS_C`, and the result is read off between them. So a value does
not depend on which other temperatures were asked for. Curves are log10 Pa·s throughout.
"""

import numpy as np

from app.arrays import Floats

KELVIN = 273.15
KNOTS_C = np.arange(800.0, 2201.0, 50.0)
ANCHOR_C = 1400.0
"""Most slags are measured near here, so methods are most trusted here."""

# An activation energy of 30 kJ/mol. Those of slags lie between about 80 and 500.
_LEAST_SLOPE = 0.157
_LOG_LIMITS = (-3.0, 13.0)


def inverse_temperature(temperature_c: Floats | float) -> Floats:
    """Return 10⁴ K / T, less its value at the anchor. An Arrhenius curve is straight in it."""
    return 1e4 / (np.asarray(temperature_c) + KELVIN) - 1e4 / (ANCHOR_C + KELVIN)


def to_celsius(inverse: Floats) -> Floats:
    """Return the temperature from its `inverse_temperature`."""
    return 1e4 / (inverse + 1e4 / (ANCHOR_C + KELVIN)) - KELVIN


_KNOTS = inverse_temperature(KNOTS_C)


def falling(curves: Floats) -> Floats:
    """Return (n, knots), mended outwards from the anchor wherever a curve falls too little."""
    anchor = int(np.searchsorted(KNOTS_C, ANCHOR_C))
    excess = np.clip(curves, *_LOG_LIMITS) - _LEAST_SLOPE * _KNOTS
    excess[:, anchor:] = np.minimum.accumulate(excess[:, anchor:], axis=1)
    excess[:, anchor::-1] = np.maximum.accumulate(excess[:, anchor::-1], axis=1)
    return excess + _LEAST_SLOPE * _KNOTS


def interpolate(curves: Floats, temperature_c: Floats) -> Floats:
    """Return (n, k) values at (k,) or (n, k) temperatures, along Arrhenius lines."""
    left = np.clip(np.searchsorted(KNOTS_C, temperature_c) - 1, 0, len(KNOTS_C) - 2)
    part = (inverse_temperature(temperature_c) - _KNOTS[left]) / (_KNOTS[left + 1] - _KNOTS[left])
    rows = np.arange(len(curves))[:, None]
    return curves[rows, left] * (1 - part) + curves[rows, left + 1] * part


def interpolate_rows(x: Floats, xs: Floats, ys: Floats) -> Floats:
    """Return `numpy.interp` row by row: (k,) or (n, k) on rising (n, m), of (m,) or (n, m)."""
    left = (xs[:, None, 1:-1] <= x[..., None]).sum(axis=2)
    rows, ys = np.arange(len(xs))[:, None], np.broadcast_to(ys, xs.shape)
    part = (x - xs[rows, left]) / np.maximum(xs[rows, left + 1] - xs[rows, left], 1e-300)
    return ys[rows, left] + np.clip(part, 0, 1) * (ys[rows, left + 1] - ys[rows, left])


def band(curves: Floats, half_width: Floats) -> tuple[Floats, Floats]:
    """Return falling edges that hold curves ± half_width, so that each passes a level once."""
    low = np.minimum.accumulate(curves - half_width - _LEAST_SLOPE * _KNOTS, axis=1)
    high = np.maximum.accumulate((curves + half_width - _LEAST_SLOPE * _KNOTS)[:, ::-1], axis=1)
    return low + _LEAST_SLOPE * _KNOTS, high[:, ::-1] + _LEAST_SLOPE * _KNOTS
