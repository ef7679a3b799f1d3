"""The paper's network: temperature and shares in, DTG out, through two ReLU layers."""

import warnings

import numpy as np

from app.arrays import Floats
from app.learning.method import Parameters
from app.thermal.curves import STEP_C, dtg
from app.thermal.methods.base import BlendMethod, blend_method
from app.thermal.physics import linear_mix
from app.thermal.series import Series

BEST_SIZE = (32, 64)
"""ANN 24, the winner of the paper's Table 5."""
_MOST_ROWS = 4000


def _inputs(grid_c: Floats, shares: Floats) -> Floats:
    """A row for each blend and temperature, scaled to 0..1."""
    temperature = (grid_c - grid_c[0]) / (grid_c[-1] - grid_c[0])
    return np.c_[np.tile(temperature, len(shares)), np.repeat(shares[:, 1:], len(grid_c), axis=0)]


def _train(series: Series, seed: int, size: tuple[int, int]) -> Parameters:
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.neural_network import MLPRegressor

    inputs = _inputs(series.grid_c, np.vstack([np.eye(len(series.pure)), series.shares]))
    loss_per_c = dtg(np.vstack([series.pure, series.linear + series.excess]), 1.0).ravel()
    least, span = loss_per_c.min(), max(np.ptp(loss_per_c), 1e-9)
    rows = np.random.default_rng(seed).permutation(len(inputs))[:_MOST_ROWS]
    network = MLPRegressor(
        hidden_layer_sizes=size,
        batch_size=64,
        max_iter=1000,
        early_stopping=True,
        n_iter_no_change=10,
        random_state=seed,
    )
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # The paper stops at 1,000 rounds.
        network.fit(inputs[rows], (loss_per_c[rows] - least) / span)
    layers = zip(network.coefs_, network.intercepts_, strict=True)
    return {
        "output_range": np.array([least, span]),
        **{f"layer{n}": np.vstack(layer).astype(np.float32) for n, layer in enumerate(layers)},
    }


def network_loss_per_c(parameters: Parameters, shares: Floats) -> Floats:
    """(n, T): the network's own output, in %/°C."""
    least, span = parameters["output_range"]
    curves = []
    for row in shares:  # One blend at a time keeps the hidden layers in the cache.
        signal = _inputs(parameters["grid_c"], row[None]).astype(np.float32)
        for n in range(3):
            layer = parameters[f"layer{n}"]
            signal = (signal.clip(min=0) if n else signal) @ layer[:-1] + layer[-1]
        curves.append(signal[:, 0])
    return least + span * np.array(curves, dtype=float).reshape(-1, len(parameters["grid_c"]))


def _tg_pct(parameters: Parameters, shares: Floats) -> Floats:
    rates = network_loss_per_c(parameters, shares)
    steps = (rates[:, 1:] + rates[:, :-1]) / 2 * STEP_C
    return np.cumsum(np.c_[linear_mix(parameters, shares)[:, 0], -steps], axis=1)


def network_of_size(size: tuple[int, int]) -> BlendMethod:
    return blend_method(
        "paper_network",
        f"The paper's network from temperature and shares to DTG, with layers {size}.",
        lambda series, seed: _train(series, seed, size),
        _tg_pct,
        least_blends=3,
    )


PAPER_NETWORK = network_of_size(BEST_SIZE)
