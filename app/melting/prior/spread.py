"""The prior's spread, fitted to the errors that its members make on sources left out."""

import numpy as np

from app.arrays import Floats
from app.learning.intervals import Z90
from app.melting.data import MeltingData
from app.melting.physics import in_order
from app.melting.prior.surface import oxidation_c
from app.melting.prior.teachers import Described, Lesson, share_of_phases, weights_by_lab

_USUAL_SPREAD_C, _LEAST_DISAGREEMENT_C = 75.0, 20.0
_COVERAGE, _SMOOTHING_C, _DECAY = 0.9, 3.0, 0.3
# Where the phases answer: their error on measured ashes, and a share of the learners' dissent.
_PHASES_SPREAD_C, _DISSENT = 105.0, 0.3


def _terms(ashes: Described, lesson: Lesson) -> Floats:
    """Return (n, 4, terms) for the logarithm of the spread."""
    # From 0 for coal and slag to 1 for plants, which have far more potassium than clay can hold.
    potash = ashes.total_pct("K2O")
    plant = potash**2 / (potash**2 + (1 + ashes.total_pct("Al2O3") / 2) ** 2)
    flux = np.tanh(ashes.total_pct("B2O3", "F", "Li2O") / 2)
    disagreement = np.log(np.hypot(lesson.disagreement_c, _LEAST_DISAGREEMENT_C) / 50)
    by_point = [np.eye(4) * each[:, None, None] for each in (np.ones_like(plant), plant)]
    shared = np.column_stack([disagreement, np.tanh(lesson.distance / 2) - 0.5, flux])
    return np.concatenate([*by_point, np.repeat(shared[:, None], 4, axis=1)], axis=2)


def spread_c(coefficients: Floats, ashes: Described, lesson: Lesson) -> Floats:
    """Return (n, 4) standard deviations of a new lab's readings about the lesson's points."""
    return _spread_c(_terms(ashes, lesson) @ coefficients, lesson)


def _spread_c(logarithm: Floats, lesson: Lesson) -> Floats:
    near = (_USUAL_SPREAD_C * np.exp(logarithm)) ** 2
    far = np.maximum(near, _PHASES_SPREAD_C**2) + (_DISSENT * lesson.from_phases_c) ** 2
    return np.sqrt(near + share_of_phases(lesson.novelty)[:, None] * (far - near))


def fit_spread(data: MeltingData, described: Described, left_out: Lesson) -> Floats:
    """Return the coefficients under which 90% intervals hold 90%, by quantile regression."""
    from scipy.optimize import minimize  # Slow to import.

    value_c = in_order(left_out.points_c + oxidation_c(data.ashes, data.atmosphere))
    telling = data.exact() | (data.points_c > value_c)
    error_c = np.abs(data.points_c - value_c)[telling]
    weight = weights_by_lab(data.source[np.nonzero(telling)[0]], 0.3)
    terms = _terms(described, left_out)

    def pinball_loss(coefficients: Floats) -> float:
        excess = error_c - Z90 * _spread_c(terms @ coefficients, left_out)[telling]
        loss = np.hypot(excess, _SMOOTHING_C) / 2 + (_COVERAGE - 0.5) * excess
        return float(np.mean(weight * loss) + _DECAY * coefficients @ coefficients)

    return np.asarray(minimize(pinball_loss, np.zeros(terms.shape[-1])).x)
