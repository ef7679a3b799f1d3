import numpy as np
import pytest

from app.learning.adam import Adam


def test_the_first_step_has_the_length_of_the_rate_whatever_the_gradient():
    weights = np.zeros(2)
    Adam(weights).step(np.array([1e3, -1e-2]), 0.1)
    assert weights == pytest.approx([-0.1, 0.1], rel=1e-3)


def test_it_finds_the_bottom_of_a_narrow_valley():
    weights = np.zeros(2)
    adam = Adam(weights)
    for _ in range(600):
        adam.step(np.array([100.0, 0.1]) * (weights - [1, -2]), 0.05)
    assert weights == pytest.approx([1, -2], abs=1e-3)
