"""The paper's direct methods: networks from composition and temperature to viscosity."""

from dataclasses import replace
from functools import partial

import numpy as np

from app.arrays import Bools, Floats, Names
from app.ash.composition import Ashes
from app.learning.kohonen import category, fit_centres
from app.learning.method import Estimate, Method, Parameters
from app.learning.network import Layers, Network, Scaling, train
from app.notice_arrays import Warnings, where
from app.notices import NONE, Message, Notices, Severity
from app.viscosity.data import ViscosityData, ViscosityQuery
from app.viscosity.paper.inputs import PAPER_OXIDES, composition_inputs, composition_scale
from app.viscosity.physics import inverse_temperature
from app.viscosity.runs import Runs, needs_slags

HIGH_ALKALI_NA2O_PCT = 2.0
# Tables 2 and 3. The paper gives no layers for its undivided network, so that has the first's.
LAYERS = {
    "all": Layers((17, 15), ("tansig", "logsig"), "tansig"),
    "low": Layers((17, 15), ("tansig", "logsig"), "tansig"),
    "high": Layers((13, 8), ("logsig", "logsig"), "tansig"),
    "0": Layers((9, 6), ("logsig", "logsig"), "tansig"),
    "1": Layers((18, 8), ("tansig", "logsig"), "tansig"),
    "2": Layers((14, 14), ("logsig", "tansig"), "tansig"),
    "3": Layers((12, 12), ("logsig", "tansig"), "tansig"),
    "4": Layers((16, 15), ("logsig", "logsig"), "tansig"),
    "5": Layers((17, 12), ("tansig", "logsig"), "tansig"),
}
UNSCORED_SPREAD = 0.5
_CATEGORIES = 6
_SLAGS_FOR_A_CATEGORY = 20
_LEAST_IN_A_GROUP = 8
_LEAST_SLAGS = 3
_MOST_POINTS_OF_A_RUN = 25
_MOST_POINTS = 8000
_DECAY = 0.01
_BATCHES, _EPOCHS = 60, 10
_BLOCK = 512
_FALLBACK = Message(
    "broader_network",
    "Too few slags of this category were measured, so a broader network was used.",
    Severity.EXTRAPOLATION,
)


def _preferences(route: str, ashes: Ashes, centres: Floats) -> list[Names]:
    """The networks that each slag would take, the most specific first."""
    alkali, categories = slag_groups(ashes, centres)
    everything = np.full(len(ashes), "all")
    return {
        "single": [everything],
        "alkali": [alkali, everything],
        "competitive": [categories, everything],
        "combined": [np.where(alkali == "high", categories, "low"), alkali, everything],
    }[route]


def _inputs(composition: Floats, temperature_c: Floats) -> Floats:
    """A row for each of the (n, k) temperatures."""
    repeated = np.repeat(composition, temperature_c.shape[1], axis=0)
    return np.column_stack([repeated, inverse_temperature(temperature_c).ravel()])


