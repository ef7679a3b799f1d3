"""The paper's network: temperature and shares in, DTG out, through two ReLU layers."""

from collections.abc import Sequence

import numpy as np

from app.arrays import Floats
from app.learning.adam import Adam
from app.learning.method import Parameters
from app.learning.network import Array, Layers
from app.thermal.averaged_runs import AveragedRuns
from app.thermal.curves import STEP_C, dtg
from app.thermal.methods.base import blend_method
from app.thermal.physics import linear_mix

BEST_SIZE = (32, 64)
"""ANN 24, the winner of the paper's Table 5."""
_MOST_ROWS = 2500
_BATCH, _MOST_ROUNDS, _PATIENCE, _VALIDATION, _STEP = 64, 1000, 10, 0.1, 1e-3


def _inputs(grid_c: Floats, shares: Floats) -> Floats:
    """A row for each blend and temperature, scaled to 0..1."""
    temperature = (grid_c - grid_c[0]) / (grid_c[-1] - grid_c[0])
    return np.c_[np.tile(temperature, len(shares)), np.repeat(shares[:, 1:], len(grid_c), axis=0)]


def _layers(size: Sequence[int]) -> Layers:
    return Layers(tuple(size), ("relu", "relu"))


def _trained(layers: Layers, x: Array, y: Array, rng: np.random.Generator) -> Array:
    """As in the paper: Adam, batches of 64, and an early stop on the first tenth of the rows."""
    weights = layers.random_weights(x.shape[1], 1, rng).astype(np.float32)
    adam, held = Adam(weights), max(1, int(_VALIDATION * len(x)))
    best, best_loss, best_round = weights.copy(), np.inf, 0
    for round_number in range(_MOST_ROUNDS):
        order = held + rng.permutation(len(x) - held)
        for rows in np.split(order, range(_BATCH, len(order), _BATCH)):
            signals = layers.signals(weights, x[rows], 1)
            slope = (signals[-1] - y[rows]) * (2 / len(rows))
            adam.step(layers.gradient(weights, signals, slope), _STEP)
        loss = float(np.mean((layers.signals(weights, x[:held], 1)[-1] - y[:held]) ** 2))
        if loss < best_loss:
            best, best_loss, best_round = weights.copy(), loss, round_number
        elif round_number - best_round >= _PATIENCE:
            break
    return best


def train_network(runs: AveragedRuns, seed: int, size: tuple[int, int] = BEST_SIZE) -> Parameters:
    """Fit a network of this size to the pure fuels and the measured blends."""
    inputs = _inputs(runs.grid_c, np.vstack([np.eye(len(runs.pure)), runs.shares]))
    loss_per_c = dtg(np.vstack([runs.pure, runs.measured]), 1.0).ravel()
    least, span = loss_per_c.min(), max(np.ptp(loss_per_c), 1e-9)
    rng = np.random.default_rng(seed)
    rows = rng.permutation(len(inputs))[:_MOST_ROWS]
    x, y = (a[rows].astype(np.float32) for a in (inputs, (loss_per_c[:, None] - least) / span))
    return {
        "output_range": np.array([least, span]),
        "size": np.array(size),
        "weights": _trained(_layers(size), x, y, rng),
    }


def network_loss_per_c(parameters: Parameters, shares: Floats) -> Floats:
    """Return (n, T): the network's own output, in %/°C."""
    least, span = parameters["output_range"]
    layers, weights = _layers(parameters["size"].tolist()), parameters["weights"]
    # One blend at a time keeps the hidden layers in the cache.
    inputs = (_inputs(parameters["grid_c"], row[None]).astype(np.float32) for row in shares)
    curves = [layers.signals(weights, x, 1)[-1][:, 0] for x in inputs]
    return least + span * np.array(curves, dtype=float)


def tg_from_network(parameters: Parameters, shares: Floats) -> Floats:
    """Return the (n, T) masses that the network's rates add up to."""
    rates = network_loss_per_c(parameters, shares)
    steps = (rates[:, 1:] + rates[:, :-1]) / 2 * STEP_C
    return np.cumsum(np.c_[linear_mix(parameters, shares)[:, 0], -steps], axis=1)


PAPER_NETWORK = blend_method(
    "paper_network",
    f"The paper's network from temperature and shares to DTG, with layers {BEST_SIZE}.",
    train_network,
    tg_from_network,
    least_blends=3,
)
