"""The paper's network: temperature and shares in, DTG out, through two ReLU layers."""

import numpy as np

from app.arrays import Floats
from app.learning.method import Parameters
from app.thermal.averaged_runs import Series
from app.thermal.curves import STEP_C, dtg
from app.thermal.methods.base import blend_method
from app.thermal.physics import linear_mix
from app.thermal.relu_network import output, train

BEST_SIZE = (32, 64)
"""ANN 24, the winner of the paper's Table 5."""
_MOST_ROWS = 2500


def _inputs(grid_c: Floats, shares: Floats) -> Floats:
    """A row for each blend and temperature, scaled to 0..1."""
    temperature = (grid_c - grid_c[0]) / (grid_c[-1] - grid_c[0])
    return np.c_[np.tile(temperature, len(shares)), np.repeat(shares[:, 1:], len(grid_c), axis=0)]


def train_network(series: Series, seed: int, size: tuple[int, int] = BEST_SIZE) -> Parameters:
    inputs = _inputs(series.grid_c, np.vstack([np.eye(len(series.pure)), series.shares]))
    loss_per_c = dtg(np.vstack([series.pure, series.measured]), 1.0).ravel()
    least, span = loss_per_c.min(), max(np.ptp(loss_per_c), 1e-9)
    rng = np.random.default_rng(seed)
    rows = rng.permutation(len(inputs))[:_MOST_ROWS]
    layers = train(inputs[rows], (loss_per_c[rows] - least) / span, size, rng)
    return {
        "output_range": np.array([least, span]),
        **{f"layer{n}": layer for n, layer in enumerate(layers)},
    }


def network_loss_per_c(parameters: Parameters, shares: Floats) -> Floats:
    """(n, T): the network's own output, in %/°C."""
    least, span = parameters["output_range"]
    layers = [parameters[f"layer{n}"] for n in range(3)]
    # One blend at a time keeps the hidden layers in the cache.
    curves = [output(layers, _inputs(parameters["grid_c"], row[None])) for row in shares]
    return least + span * np.array(curves, dtype=float)


def tg_from_network(parameters: Parameters, shares: Floats) -> Floats:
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
