import numpy as np

from app.learning.cusum import against_own_past, first_shift


def test_a_year_of_noise_rarely_raises_an_alarm():
    years = np.random.default_rng(0).normal(size=(200, 365))
    assert sum(first_shift(year) is not None for year in years) <= 2


def test_two_wild_readings_alone_raise_no_alarm():
    assert first_shift(np.array([0, 50, 50, 0, 0.0])) is None


def test_a_step_down_is_found_soon_after_it():
    readings = np.random.default_rng(0).normal(1200, 10, (60, 1))
    readings[40:] -= 30
    index, sign = first_shift(against_own_past(readings, least_spread=5))
    assert 40 <= index < 50 and sign == -1
