"""Particle swarm and genetic searches. Each scores its whole population in one call."""

from collections.abc import Callable

import numpy as np

from app.learning.network import Array

Cost = Callable[[Array], Array]
"""From (population, size) candidates to (population,) costs. Lower is better."""
Search = Callable[[Cost, int, int], Array]
"""From a cost, the size of a candidate and a seed to the best candidate found."""

# Table 5 of the viscosity paper.
ATTRACTION = 1.49445
INERTIA = (0.9, 0.1)
MOST_SPEED = 0.6
BOUND = 0.3
GENERATIONS = 50
POPULATION = 100
# It gives no settings for its genetic algorithm, which so gets the same bounds and effort.
_CROSSOVER, _MUTATION = 0.8, 0.05


def _uniform(rng: np.random.Generator, size: int, bound: float) -> Array:
    return bound * (2 * rng.random((POPULATION, size), dtype=np.float32) - 1)


def particle_swarm(cost: Cost, size: int, seed: int) -> Array:
    """Return the point of least cost that a particle swarm finds."""
    rng = np.random.default_rng(seed)
    place, speed = _uniform(rng, size, BOUND), _uniform(rng, size, MOST_SPEED)
    best, least = place.copy(), cost(place)
    for inertia in np.linspace(*INERTIA, GENERATIONS, dtype=np.float32):
        own, social = ATTRACTION * rng.random((2, POPULATION, size), dtype=np.float32)
        speed = inertia * speed + own * (best - place) + social * (best[least.argmin()] - place)
        speed = np.clip(speed, -MOST_SPEED, MOST_SPEED)
        place = np.clip(place + speed, -BOUND, BOUND)
        costs = cost(place)
        better = costs < least
        best[better], least[better] = place[better], costs[better]
    return best[least.argmin()]


def genetic(cost: Cost, size: int, seed: int) -> Array:
    """Tournaments of two, blending crossover and random mutation. The best always survives."""
    rng = np.random.default_rng(seed)
    genes = _uniform(rng, size, BOUND)
    costs = cost(genes)
    for _ in range(GENERATIONS):
        one, other = rng.integers(POPULATION, size=(2, 2, POPULATION))
        mother, father = genes[np.where(costs[one] < costs[other], one, other)]
        crossed = rng.random((POPULATION, 1)) < _CROSSOVER
        children = mother + crossed * (0.5 + _uniform(rng, size, 0.75)) * (father - mother)
        mutated = rng.random(children.shape, dtype=np.float32) < _MUTATION
        children = np.where(mutated, _uniform(rng, size, BOUND), np.clip(children, -BOUND, BOUND))
        children[0] = genes[costs.argmin()]
        genes, costs = children, cost(children)
    return genes[costs.argmin()]
