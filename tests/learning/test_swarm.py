import numpy as np
import pytest

from app.learning.swarm import genetic, particle_swarm

pytestmark = pytest.mark.parametrize("search", [particle_swarm, genetic])


def bowl(bottom):
    return lambda population: ((population - bottom) ** 2).sum(axis=1)


def test_the_bottom_of_a_bowl_is_found(search):
    bottom = np.array([0.2, -0.1, 0.0, 0.25, -0.2])
    np.testing.assert_allclose(search(bowl(bottom), 5, 0), bottom, atol=0.01)


def test_candidates_stay_within_the_bounds_of_table_5(search):
    np.testing.assert_allclose(search(bowl(np.array([5, -5])), 2, 0), [0.3, -0.3], atol=1e-3)


def test_each_of_fifty_generations_of_a_hundred_is_scored_in_one_call(search):
    calls = []

    def cost(population):
        calls.append(population.copy())
        return bowl(0.1)(population)

    best = search(cost, 7, 0)
    assert [call.shape for call in calls] == [(100, 7)] * 51
    assert bowl(0.1)(best[None]) == bowl(0.1)(np.concatenate(calls)).min()


def test_the_seed_decides_the_result(search):
    first, again, other = (search(bowl(0.1), 30, seed) for seed in (1, 1, 2))
    np.testing.assert_array_equal(first, again)
    assert (first != other).any()
