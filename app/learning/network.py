"""Small feed-forward networks, trained by Levenberg-Marquardt with weight decay.

network = train(x, y, Layers((17, 15), ("tansig", "logsig")), seed=0)
parameters = network.to_parameters("low.")
Network.from_parameters(parameters, "low.").predict(x)
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import islice, pairwise
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from app.arrays import Floats
from app.learning.method import Parameters

Array = NDArray[Any]
"""Single precision while training, which halves the time; double when predicting."""

# Each activation, and its slope in terms of its own output.
ACTIVATIONS: dict[str, tuple[Callable[[Array], Array], Callable[[Array], Array]]] = {
    "tansig": (np.tanh, lambda a: 1 - a * a),
    "logsig": (lambda z: 0.5 + 0.5 * np.tanh(0.5 * z), lambda a: a * (1 - a)),
    "relu": (lambda z: np.maximum(z, 0), lambda a: (a > 0).astype(a.dtype)),
    "squareplus": (lambda z: 0.5 * (z + np.sqrt(z * z + 1)), lambda a: a * a / (a * a + 0.25)),
    "linear": (lambda z: z, np.ones_like),
}
# Targets are scaled into the middle of what a bounded output can reach: (centre, half-width).
_REACH = {"tansig": (0.0, 0.8), "logsig": (0.5, 0.4), "relu": (1.0, 0.8)}
_MOST_DAMPING = 1e8
_LEAST_GAIN = 1e-4
_PATIENCE = 6
_BATCH, _BATCH_DAMPING = 128, 1.0


@dataclass(frozen=True)
class Layers:
    """A network's shape. Weights are one flat vector: layer by layer, the bias in the last row."""

    hidden: tuple[int, ...]
    activations: tuple[str, ...]
    """One of `ACTIVATIONS` for each hidden layer."""
    output: str = "linear"

    def shapes(self, inputs: int, outputs: int) -> list[tuple[int, int]]:
        """Return the shape of each layer's weights, with a row for its biases."""
        return [(a + 1, b) for a, b in pairwise((inputs, *self.hidden, outputs))]

    def size(self, inputs: int, outputs: int) -> int:
        """Return the number of weights."""
        return sum(a * b for a, b in self.shapes(inputs, outputs))

    def random_weights(self, inputs: int, outputs: int, rng: np.random.Generator) -> Floats:
        """Draw starting weights, scaled by each layer's inputs."""
        shapes = self.shapes(inputs, outputs)
        return np.concatenate([rng.normal(0, a**-0.5, a * b) for a, b in shapes])

    def matrices(self, weights: Array, inputs: int, outputs: int) -> list[Array]:
        """Return the weights as one matrix for each layer."""
        matrices, start = [], 0
        for a, b in self.shapes(inputs, outputs):
            matrices.append(weights[..., start : start + a * b].reshape(*weights.shape[:-1], a, b))
            start += a * b
        return matrices

    def signals(self, weights: Array, x: Array, outputs: int) -> list[Array]:
        """`x` and every layer's output. (m, size) weights run m networks at once."""
        signals = [x]
        matrices = self.matrices(weights, x.shape[-1], outputs)
        for matrix, name in zip(matrices, (*self.activations, self.output), strict=True):
            total = signals[-1] @ matrix[..., :-1, :]
            total += matrix[..., -1:, :]
            signals.append(ACTIVATIONS[name][0](total))
        return signals

    def deltas(self, weights: Array, signals: list[Array], slope: Array) -> list[Array]:
        """Back-propagate `slope`, a derivative by the outputs, to each layer's summed input."""
        matrices = self.matrices(weights, signals[0].shape[-1], signals[-1].shape[-1])
        deltas = [slope * ACTIVATIONS[self.output][1](signals[-1])]
        for layer in range(len(self.hidden), 0, -1):
            back = deltas[0] @ matrices[layer][..., :-1, :].swapaxes(-1, -2)
            deltas.insert(0, back * ACTIVATIONS[self.activations[layer - 1]][1](signals[layer]))
        return deltas

    def gradient(self, weights: Array, signals: list[Array], slope: Array) -> Array:
        """Like `weights`: the derivative of a loss whose derivative by the outputs is `slope`."""
        parts = []
        for signal, delta in zip(signals, self.deltas(weights, signals, slope), strict=False):
            parts.append((signal.swapaxes(-1, -2) @ delta).reshape(*weights.shape[:-1], -1))
            parts.append(np.ones(delta.shape[-2], delta.dtype) @ delta)
        return np.concatenate(parts, axis=-1)

    def jacobian(self, weights: Array, signals: list[Array]) -> Array:
        """(size, outputs × n): the derivative of each output of each row by each weight."""
        n, outputs = signals[-1].shape
        jacobian = np.empty((len(weights), outputs, n), weights.dtype)
        deltas = self.deltas(weights, signals, np.eye(outputs, dtype=weights.dtype)[:, None, :])
        start = 0
        for signal, delta in zip(signals, deltas, strict=False):
            a, b = signal.shape[1] + 1, delta.shape[-1]
            block = jacobian[start : start + a * b].reshape(a, b, outputs, n)
            block[-1] = delta.transpose(2, 0, 1)
            np.multiply(np.ascontiguousarray(signal.T)[:, None, None], block[-1], out=block[:-1])
            start += a * b
        return jacobian.reshape(len(weights), -1)


