"""Gaussian-process interpolation between measured blends, over the shares."""

from collections.abc import Callable
from itertools import combinations, product

import numpy as np

from app.arrays import Floats

Features = Callable[[Floats, float, float], Floats]
"""From (n, k) shares, a knee and a smoothness to (n, f) features, whose products are the kernel.

An effect saturates at shares beyond the knee. Smoothness 2 joins points with straight lines,
and 4 with a cubic spline.
"""

_WAVES: Floats = np.arange(1, 33, dtype=np.float64)
_KNEES = (0.005, 0.03, 0.08, 0.2, 0.5, 5.0)
_SMOOTHNESSES = (3.0, 4.0, 6.0)
_NOISES = 10.0 ** np.arange(-5, 2.1, 0.5)
_STEP = 0.05
_EXACT = np.array([0.2, 3.0, 1e-6])


def pairs(shares: Floats) -> list[tuple[int, int, Floats, Floats]]:
    """Return for each pair i < j its weight in Kohler's rule, and j's share within the pair."""
    found: list[tuple[int, int, Floats, Floats]] = []
    for i, j in combinations(range(shares.shape[1]), 2):
        together = shares[:, i] + shares[:, j]
        found.append((i, j, together**2, shares[:, j] / np.maximum(together, 1e-12)))
    return found


def _saturating(share: Floats, knee: float) -> Floats:
    return np.log1p(share / knee) / np.log1p(1 / knee)


def _waves(x: Floats, numbers: Floats, smoothness: float) -> Floats:
    return np.sin(np.pi * x[:, None] * numbers) * (numbers / numbers[0]) ** (-smoothness / 2)


def between_pure_fuels(shares: Floats, knee: float, smoothness: float) -> Floats:
    """Return features for an effect of each pair that vanishes when either fuel is absent."""
    columns = [np.zeros((len(shares), 0))]
    for _, _, weight, p in pairs(shares):
        x = (1 + _saturating(p, knee) - _saturating(1 - p, knee)) / 2
        columns.append(weight[:, None] * _waves(x, _WAVES, smoothness))
    return np.hstack(columns)


def from_partners(partner_shares: Floats, knee: float, smoothness: float) -> Floats:
    """Return features for an effect on one fuel that each partner adds to, and none has alone.

    The pure fuel's own run has an error, which shows as a small step common to all blends.
    """
    columns = []
    for share in partner_shares.T:
        x, step = _saturating(share, knee), _STEP * share / (share + _KNEES[0])
        columns.append(np.c_[x, step, _waves(x, _WAVES - 0.5, smoothness) / 2])
    return np.hstack(columns)


def best_setting(features: Features, shares: Floats, noisiness: Floats, values: Floats) -> Floats:
    """Find the knee, smoothness and noise under which (b, columns) values are likeliest.

    One recipe cannot tell noise from effect, so it is reproduced exactly.
    """
    if len(np.unique(shares.round(3), axis=0)) < 2:
        return _EXACT
    whitened = values / np.sqrt(noisiness)[:, None]
    best = (np.inf, _EXACT)
    for knee, smoothness in product(_KNEES, _SMOOTHNESSES):
        basis = features(shares, knee, smoothness) / np.sqrt(noisiness)[:, None]
        strengths, directions = np.linalg.eigh(basis @ basis.T)
        variances = strengths.clip(min=0) + _NOISES[:, None]
        energy = ((directions.T @ whitened) ** 2).sum(axis=1) + 1e-18
        cost = len(shares) * np.log((energy / variances).sum(axis=1)) + np.log(variances).sum(1)
        if cost.min() < best[0]:
            best = (cost.min(), np.array([knee, smoothness, _NOISES[cost.argmin()]]))
    return best[1]


def weights(
    features: Features, setting: Floats, shares: Floats, noisiness: Floats, asked: Floats
) -> Floats:
    """Return (n, b): what each measured blend counts for at each of the asked shares."""
    knee, smoothness, noise = setting
    known = features(shares, knee, smoothness)
    solved = np.linalg.solve(known @ known.T + noise * np.diag(noisiness), known)
    return features(asked, knee, smoothness) @ solved.T


def exact_weights(shares: Floats, asked: Floats) -> Floats:
    """Return (n, b) weights that give each measured blend back, and nothing at a pure fuel."""
    return weights(between_pure_fuels, _EXACT, shares, np.ones(len(shares)), asked)


def unexplained(shares: Floats, asked: Floats) -> tuple[Floats, Floats]:
    """Return how large an interaction may be before and after the blends were measured.

    Both are standard deviations, with 1 for an unmeasured 50:50 blend.
    """
    setting = np.array([0.05, 2.5, 1e-3])
    knee, smoothness, _ = setting
    unit = (between_pure_fuels(np.array([[0.5, 0.5]]), knee, smoothness) ** 2).sum()
    basis, known = (between_pure_fuels(each, knee, smoothness) for each in (asked, shares))
    share = weights(between_pure_fuels, setting, shares, np.ones(len(shares)), asked)
    before = (basis**2).sum(axis=1)
    after = before - (share * (basis @ known.T)).sum(axis=1)
    return np.sqrt(before / unit), np.sqrt(after.clip(min=0) / unit)
