from itertools import islice

import numpy as np
import pytest

from app.learning.network import ACTIVATIONS, Layers, Network, descend, train

X = np.random.default_rng(0).uniform(-2, 2, (200, 2))
Y = np.sin(X[:, 0]) * X[:, 1]
TWO_LAYERS = Layers((8, 6), ("tansig", "logsig"))


def test_a_forward_pass_matches_a_hand_calculation():
    weights = np.array([2.0, -1.0, 3.0, 0.5])
    output = Layers((1,), ("logsig",), "tansig").signals(weights, np.array([[1.0]]), 1)[-1]
    assert output.item() == pytest.approx(np.tanh(3 / (1 + np.exp(-1)) + 0.5))


@pytest.mark.parametrize("activation", ACTIVATIONS)
def test_derivatives_match_finite_differences(activation):
    layers, x = Layers((4, 3), (activation, "tansig"), "logsig"), X[:5]
    weights = layers.random_weights(2, 2, np.random.default_rng(1))
    nudges = 1e-6 * np.eye(len(weights))
    up, down = (layers.signals(weights + nudge, x, 2)[-1] for nudge in (nudges, -nudges))
    expected, signals = (up - down) / 2e-6, layers.signals(weights, x, 2)
    jacobian = layers.jacobian(weights, signals)
    np.testing.assert_allclose(jacobian, expected.swapaxes(1, 2).reshape(-1, 10), atol=1e-8)
    gradient = layers.gradient(weights, signals, x)
    np.testing.assert_allclose(gradient, (expected * x).sum(axis=(1, 2)), atol=1e-8)


@pytest.mark.parametrize(("rows", "inputs"), [(40, 3), (6, 10)])
def test_without_hidden_layers_training_is_ridge_regression(rows, inputs):
    rng = np.random.default_rng(2)
    x, y = rng.normal(size=(rows, inputs)), rng.normal(size=rows)
    x, y = (x - x.mean(axis=0)) / x.std(axis=0), (y - y.mean()) / y.std()
    ridge = np.linalg.solve(x.T @ x + 2 * np.eye(inputs), x.T @ y)
    network = train(x, y, Layers((), ()), 0, decay=2.0)
    np.testing.assert_allclose(network.predict(x), x @ ridge, atol=2e-3)


def test_a_smooth_function_is_learned_for_new_points():
    network = train(X[:150], Y[:150], TWO_LAYERS, 0, decay=1e-4, epochs=100)
    assert np.abs(network.predict(X[150:]) - Y[150:]).mean() < 0.02


@pytest.mark.parametrize("outputs", [1, 2])
def test_batches_alone_learn_it_roughly_and_heed_importance(outputs):
    y, spoiled = np.column_stack([Y, -Y])[:, :outputs], np.arange(200) < 20
    network = train(
        X,
        y + 2 * spoiled[:, None],
        TWO_LAYERS,
        0,
        decay=1e-3,
        epochs=0,
        batches=150,
        importance=1.0 - spoiled,
    )
    assert np.abs(network.predict(X) - y)[spoiled].mean() < 0.1


def test_every_step_lowers_the_loss():
    steps = islice(descend(Network.untrained(X, Y, TWO_LAYERS, 0), X, Y, 0.0), 15)
    losses = [((network.predict(X) - Y) ** 2).sum() for network in steps]
    assert len(losses) == 15
    assert (np.diff(losses) < 0).all()


def test_targets_of_no_importance_are_ignored():
    spoiled = np.arange(200) < 40
    network = train(X, Y + 2 * spoiled, TWO_LAYERS, 0, decay=1e-3, importance=1.0 - spoiled)
    assert np.abs(network.predict(X) - Y)[spoiled].mean() < 0.05


def test_validation_stops_before_noise_is_learned():
    noisy = Y[:40] + np.random.default_rng(3).normal(0, 0.5, 40)
    stopped, overfitted = (
        train(X[:40], noisy, TWO_LAYERS, 0, decay=0.0, validation=validation).predict(X[100:])
        for validation in ((X[40:100], Y[40:100]), None)
    )
    assert np.abs(stopped - Y[100:]).mean() < 0.7 * np.abs(overfitted - Y[100:]).mean()


def test_the_same_seed_and_stored_parameters_give_the_same_numbers():
    first, again = (train(X, np.c_[Y, -Y], TWO_LAYERS, 5, epochs=3) for _ in range(2))
    stored = Network.from_parameters(again.to_parameters("n."), "n.")
    np.testing.assert_array_equal(stored.predict(X), first.predict(X))


def test_constant_inputs_and_targets_give_that_constant():
    network = train(np.ones((5, 2)), np.full(5, 7.0), TWO_LAYERS, 0)
    assert network.predict(np.ones((1, 2)))[0] == pytest.approx(7, abs=0.01)
