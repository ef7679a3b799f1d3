"""The paper's indirect methods: predict the four parameters of a slag's curve."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from app.arrays import Floats
from app.learning.kernels import squared_distances
from app.learning.method import Estimate, Method, Parameters
from app.learning.network import Array, Layers, Network, Scaling, train
from app.learning.swarm import Search, genetic, particle_swarm
from app.viscosity.curves import ViscosityMethod
from app.viscosity.data import ViscosityData, ViscosityQuery
from app.viscosity.paper.direct import UNSCORED_SPREAD
from app.viscosity.paper.four_parameter import fit_shapes, ln_viscosity
from app.viscosity.paper.inputs import (
    composition_inputs,
    composition_scale,
    principal_components,
    usual_cooling_rate,
)
from app.viscosity.runs import Runs, needs_slags

# Table 4: the hidden layers for a, b, c and d.
BP_HIDDEN = ((10, 8), (24, 4), (8, 5), (14, 9))
PCA_BP_HIDDEN = ((12, 5), (5, 4), (18, 9), (17, 7))
_LEAST_SLAGS = 10
_MOST_RUNS = 2000
_MOST_RUNS_SEARCHED = 200
_DECAY = 0.5
_EPOCHS = 30
_SVR_GAMMA = 0.1

_Learner = Callable[[Floats, Floats, int], Parameters]
"""Fits scaled inputs to (n, 4) shapes, with a seed."""


def twelve_inputs(query: ViscosityQuery, usual_rate: float) -> Floats:
    """Return (n, 12): the composition's inputs, and the cooling rate."""
    rate = np.nan_to_num(query.cooling_rate_c_min, nan=usual_rate) * (usual_rate != 0)
    return np.column_stack([composition_inputs(query.ashes), rate])


def _searched(network: Network, x: Floats, y: Floats, search: Search, seed: int) -> Network:
    """The network with the starting weights that the search finds."""
    rows = np.random.default_rng(seed).permutation(len(x))[:_MOST_RUNS_SEARCHED]
    inputs = network.inputs.apply(x[rows]).astype(np.float32)
    targets = network.outputs.apply(y[rows]).astype(np.float32)

    def cost(population: Array) -> Array:
        outputs = network.layers.signals(population, inputs, 1)[-1][..., 0]
        return ((outputs - targets) ** 2).mean(axis=1)

    return replace(network, weights=search(cost, len(network.weights), seed))


def _fit_networks(
    hidden: tuple[tuple[int, int], ...], search: Search | None, x: Floats, shapes: Floats, seed: int
) -> Parameters:
    parameters: Parameters = {}
    as_given = Scaling(np.zeros(x.shape[1]), np.ones(x.shape[1]))
    for name, sizes, y in zip("abcd", hidden, shapes.T, strict=True):
        layers = Layers(sizes, ("tansig", "tansig"))
        start = Network.untrained(x, y, layers, seed, as_given)
        if search:
            start = _searched(start, x, y, search, seed)
        network = train(x, y, layers, seed, decay=_DECAY, epochs=_EPOCHS, start=start)
        parameters |= network.to_parameters(f"{name}.")
    return parameters


def _predict_networks(parameters: Parameters, x: Floats) -> Floats:
    networks = (Network.from_parameters(parameters, f"{name}.") for name in "abcd")
    return np.column_stack([network.predict(x) for network in networks])


def _networks(hidden: tuple[tuple[int, int], ...], search: Search | None = None) -> _Learner:
    return partial(_fit_networks, hidden, search)


def _fit_svr(x: Floats, shapes: Floats, seed: int) -> Parameters:
    from sklearn.svm import SVR  # Slow to import, and predicting needs none.

    scaling = Scaling.of(shapes)
    weights, intercepts = np.zeros(shapes.shape), np.zeros(4)
    for column, y in enumerate(scaling.apply(shapes).T):
        machine = SVR(C=3.0, epsilon=0.1, gamma=_SVR_GAMMA).fit(x, y)
        weights[machine.support_, column] = machine.dual_coef_[0]
        intercepts[column] = machine.intercept_[0]
    used = weights.any(axis=1)
    return {
        "vectors": x[used].astype(np.float32),
        "weights": (weights[used] * scaling.scale).astype(np.float32),
        "intercepts": scaling.undo(intercepts),
    }


def _predict_svr(parameters: Parameters, x: Floats) -> Floats:
    squares = squared_distances(x.astype(np.float32), parameters["vectors"])
    return np.exp(-_SVR_GAMMA * squares) @ parameters["weights"] + parameters["intercepts"]


def _fit(learner: _Learner, pca: bool, data: ViscosityData, seed: int) -> Parameters:
    runs = Runs.of(data)
    data = data[runs.of_point >= len(runs) - _MOST_RUNS]
    runs = Runs.of(data)
    rate = usual_cooling_rate(data.cooling_rate_c_min[runs.first])
    inputs = twelve_inputs(data[runs.first].query(), rate)
    scale = np.append(composition_scale(inputs[:, :-1]), max(inputs[:, -1].std(), 1.0))
    projection = (principal_components(inputs)[1] if pca else np.eye(len(scale))) / scale[:, None]
    centre = inputs.mean(axis=0)
    fitted = learner((inputs - centre) @ projection, fit_shapes(data, runs), seed)
    return fitted | {"centre": centre, "projection": projection, "usual_rate": np.array(rate)}


def predicted_shapes(parameters: Parameters, query: ViscosityQuery) -> Floats:
    """Return (n, 4), from the parameters of any indirect method."""
    inputs = twelve_inputs(query, float(parameters["usual_rate"]))
    predict = _predict_svr if "vectors" in parameters else _predict_networks
    return predict(parameters, (inputs - parameters["centre"]) @ parameters["projection"])


def _predict(parameters: Parameters, query: ViscosityQuery) -> Estimate:
    shapes = predicted_shapes(parameters, query)
    value = ln_viscosity(shapes[:, None], query.temperature_c) / np.log(10)
    return Estimate(value, np.full(value.shape, UNSCORED_SPREAD))


def _method(name: str, learner: _Learner, how: str, pca: bool = True) -> ViscosityMethod:
    return Method(
        name,
        f"The paper's four-parameter curve, from {how}",
        partial(_fit, learner, pca),
        _predict,
        partial(needs_slags, _LEAST_SLAGS),
    )


INDIRECT_METHODS = (
    _method("bp", _networks(BP_HIDDEN), "networks on its 12 inputs", pca=False),
    _method("pca_bp", _networks(PCA_BP_HIDDEN), "networks on principal components"),
    _method(
        "pca_pso_bp",
        _networks(PCA_BP_HIDDEN, particle_swarm),
        "networks on principal components, started by a particle swarm",
    ),
    _method(
        "pca_ga_bp",
        _networks(PCA_BP_HIDDEN, genetic),
        "networks on principal components, started by a genetic algorithm",
    ),
    _method("pca_svr", _fit_svr, "ε-SVR on principal components"),
)