def _fit(route: str, data: ViscosityData, seed: int) -> Parameters:
    data = data[Runs.of(data).thinned(_MOST_POINTS_OF_A_RUN)]
    if len(data) > _MOST_POINTS:
        data = data[np.random.default_rng(seed).choice(len(data), _MOST_POINTS, replace=False)]
    composition = composition_inputs(data.ashes)
    slags = composition[np.unique(data.sample, return_index=True)[1], : len(PAPER_OXIDES)]
    count = min(_CATEGORIES, len(slags) // _SLAGS_FOR_A_CATEGORY)
    divided = route in ("competitive", "combined") and count > 1
    centres = fit_centres(slags, count, seed) if divided else slags[:0]
    x, y = _inputs(composition, data.temperature_c[:, None]), np.log10(data.viscosity_pa_s)
    scale = np.append(composition_scale(composition), 0.5)

    members: dict[str, Bools] = {}
    for preferred in _preferences(route, data.ashes, centres):
        for name in LAYERS.keys() & set(preferred.tolist()):
            members[name] = preferred == name
    if route == "combined":
        # As in the paper, a category's network learns from its low-alkali slags too.
        categories = slag_groups(data.ashes, centres)[1]
        members |= {name: categories == name for name in LAYERS.keys() & set(categories.tolist())}
    names = [n for n in LAYERS if n in members and (n == "all" or _enough(data, members[n]))]
    names = _reachable(route, names, len(centres))
    parameters: Parameters = {"route": np.array(route), "centres": centres}
    for name in names:
        xs, ys = x[members[name]], y[members[name]]
        start = Network.untrained(xs, ys, LAYERS[name], seed, Scaling(xs.mean(axis=0), 2 * scale))
        network = train(
            xs, ys, LAYERS[name], seed, decay=_DECAY, epochs=_EPOCHS, batches=_BATCHES, start=start
        )
        # Each refit stores new weights, and three digits of each move no prediction that matters.
        weights = network.weights.astype(np.float16).astype(np.float32)
        parameters |= replace(network, weights=weights).to_parameters(f"network.{name}.")
    return parameters | {"networks": np.array(names)}


def _enough(data: ViscosityData, rows: Bools) -> bool:
    return len(np.unique(data.sample[rows])) >= _LEAST_IN_A_GROUP


def _reachable(route: str, names: list[str], categories: int) -> list[str]:
    """Leave out the broader networks that no slag can fall back to."""
    covered = categories > 1 and all(str(number) in names for number in range(categories))
    spare = {"high"} if covered else set()
    if (covered or "high" in names) and ("low" in names or route == "competitive"):
        spare.add("all")
    return [name for name in names if name not in spare]


def slag_groups(ashes: Ashes, centres: Floats) -> tuple[Names, Names]:
    """Return each slag's alkali group, and its category; "" if too few for categories."""
    pct = composition_inputs(ashes)[:, : len(PAPER_OXIDES)]
    high = pct[:, PAPER_OXIDES.index("Na2O")] > HIGH_ALKALI_NA2O_PCT + 1e-9
    categories = category(centres, pct).astype(str) if len(centres) > 1 else np.full(len(pct), "")
    return np.where(high, "high", "low"), categories


def _routed(parameters: Parameters, ashes: Ashes) -> tuple[Names, Bools]:
    """The network of each slag, and whether that is a fallback."""
    preferences = _preferences(str(parameters["route"]), ashes, parameters["centres"])
    chosen = preferences[-1]
    for names in reversed(preferences[:-1]):
        chosen = np.where(np.isin(names, parameters["networks"]), names, chosen)
    return chosen, chosen != preferences[0]


def fallback_warnings(parameters: Parameters, ashes: Ashes) -> Warnings | Notices:
    """Return (n,) warnings for the slags whose own category has no network."""
    return where(_routed(parameters, ashes)[1], _FALLBACK()) if "route" in parameters else NONE


def _predict(parameters: Parameters, query: ViscosityQuery) -> Estimate:
    composition, grid_c = composition_inputs(query.ashes), query.grid_c()
    chosen, _ = _routed(parameters, query.ashes)
    value = np.empty(grid_c.shape)
    for name in np.unique(chosen):
        network = Network.from_parameters(parameters, f"network.{name}.")
        rows = np.flatnonzero(chosen == name)
        for block in np.split(rows, range(_BLOCK, len(rows), _BLOCK)):
            x = _inputs(composition[block], grid_c[block])
            value[block] = network.predict(x).reshape(len(block), -1)
    return Estimate(value, np.full(value.shape, UNSCORED_SPREAD))


def _method(name: str, route: str, summary: str) -> Method[ViscosityData, ViscosityQuery]:
    return Method(name, summary, partial(_fit, route), _predict, partial(needs_slags, _LEAST_SLAGS))


DIRECT_METHODS = (
    _method(
        "category_networks",
        "combined",
        "The paper's route: the low-alkali network, else that of the slag's competitive category",
    ),
    _method("single_network", "single", "The paper's one network for all slags"),
    _method("alkali_networks", "alkali", "The paper's low-alkali and high-alkali networks"),
    _method(
        "competitive_networks",
        "competitive",
        "The paper's networks for up to six categories that a competitive layer finds",
    ),
)
