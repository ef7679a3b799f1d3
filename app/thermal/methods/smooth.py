"""A Redlich–Kister correction: p(1 − p)·(G₀(T) + (1 − 2p)·G₁(T)) for each pair."""

import numpy as np

from app.arrays import Floats
from app.learning.method import Parameters
from app.thermal.averaged_runs import AveragedRuns
from app.thermal.gaussian_process import pairs
from app.thermal.methods.base import blend_method, compact
from app.thermal.physics import linear_mix

_SKEW = 0.3
"""The expected size of G₁ beside G₀."""
_RIDGE = 0.01


def _terms(shares: Floats) -> Floats:
    return np.hstack(
        [
            (4 * weight * p * (1 - p))[:, None] * np.c_[np.ones_like(p), _SKEW * (1 - 2 * p)]
            for _, _, weight, p in pairs(shares)
        ]
    )


def _learn(runs: AveragedRuns, seed: int) -> Parameters:
    design = _terms(runs.shares)
    weighted = design.T * runs.replicates
    ridge = _RIDGE * np.eye(design.shape[1])
    g = np.linalg.solve(weighted @ design + ridge, weighted @ runs.excess)
    return {"g": compact(g.astype(float))}


def _tg_pct(parameters: Parameters, shares: Floats) -> Floats:
    return linear_mix(parameters, shares) + _terms(shares) @ parameters["g"]


SMOOTH_CORRECTION = blend_method(
    "smooth_correction",
    "The linear mix plus a correction that is smooth in the share and vanishes at pure fuels.",
    _learn,
    _tg_pct,
)
