import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.learning.experiment_design import most_telling
from app.learning.simplex_search.lattice import WHOLE, Lattice, grid
from app.learning.simplex_search.search import Fitness, Search


def best(k, *columns):
    """The first column is the loss, and the others are slacks."""
    lattice = Lattice(np.zeros(k, int), np.full(k, WHOLE))
    search = Search(lattice, lambda x: np.column_stack([column(x) for column in columns]))
    return search.best(lambda figures: Fitness(figures[:, 0], figures[:, 1:]))[0] / WHOLE


@given(st.integers(2, 8), st.integers(0, 10_000))
def test_rounded_recipes_total_100_within_their_bounds(k, seed):
    rng = np.random.default_rng(seed)
    inside = rng.multinomial(WHOLE, rng.dirichlet(np.ones(k)))
    below, above = rng.choice([0, 1, 500, WHOLE], (2, k))
    lattice = Lattice((inside - below).clip(0), (inside + above).clip(max=WHOLE))
    wild = rng.normal(0, WHOLE, (50, k))
    points = np.vstack([lattice.nearest(wild), lattice.scattered(50, rng)])
    assert (points.sum(axis=1) == WHOLE).all()
    assert ((lattice.low <= points) & (points <= lattice.high)).all()
    assert (lattice.nearest(points) == points).all()


def test_a_grid_of_three_has_a_triangular_number_of_recipes():
    assert len(np.unique(grid(3, 10), axis=0)) == 66
    assert set(grid(3, 10).sum(axis=1)) == {10}


@pytest.mark.parametrize("k", [2, 3, 6, 8])
def test_the_search_reaches_the_far_side_of_a_sphere(k):
    found = best(k, lambda x: -x[:, 0], lambda x: 0.09 - ((x - 1 / k) ** 2).sum(axis=1))
    assert found[0] == pytest.approx(1 / k + 0.3 * np.sqrt(1 - 1 / k), abs=2e-4)


def test_the_search_crosses_a_forbidden_ridge_to_a_narrow_valley():
    def in_a_valley(x):
        return np.maximum(0.2 - x[:, 0], 0.01 - np.hypot(x[:, 0] - 0.7, x[:, 1] - 0.1))

    assert best(5, lambda x: -x[:, 0], in_a_valley)[0] == pytest.approx(0.71, abs=2e-4)


def test_a_recipe_with_no_number_never_wins():
    assert best(4, lambda x: -x[:, 0], lambda x: np.where(x[:, 0] > 0.4, np.nan, 1.0))[0] == 0.4


def test_two_experiments_go_to_two_clusters_and_avoid_the_measured_one():
    places = np.array([0.0, -0.1, 0, 0.1, 4.9, 5, 5.1, 9.9, 10, 10.1])
    kernel = np.exp(-((places[:, None] - places) ** 2))
    doubt = np.repeat([0.5, 1, 2], 3)
    chosen, gains = most_telling(kernel, 1, doubt, np.ones(9), 2, 0.1)
    assert places[1:][chosen].tolist() == [10, 5]
    assert gains[0] == pytest.approx(4 * gains[1])