@dataclass(frozen=True)
class Scaling:
    """scaled = (value − centre) / scale, by column."""

    centre: Floats
    scale: Floats

    @classmethod
    def of(cls, values: Floats, activation: str = "linear") -> Self:
        """To unit variance, or into the reach of a bounded activation."""
        if activation not in _REACH:
            deviation = values.std(axis=0)
            return cls(values.mean(axis=0), np.where(deviation > 1e-9, deviation, 1.0))
        middle, half_width = _REACH[activation]
        low, high = values.min(axis=0), values.max(axis=0)
        scale = np.where(high - low > 1e-9, (high - low) / 2, 1.0) / half_width
        return cls((low + high) / 2 - middle * scale, scale)

    def apply(self, values: Floats) -> Floats:
        """Return the values centred and scaled."""
        return (values - self.centre) / self.scale

    def undo(self, scaled: Floats) -> Floats:
        """Return scaled values in their own units."""
        return scaled * self.scale + self.centre


@dataclass(frozen=True)
class Network:
    layers: Layers
    weights: Array
    inputs: Scaling
    outputs: Scaling
    """Of no dimension when the network was trained on (n,) targets."""

    @classmethod
    def untrained(
        cls, x: Floats, y: Floats, layers: Layers, seed: int, inputs: Scaling | None = None
    ) -> Self:
        """Random weights, and scaling that suits the data unless `inputs` gives one."""
        rng = np.random.default_rng(seed)
        weights = layers.random_weights(x.shape[1], y[0].size, rng).astype(np.float32)
        return cls(layers, weights, inputs or Scaling.of(x), Scaling.of(y, layers.output))

    def predict(self, x: Floats) -> Floats:
        """(n,) or (n, outputs), as the targets were. (m, size) weights add a first axis of m."""
        scaled = self.layers.signals(self.weights, self.inputs.apply(x), self.outputs.centre.size)
        return self.outputs.undo(scaled[-1] if self.outputs.centre.ndim else scaled[-1][..., 0])

    def to_parameters(self, prefix: str = "") -> Parameters:
        """Return the arrays to store."""
        arrays = {
            "hidden": np.array(self.layers.hidden, dtype=int),
            "activations": np.array([*self.layers.activations, self.layers.output]),
            "weights": self.weights,
            "inputs": np.array([self.inputs.centre, self.inputs.scale]),
            "outputs": np.array([self.outputs.centre, self.outputs.scale]),
        }
        return {prefix + name: array for name, array in arrays.items()}

    @classmethod
    def from_parameters(cls, parameters: Parameters, prefix: str = "") -> Self:
        """Read what `to_parameters` stored."""
        *activations, output = parameters[prefix + "activations"].tolist()
        return cls(
            Layers(tuple(parameters[prefix + "hidden"].tolist()), tuple(activations), output),
            parameters[prefix + "weights"],
            Scaling(*parameters[prefix + "inputs"]),
            Scaling(*parameters[prefix + "outputs"]),
        )


def train(
    x: Floats,
    y: Floats,
    layers: Layers,
    seed: int,
    *,
    decay: float = 0.1,
    epochs: int = 50,
    batches: int = 0,
    importance: Floats | None = None,
    validation: tuple[Floats, Floats] | None = None,
    start: Network | None = None,
) -> Network:
    """Minimise Σ importance × error² + decay × Σ weight², on scaled inputs and targets.

    `x` is (n, inputs), and `y` is (n,) or (n, outputs). `importance` is (n,) or like `y`; where
    it is 0 the target, which must still be finite, has no effect but on the scaling.
    With `validation`, the epoch that did best on it is kept. `start` replaces random weights.
    An epoch costs rows × weights × the smaller of the two, where rows is n × outputs.
    `batches` quick steps on a few rows each go before the epochs, and spare most of them.
    """
    best = start or Network.untrained(x, y, layers, seed)
    if batches:
        best = _sketched(best, x, y, decay, importance, batches, seed)
    least, waited = np.inf, 0
    for network in islice(descend(best, x, y, decay, importance), epochs):
        if validation is None:
            best = network
            continue
        error = float(np.mean((network.predict(validation[0]) - validation[1]) ** 2))
        if error < least:
            best, least, waited = network, error, 0
        elif (waited := waited + 1) == _PATIENCE:
            break
    return best


