"""A small ReLU network, trained as in the paper: Adam, batches of 64, an early stop.

scikit-learn's MLPRegressor does the same several times slower, too slowly for a contest.
"""

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from app.arrays import Floats

Layers = list[NDArray[np.float32]]
"""For each layer its weights, with the biases as the last row."""

_BATCH, _MOST_ROUNDS, _PATIENCE, _VALIDATION = 64, 1000, 10, 0.1
# Kingma and Ba's defaults.
_STEP, _MOMENTUM, _MEMORY, _EPSILON = 1e-3, 0.9, 0.999, 1e-7


def _signals(layers: Layers, inputs: NDArray[np.float32]) -> Layers:
    signals = [inputs]
    for layer in layers:
        signals.append(signals[-1] @ layer[:-1] + layer[-1])
        if layer is not layers[-1]:
            np.maximum(signals[-1], 0, out=signals[-1])
    return signals


def output(layers: Layers, inputs: Floats) -> NDArray[np.float32]:
    return _signals(layers, inputs.astype(np.float32))[-1][:, 0]


def train(
    inputs: Floats, targets: Floats, hidden: tuple[int, ...], rng: np.random.Generator
) -> Layers:
    """The rows come shuffled: the first tenth decides when to stop."""
    shapes = [(before + 1, after) for before, after in pairwise((inputs.shape[1], *hidden, 1))]
    ends = np.cumsum([rows * columns for rows, columns in shapes])

    def as_layers(flat: NDArray[np.float32]) -> Layers:
        return [
            p.reshape(shape) for p, shape in zip(np.split(flat, ends[:-1]), shapes, strict=True)
        ]

    weights, gradient, mean, square = np.zeros((4, ends[-1]), np.float32)
    layers, slopes = as_layers(weights), as_layers(gradient)
    for layer in layers:  # Glorot's uniform start.
        layer[:] = rng.uniform(-1, 1, layer.shape) * np.sqrt(6 / sum(layer.shape))
    held = max(1, int(_VALIDATION * len(inputs)))
    x, y = inputs[held:].astype(np.float32), targets[held:, None].astype(np.float32)
    best, best_loss, best_round, steps = weights.copy(), np.inf, 0, 0
    for round_number in range(_MOST_ROUNDS):
        order = rng.permutation(len(x))
        x, y = x[order], y[order]
        for row in range(0, len(x), _BATCH):
            _backpropagate(layers, slopes, x[row : row + _BATCH], y[row : row + _BATCH])
            steps += 1
            mean += (1 - _MOMENTUM) * (gradient - mean)
            square += (1 - _MEMORY) * (gradient * gradient - square)
            step = _STEP * (1 - _MEMORY**steps) ** 0.5 / (1 - _MOMENTUM**steps)
            weights -= step * mean / (np.sqrt(square) + _EPSILON)
        # A dead unit's momentum decays into subnormal numbers, on which processors crawl.
        mean[np.abs(mean) < 1e-20] = 0
        loss = float(np.mean((output(layers, inputs[:held]) - targets[:held]) ** 2))
        if loss < best_loss:
            best, best_loss, best_round = weights.copy(), loss, round_number
        elif round_number - best_round >= _PATIENCE:
            break
    return as_layers(best)


def _backpropagate(
    layers: Layers, slopes: Layers, inputs: NDArray[np.float32], targets: NDArray[np.float32]
) -> None:
    """Write the gradient of the mean squared error into `slopes`."""
    signals = _signals(layers, inputs)
    error = (signals[-1] - targets) * (2 / len(inputs))
    for n in reversed(range(len(layers))):
        np.dot(signals[n].T, error, out=slopes[n][:-1])
        error.sum(axis=0, out=slopes[n][-1])
        if n:
            error = np.dot(error, layers[n][:-1].T) * (signals[n] > 0)
