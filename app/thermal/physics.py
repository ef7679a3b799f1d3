"""The step that every method's curves pass before they are scored or published."""

import numpy as np

from app.arrays import Floats
from app.learning.method import Parameters
from app.thermal import gaussian_process
from app.thermal.averaged_runs import AveragedRuns

_NEARLY_PURE = 0.02


def limits_of(runs: AveragedRuns) -> Parameters:
    """Return what the runs say that a blend can do."""
    seen = np.vstack([runs.pure, runs.measured])
    residue_excess = runs.excess[:, -1:]
    return {
        "least_loss": (-np.diff(seen, axis=1)).min(axis=0).clip(max=0),
        "residue_excess": residue_excess[:, 0],
        "residue_setting": gaussian_process.best_setting(
            gaussian_process.between_pure_fuels,
            runs.shares,
            1 / runs.replicates,
            residue_excess,
        ),
    }


def linear_mix(parameters: Parameters, shares: Floats) -> Floats:
    """Return the masses by the paper's Eq. 8."""
    return shares @ parameters["pure"]


def blend_weights(parameters: Parameters, setting: Floats, shares: Floats) -> Floats:
    """Return (n, b): what each measured blend counts for, in an effect that pure fuels lack."""
    return gaussian_process.weights(
        gaussian_process.between_pure_fuels,
        setting,
        parameters["shares"],
        1 / parameters["replicates"],
        shares,
    )


def physical(parameters: Parameters, shares: Floats, tg_pct: Floats) -> Floats:
    """Make (n, T) curves meet the pure fuels, conserve mass, and gain no more than any run did.

    The residue is that of the components, unless measured blends show that they react to leave
    another. A method may go as far towards that one as it likes, and no further.
    """
    linear = linear_mix(parameters, shares)
    nearly_pure = (1 - parameters["shares"].max(axis=1)).min(initial=_NEARLY_PURE)
    mixed = ((1 - shares.max(axis=1)) / nearly_pure).clip(0, 1)
    tg_pct = linear + mixed[:, None] * (tg_pct - linear)

    shown = blend_weights(parameters, parameters["residue_setting"], shares)
    shown = shown @ parameters["residue_excess"]
    excess = (tg_pct[:, -1] - linear[:, -1]).clip(shown.clip(max=0), shown.clip(min=0))
    return gains_limited(parameters, tg_pct, linear[:, -1] + excess)


def gains_limited(parameters: Parameters, tg_pct: Floats, residue: Floats | None = None) -> Floats:
    """Make (n, T) curves gain no more than any run did, and end at a residue or where they did."""
    start = tg_pct[:, :1]
    total = start - (tg_pct[:, -1] if residue is None else residue).clip(min=0)[:, None]
    steps = np.maximum(-np.diff(tg_pct, axis=1), parameters["least_loss"])
    losses, gains = steps.clip(min=0), steps.clip(max=0)
    to_lose = (total - gains.sum(axis=1, keepdims=True)).clip(min=0)
    losses *= to_lose / np.maximum(losses.sum(axis=1, keepdims=True), 1e-12)
    return np.hstack([start, start - np.cumsum(losses + gains, axis=1)]).clip(min=0)
