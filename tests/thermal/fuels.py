"""Simulated fuels whose curves are sums of logistic steps, so that answers follow by hand.

A step of `loss` % at `centre` °C with width w peaks at loss / (4 w) %/°C. Its tangent meets the
level before it at centre − 2 w, and 98% of it is lost at centre + w·ln 49.
"""

import numpy as np

from app.learning.method import Fitted
from app.thermal.data import BlendData, BlendQuery, MeasuredBlend, Ramp
from app.thermal.model import MODEL

RATE_C_MIN = 20.0
AXIS_C = np.arange(30.0, 850.5, 1.0)
STEPS = {
    "coal": [(2, 70, 8), (90, 470, 25)],
    "sludge": [(3, 70, 8), (22, 310, 22), (12, 660, 20)],
    "straw": [(6, 70, 8), (60, 300, 12), (25, 420, 15)],
}


def mass_pct(steps, shift_c=0.0):
    """Drying stays where it is."""
    return 100 - sum(
        loss / (1 + np.exp((centre + shift_c * (centre > 150) - AXIS_C) / width))
        for loss, centre, width in steps
    )


def run(mass):
    return Ramp(AXIS_C, mass, RATE_C_MIN)


def blend_mass(names, shares, delay_c):
    """Each unit share of the second fuel delays the first by `delay_c`."""
    shifts = [delay_c * shares[1], 0, 0]
    parts = zip(names, shares, shifts, strict=False)
    return sum(share * mass_pct(STEPS[name], shift) for name, share, shift in parts)


def blends(recipes, names=("coal", "sludge"), delay_c=80.0):
    pure = tuple((run(mass_pct(STEPS[name])),) for name in names)
    measured = tuple(
        MeasuredBlend(np.array(shares), (run(blend_mass(names, shares, delay_c)),), pure)
        for shares in recipes
    )
    return BlendData(names, pure, measured, "oxidizing", RATE_C_MIN)


def binary(*shares):
    return [(1 - p, p) for p in shares]


PAPER_RECIPES = binary(0.05, 0.07, 0.1, 0.15, 0.2, 0.3, 0.5)


def fit(data, method=MODEL.default_method, seed=0):
    return Fitted(method, MODEL.fit(MODEL.method(method), data, seed))


def predict(fitted, recipes):
    query = BlendQuery(np.array(recipes, dtype=float))
    return {each.quantity: each for each in MODEL.predict(fitted, query)}
