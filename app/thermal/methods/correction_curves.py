"""The paper's Eq. 10 and 11: the linear mix plus correction curves G(T), made continuous."""

from dataclasses import dataclass

import numpy as np

from app.arrays import Floats
from app.learning.method import Parameters
from app.thermal.averaged_runs import AveragedRuns
from app.thermal.characteristics import Burning
from app.thermal.curves import dtg
from app.thermal.gaussian_process import pairs
from app.thermal.methods.base import blend_method
from app.thermal.physics import linear_mix

# The paper changes curves at a share of 30%. Here one gives way to the other over this span.
_CHANGEOVER = (0.25, 0.35)
_FACTOR_SETS_IN_C = 10.0
# The two ranges' curves are expected to be alike, so one with no blends borrows the other's.
_ALIKE = np.array([[1.0, 0.9], [0.9, 1.0]])
_RIDGE = 1e-3


@dataclass(frozen=True)
class CorrectionCurve:
    base: str
    added: str
    """The component whose share is p."""
    shares: str
    """The range of p in which the curve applies."""
    factor_from_c: float
    """Above this temperature the curve is multiplied by 1 + p."""
    temperature_c: Floats
    g_pct_min: Floats


def _layout(runs: AveragedRuns) -> Floats:
    """For each pair: whether p is the first's share, its measured range, where 1 + p sets in."""
    rows = []
    for i, j, weight, p in pairs(runs.shares):
        seen = p[(p > 0) & (p < 1)] if ((p > 0) & (p < 1) & (weight > 0)).any() else np.array([0.5])
        flipped = seen.mean() > 0.5
        seen = 1 - seen if flipped else seen
        base, added = runs.pure[[j, i] if flipped else [i, j]]
        mix = (1 - seen.mean()) * base + seen.mean() * added
        # The paper's factor starts at 460 and 515 °C, which is at its blends' main peak.
        peak_c, _ = Burning.of(runs.grid_c, mix[None], runs.heating_rate_c_min).peak()
        rows.append([flipped, seen.min(), max(seen.max(), 0.5), np.nan_to_num(peak_c[0])])
    return np.array(rows)


def _terms(layout: Floats, grid_c: Floats, shares: Floats) -> list[tuple[Floats, Floats]]:
    """For each pair, the (n, 2) weights of its two curves and the (n, T) factor."""
    terms = []
    for (_, _, weight, p), (flipped, least, most, from_c) in zip(
        pairs(shares), layout, strict=True
    ):
        p = 1 - p if flipped else p
        taper = weight * np.minimum(p / least, (1 - p) / (1 - most)).clip(max=1)
        high = np.interp(p, _CHANGEOVER, [0, 1])
        late = (1 + np.tanh((grid_c - from_c) / _FACTOR_SETS_IN_C)) / 2
        terms.append((taper[:, None] * np.c_[1 - high, high], 1 + p[:, None] * late))
    return terms


def _learn(runs: AveragedRuns, seed: int) -> Parameters:
    layout = _layout(runs)
    terms = _terms(layout, runs.grid_c, runs.shares)
    design = np.concatenate([factor.T[:, :, None] * ranges for ranges, factor in terms], axis=2)
    steps = np.diff(runs.excess, axis=1, prepend=0).T[:, :, None]
    weighted = design.transpose(0, 2, 1) * runs.replicates
    ridge = _RIDGE * np.kron(np.eye(len(layout)), np.linalg.inv(_ALIKE))
    curves = np.linalg.solve(weighted @ design + ridge, weighted @ steps)[:, :, 0]
    return {"layout": layout, "g_steps": curves.T.reshape(len(layout), 2, -1).astype(np.float32)}


def _tg_pct(parameters: Parameters, shares: Floats) -> Floats:
    terms = _terms(parameters["layout"], parameters["grid_c"], shares)
    steps = [
        factor * (ranges @ curves)
        for (ranges, factor), curves in zip(terms, parameters["g_steps"], strict=True)
    ]
    return linear_mix(parameters, shares) + np.sum(steps, axis=0).cumsum(axis=1)


def correction_curves(parameters: Parameters) -> list[CorrectionCurve]:
    """Return G(T) for each measured pair of a `correction_curves` version; none for others."""
    if "g_steps" not in parameters:
        return []
    names, rate = parameters["components"], float(parameters["heating_rate_c_min"])
    found = []
    for (i, j, _, _), (flipped, _, _, from_c), curves in zip(
        pairs(parameters["shares"]), parameters["layout"], parameters["g_steps"], strict=True
    ):
        base, added = map(str, names[[j, i] if flipped else [i, j]])
        found += [
            CorrectionCurve(
                base, added, label, float(from_c), parameters["grid_c"], dtg(steps.cumsum(), rate)
            )
            for label, steps in zip(("below 30%", "above 30%"), curves.astype(float), strict=True)
            if np.abs(steps).max() > 1e-9
        ]
    return found


CORRECTION_CURVES = blend_method(
    "correction_curves",
    "The paper's linear mix plus correction curves G(T), with its factor 1 + p.",
    _learn,
    _tg_pct,
)