def _scaled(
    network: Network, x: Floats, y: Floats, importance: Floats | None
) -> tuple[Array, Array, Array]:
    """Inputs, and (n, outputs) targets and roots of their importance."""
    targets = network.outputs.apply(y).reshape(len(x), -1).astype(np.float32)
    root = np.ones(len(x)) if importance is None else np.sqrt(importance)
    root = np.broadcast_to(root.reshape(len(x), -1).astype(np.float32), targets.shape)
    return network.inputs.apply(x).astype(np.float32), targets, root


def _sketched(
    network: Network,
    x: Floats,
    y: Floats,
    decay: float,
    importance: Floats | None,
    batches: int,
    seed: int,
) -> Network:
    """Damped Gauss-Newton steps on random batches. Averaging the late ones removes their noise."""
    layers, weights = network.layers, network.weights.astype(np.float32)
    inputs, targets, root = _scaled(network, x, y, importance)
    size = min(len(x), max(_BATCH // targets.shape[1], 1))
    rng, mean, decay = np.random.default_rng(seed), weights.copy(), decay * size / len(x)
    order = np.concatenate([rng.permutation(len(x)) for _ in range(batches * size // len(x) + 1)])
    for done, rows in enumerate(order[: batches * size].reshape(batches, size)):
        signals = layers.signals(weights, inputs[rows], targets.shape[1])
        jacobian = layers.jacobian(weights, signals)
        if importance is not None:
            jacobian *= root[rows].T.ravel()
        residual = ((targets[rows] - signals[-1]) * root[rows]).T.ravel()
        downhill = jacobian @ residual - decay * weights
        if (step := _damped_solver(jacobian)(downhill, decay + _BATCH_DAMPING)) is not None:
            weights += step
        mean += (weights - mean) * (4 / (done + 4))
    return replace(network, weights=mean)


def descend(
    network: Network, x: Floats, y: Floats, decay: float, importance: Floats | None = None
) -> Iterator[Network]:
    """Yield the network after each Levenberg-Marquardt step, until steps no longer gain."""
    layers, weights = network.layers, network.weights.astype(np.float32)
    inputs, targets, root = _scaled(network, x, y, importance)
    root = root.T.ravel()

    def evaluate(weights: Array) -> tuple[list[Array], Array, float]:
        signals = layers.signals(weights, inputs, targets.shape[1])
        residual = (targets - signals[-1]).T.ravel() * root
        return signals, residual, float(residual @ residual + decay * (weights @ weights))

    signals, residual, loss = evaluate(weights)
    damping, idle = 0.01 * targets.size, 0
    while idle < 3:
        jacobian = layers.jacobian(weights, signals)
        if importance is not None:
            jacobian *= root
        solve = _damped_solver(jacobian)
        downhill = jacobian @ residual - decay * weights
        while True:
            step = solve(downhill, decay + damping)
            if step is not None and (trial := evaluate(weights + step))[2] < loss:
                break
            damping *= 4
            if damping > _MOST_DAMPING:
                return
        # Nielsen's rule: trust the quadratic model as far as it foretold the gain.
        foretold = float(step @ (downhill + damping * step))
        agreement = min((loss - trial[2]) / max(foretold, 1e-30), 1.0)
        damping = max(damping * max(0.2, 1 - (2 * agreement - 1) ** 3), 1e-7)
        idle = idle + 1 if loss - trial[2] < _LEAST_GAIN * loss else 0
        weights, (signals, residual, loss) = weights + step, trial
        yield replace(network, weights=weights)


def _damped_solver(jacobian: Array) -> Callable[[Array, float], Array | None]:
    """Solves (J Jᵀ + ridge·I) step = downhill; None where rounding makes that singular."""
    from scipy.linalg.lapack import sposv  # Slow to import, and predicting needs none.

    few_rows = jacobian.shape[1] < jacobian.shape[0]
    gram = jacobian.T @ jacobian if few_rows else jacobian @ jacobian.T

    def solve(downhill: Array, ridge: float) -> Array | None:
        system = gram.copy()
        system.flat[:: len(system) + 1] += ridge
        right = downhill @ jacobian if few_rows else downhill
        _, solution, failed = sposv(system.T, right, lower=True, overwrite_a=True)
        if failed:
            return None
        # With fewer rows than weights, Woodbury's identity leaves a rows × rows system.
        return (downhill - jacobian @ solution) / ridge if few_rows else solution

    return solve
