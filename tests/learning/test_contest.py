import numpy as np
import pytest

from app.learning.contest import run_contest
from app.learning.method import Errors, Estimate, Fold, Method, Model


def guesser(name, guess, needs=None):
    def fit(train, seed):
        return {"guess": np.array(guess(train))}

    def predict(parameters, query):
        return Estimate(np.full(len(query), parameters["guess"]), np.ones(len(query)))

    return Method(name, "", fit, predict, lambda data: needs)


def errors(method, parameters, test):
    apart = np.abs(method.predict(parameters, test).value - test)
    return Errors(apart, apart)


def folds(data):
    parts = np.array_split(np.arange(len(data)), 5) if len(data) >= 5 else []
    return [Fold(np.delete(data, part), data[part]) for part in parts]


def contest(*methods, n=2000):
    model = Model(
        "toy", "mae", methods, methods[0].name, methods[0].name,
        lambda method, data, seed: method.fit(data, seed), folds, errors, None, len,
    )  # fmt: skip
    return run_contest(model, np.random.default_rng(0).normal(10, 2, n), seed=0)


def test_a_clearly_better_method_wins_with_an_interval_from_its_held_out_errors():
    result = contest(guesser("zero", lambda train: 0.0), guesser("mean", np.mean))
    assert result.winner == "mean"
    assert result.entries[1].score == pytest.approx(2 * np.sqrt(2 / np.pi), rel=0.05)
    assert result.entries[1].interval_scale == pytest.approx(2 * 1.645, rel=0.05)


def test_a_newcomer_within_the_folds_noise_does_not_win():
    result = contest(guesser("holder", lambda t: 9.9), guesser("newcomer", lambda t: 10.1), n=50)
    holder, newcomer = result.entries
    assert newcomer.score < holder.score and result.winner == "holder"


def test_methods_that_raise_give_nan_or_lack_data_are_recorded_and_cannot_win():
    result = contest(
        guesser("raises", lambda train: 1 / 0),
        guesser("nan", lambda train: np.nan),
        guesser("hungry", np.mean, needs="More samples."),
        guesser("sound", lambda train: 0.0),
    )
    assert [entry.outcome for entry in result.entries] == [
        "failed",
        "failed",
        "lacks_data",
        "scored",
    ]
    assert result.winner == "sound"


def test_too_little_data_makes_no_contest():
    assert contest(guesser("mean", np.mean), n=4) is None
