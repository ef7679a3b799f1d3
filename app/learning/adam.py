"""Adam, the optimiser of Kingma and Ba (2015, arXiv:1412.6980)."""

import numpy as np

from app.learning.network import Array

# A dead unit's momentum decays into subnormal numbers, on which processors crawl.
_NEGLIGIBLE, _STEPS_BETWEEN_FLUSHES = 1e-20, 50


class Adam:
    """Moves `weights` in place. The defaults are the paper's."""

    def __init__(
        self, weights: Array, momentum: float = 0.9, memory: float = 0.999, epsilon: float = 1e-8
    ) -> None:
        self._weights, self._momentum, self._memory = weights, momentum, memory
        self._epsilon, self._steps = epsilon, 0
        self._mean, self._square = np.zeros_like(weights), np.zeros_like(weights)

    def step(self, gradient: Array, rate: float) -> None:
        """Move each weight downhill, by about `rate` at most."""
        self._steps += 1
        self._mean += (1 - self._momentum) * (gradient - self._mean)
        self._square += (1 - self._memory) * (gradient * gradient - self._square)
        unbiased = (1 - self._memory**self._steps) ** 0.5 / (1 - self._momentum**self._steps)
        self._weights -= rate * unbiased * self._mean / (np.sqrt(self._square) + self._epsilon)
        if self._steps % _STEPS_BETWEEN_FLUSHES == 0:
            self._mean[np.abs(self._mean) < _NEGLIGIBLE] = 0
