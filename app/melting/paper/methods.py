"""The paper's composition methods: GM(1,N) and the 10-neuron network on the top 2 to 8 oxides.

Each melting point has a model of its own, fitted to the readings that are not over range.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from app.arrays import Floats, Ints
from app.learning.method import Estimate, Method, Parameters
from app.learning.network import Layers, Network, train
from app.melting.data import MeltingData, MeltingQuery
from app.melting.features import oxides_pct
from app.melting.paper.grey import GM1N, WINDOW, fit_gm1n, gm0n_weights
from app.melting.physics import ABOVE_IT_C
from app.melting.sources import level_of, record_levels
from app.vocabulary import ATMOSPHERES

PAPER_OXIDES = ("SiO2", "Al2O3", "Fe2O3", "CaO", "MgO", "SO3", "K2O", "P2O5")
OXIDE_COUNTS = range(2, len(PAPER_OXIDES) + 1)

_LAYERS = Layers((10,), ("tansig",))
_DECAY = 1.0
_EPOCHS = 20
_LATEST_READINGS = 2000
# The doubt in taking one point from its neighbour.
_STEP_SPREAD_C = 60.0
# Errors on the training data flatter a method, so its spread is never taken as less.
_LEAST_SPREAD_C = 40.0
# That a lab has no offset counts for this many of its tests.
_WEIGHT_OF_NO_OFFSET = 0.2


@dataclass(frozen=True)
class Learner:
    """One of the paper's two ways from oxides to a single melting point."""

    name: str
    summary: str
    fit: Callable[[Floats, Floats, int], Parameters]
    predict: Callable[[Parameters, Floats], Floats]


def _fit_grey(oxides: Floats, readings: Floats, seed: int) -> Parameters:
    model = fit_gm1n(readings, oxides)
    return {
        "a": np.array(model.a),
        "b": model.b,
        "reading_sum": np.array(readings.sum()),
        "oxide_sums": oxides.sum(axis=0),
    }


def _predict_grey(parameters: Parameters, oxides: Floats) -> Floats:
    """Each ash is taken as the sample that follows the last."""
    model = GM1N(float(parameters["a"]), parameters["b"])
    return model.following(parameters["reading_sum"], parameters["oxide_sums"] + oxides)


def _fit_network(oxides: Floats, readings: Floats, seed: int) -> Parameters:
    latest = slice(-_LATEST_READINGS, None)
    network = train(oxides[latest], readings[latest], _LAYERS, seed, decay=_DECAY, epochs=_EPOCHS)
    return network.to_parameters()


GREY = Learner("gm1n", "GM(1,N)", _fit_grey, _predict_grey)
NETWORK = Learner(
    "network",
    "A network of 10 hidden neurons",
    _fit_network,
    lambda parameters, oxides: Network.from_parameters(parameters).predict(oxides),
)


def ranked(weights: Floats) -> Ints:
    """Return the columns from the largest weight to the smallest, whatever its sign."""
    return np.argsort(-np.abs(weights), kind="stable")


def _fit(learner: Learner, count: int, data: MeltingData, seed: int) -> Parameters:
    oxides, exact = oxides_pct(data.ashes, PAPER_OXIDES), data.exact()
    points = np.flatnonzero(exact.sum(axis=0) >= WINDOW)
    parameters: Parameters = {"points": points}
    labs, lab = np.unique(data.source, return_inverse=True)
    levels, variances = [], []
    for point in points:
        rows = exact[:, point]
        readings = data.points_c[rows, point]
        columns = ranked(gm0n_weights(readings, oxides[rows]))[:count]
        fitted = learner.fit(oxides[rows][:, columns], readings, seed)
        residual = readings - learner.predict(fitted, oxides[rows][:, columns])
        in_atmosphere = data.atmosphere[rows] == np.array(ATMOSPHERES)[:, None]
        # The paper has one atmosphere. Where a lab has several, each is moved by its mean error.
        offset = in_atmosphere @ (residual - residual.mean()) / in_atmosphere.sum(axis=1).clip(1)
        spread = np.hypot(np.sqrt(np.mean(residual**2)), _LEAST_SPREAD_C)
        # So is each lab, as the paper has only one.
        left = residual - residual.mean() - offset @ in_atmosphere
        counts = np.bincount(lab[rows], minlength=len(labs)) + _WEIGHT_OF_NO_OFFSET
        levels.append(np.bincount(lab[rows], left, len(labs)) / counts)
        variances.append(spread**2 / counts)
        fitted |= {"columns": columns, "offset_c": offset, "spread_c": np.array(spread)}
        parameters |= {f"{point}.{name}": array for name, array in fitted.items()}
    nearest = _steps_to(points).argmin(axis=1)
    covariance = np.array([np.diag(variances[which]) for which in nearest])
    return parameters | record_levels(data.source, np.array(levels)[nearest].T, covariance)


def _steps_to(points: Ints) -> Ints:
    """Return (4, points): how many steps lie between each melting point and each of these."""
    return np.abs(np.arange(len(ABOVE_IT_C))[:, None] - points)


def _predict(learner: Learner, parameters: Parameters, query: MeltingQuery) -> Estimate:
    oxides, points = oxides_pct(query.ashes, PAPER_OXIDES), parameters["points"]
    in_atmosphere = query.atmosphere[:, None] == np.array(ATMOSPHERES)
    values, spreads = [], []
    for point in points:
        own = {k[2:]: array for k, array in parameters.items() if k.startswith(f"{point}.")}
        value = learner.predict(own, oxides[:, own["columns"]])
        values.append(value + in_atmosphere @ own["offset_c"])
        spreads.append(own["spread_c"])
    # A point with too few readings follows the nearest point that has enough.
    steps = _steps_to(points)
    nearest = steps.argmin(axis=1)
    value = np.column_stack(values)[:, nearest] + ABOVE_IT_C - ABOVE_IT_C[points[nearest]]
    value += level_of(parameters, query.source)
    spread = np.sqrt(np.array(spreads)[nearest] ** 2 + steps.min(axis=1) * _STEP_SPREAD_C**2)
    return Estimate(value, np.broadcast_to(spread, value.shape))


def _needs(data: MeltingData) -> str | None:
    most = int(data.usable().exact().sum(axis=0).max())
    if most >= WINDOW:
        return None
    return (
        f"It needs {WINDOW} readings of one melting point, within range, of ashes "
        f"with SiO2, Al2O3, CaO and iron measured; there are {most}."
    )


def paper_method(learner: Learner, count: int) -> Method[MeltingData, MeltingQuery]:
    """Return the method that gives a learner the `count` highest-ranked oxides."""
    return Method(
        f"{learner.name}_{count}",
        f"{learner.summary} on the {count} oxides that GM(0,N) ranks highest",
        partial(_fit, learner, count),
        partial(_predict, learner),
        _needs,
    )


PAPER_METHODS = tuple(paper_method(way, count) for way in (NETWORK, GREY) for count in OXIDE_COUNTS)
