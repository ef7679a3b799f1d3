"""The liquidus of an oxide melt: the prior's guide where no ash has been measured."""

from dataclasses import replace

import numpy as np

from app.arrays import Floats, Names
from app.ash.composition import Ashes, by_oxide
from app.learning.network import Layers, Network, train

_LAYERS = Layers((20, 12), ("tansig", "tansig"))
_NETWORKS = 4
_HUBER_C = 40.0


def _inputs(ashes: Ashes) -> Floats:
    """Without SO3, which has left a melt by then. MnO acts like iron."""
    pct = by_oxide(ashes.with_total_iron().wt_pct)
    pct["Fe2O3"] = pct["Fe2O3"] + pct.pop("MnO")
    shares = np.column_stack([pct[oxide] for oxide in pct if oxide not in ("FeO", "SO3")])
    shares /= np.maximum(shares.sum(axis=1, keepdims=True), 1e-9)
    return np.column_stack([shares, np.sqrt(shares + 0.003)])


def fit_liquidus(melts: Ashes, liquidus_c: Floats, source: Names, seed: int) -> Network:
    """Several networks as one. A source with many melts counts for less than their number."""
    inputs = _inputs(melts)
    _, which, counts = np.unique(source, return_inverse=True, return_counts=True)
    importance = counts[which] ** -0.5
    importance /= importance.mean()
    networks = []
    for number in range(_NETWORKS):
        rough = train(inputs, liquidus_c, _LAYERS, seed + number, epochs=20, importance=importance)
        trust = _HUBER_C / np.maximum(np.abs(rough.predict(inputs) - liquidus_c), _HUBER_C)
        networks.append(
            train(inputs, liquidus_c, _LAYERS, seed, epochs=25, importance=importance * trust, start=rough)
        )
    return replace(networks[0], weights=np.stack([network.weights for network in networks]))


def predict_liquidus_c(networks: Network, ashes: Ashes) -> Floats:
    return networks.predict(_inputs(ashes)).mean(axis=0)
