"""Move and reshape each fuel's peaks, then correct what is left.

A partner that catalyses or smothers a fuel moves its peaks, which no added curve can follow.
Each measured blend is fitted as a mix of warped pure curves, and the warps and remainders are
interpolated over the shares. Where blends gain a bump that stays in place, warps mislead, so
the result is averaged with plain interpolation, by what left-out blends favour.
"""

import numpy as np

from app.arrays import Floats
from app.learning.method import Parameters
from app.thermal import gaussian_process
from app.thermal.averaged_runs import AveragedRuns, recipe_folds
from app.thermal.methods.base import blend_method, compact
from app.thermal.methods.warps import WarpableFuels, fit_warps
from app.thermal.physics import blend_weights, linear_mix

_FAINT_SHARE = 0.2
"""Below this share a fuel's own peaks are too faint to place well."""


def _evidence(known: Parameters, fuel: int) -> tuple[Floats, Floats]:
    """The shares of a fuel's partners, and how noisy each blend's warp of that fuel is."""
    shares = known["shares"]
    faintness = (_FAINT_SHARE / np.maximum(shares[:, fuel], 1e-6)) ** 2
    return np.delete(shares, fuel, axis=1), (1 + faintness) / known["replicates"]


def _warps_at(known: Parameters, shares: Floats) -> Floats:
    warps = []
    for fuel, setting in enumerate(known["warp_settings"]):
        partners, asked = _evidence(known, fuel), np.delete(shares, fuel, axis=1)
        share = gaussian_process.weights(gaussian_process.from_partners, setting, *partners, asked)
        warps.append(share @ known["warps"][:, fuel])
    return np.stack(warps, axis=1)


def _setting_for(runs: AveragedRuns, corrections: Floats) -> Floats:
    return gaussian_process.best_setting(
        gaussian_process.between_pure_fuels,
        runs.shares,
        1 / runs.replicates,
        np.gradient(corrections, axis=1),
    )


def _learn(runs: AveragedRuns, seed: int) -> Parameters:
    fuels = WarpableFuels.of(runs.grid_c, runs.pure, runs.blend_pure)
    measured = runs.measured
    warps = fit_warps(fuels, runs.shares, measured)
    known = {"shares": runs.shares, "replicates": runs.replicates, "warps": warps}
    known["warp_settings"] = np.array(
        [
            gaussian_process.best_setting(
                gaussian_process.from_partners,
                *_evidence(known, fuel),
                fuels.reach_c(fuel, warps[:, fuel]),
            )
            for fuel in range(len(runs.pure))
        ]
    )
    remainders = measured - fuels.mix(runs.shares, _warps_at(known, runs.shares))
    known["settings"] = np.array([_setting_for(runs, c) for c in (remainders, runs.excess)])
    moving = _trust_in_warps(runs, fuels, known, remainders)
    corrections = np.array([moving * remainders, (1 - moving) * runs.excess])
    return {**known, "moving": np.array(moving), "corrections": compact(corrections)}


def _trust_in_warps(
    runs: AveragedRuns, fuels: WarpableFuels, known: Parameters, remainders: Floats
) -> float:
    """The weight of the warped prediction, from 0 to 1, that best predicts left-out blends."""
    folds = recipe_folds(runs.shares)
    if not folds:
        return 1.0
    warps = np.zeros_like(known["warps"])
    corrections = np.zeros((2, *remainders.shape))
    for left_out in folds:
        # A blend with next to no runs counts for nothing.
        rest = {**known, "replicates": np.where(left_out, 1e-12, runs.replicates)}
        asked = runs.shares[left_out]
        warps[left_out] = _warps_at(rest, asked)
        for n, values in enumerate((remainders, runs.excess)):
            corrections[n, left_out] = blend_weights(rest, known["settings"][n], asked) @ values
    warped = fuels.mix(runs.shares, warps) + corrections[0] - runs.linear
    gain, missing = (np.diff(each - corrections[1], axis=1) for each in (warped, runs.excess))
    return float(np.clip((gain * missing).sum() / max((gain**2).sum(), 1e-12), 0, 1))


def _tg_pct(parameters: Parameters, shares: Floats) -> Floats:
    pure, moving = parameters["pure"], parameters["moving"]
    fuels = WarpableFuels.of(parameters["grid_c"], pure, pure[None])
    tg_pct = moving * fuels.mix(shares, _warps_at(parameters, shares))
    tg_pct += (1 - moving) * linear_mix(parameters, shares)
    for setting, values in zip(parameters["settings"], parameters["corrections"], strict=True):
        tg_pct += blend_weights(parameters, setting, shares) @ values
    return tg_pct


MOVING_PEAKS = blend_method(
    "moving_peaks",
    "Each fuel's peaks are moved and reshaped, and what is left is interpolated between blends.",
    _learn,
    _tg_pct,
)
