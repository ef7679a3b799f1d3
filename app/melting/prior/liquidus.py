"""The liquidus of an oxide melt: the prior's guide where no ash has been measured."""

from dataclasses import replace

import numpy as np

from app.arrays import Floats, Names
from app.ash.composition import Ashes, by_oxide
from app.learning.method import Progress
from app.learning.network import Layers, Network, train
from app.melting.features import weights_by_source

USUAL_LIQUIDUS_C = 1330.0

_LAYERS = Layers((20, 12), ("tansig", "tansig"))
_NETWORKS = 12
_HUBER_C = 40.0
# Where the networks' standard deviation is this, their mean and the usual value count alike.
_DISAGREEMENT_C = 250.0


def _inputs(ashes: Ashes) -> Floats:
    """Without SO3, which has left a melt by then. MnO acts like iron."""
    pct = by_oxide(ashes.with_total_iron().wt_pct)
    pct["Fe2O3"] = pct["Fe2O3"] + pct.pop("MnO")
    shares = np.column_stack([pct[oxide] for oxide in pct if oxide not in ("FeO", "SO3")])
    shares /= np.maximum(shares.sum(axis=1, keepdims=True), 1e-9)
    return np.column_stack([shares, np.sqrt(shares + 0.003)])


def fit_liquidus(
    melts: Ashes, liquidus_c: Floats, source: Names, seed: int, progress: Progress
) -> Network:
    """Several networks as one. A source with many melts counts for less than their number."""
    x, y, weight = _inputs(melts), liquidus_c, weights_by_source(source, 0.5)
    networks = []
    for number in range(_NETWORKS):
        rough = train(x, y, _LAYERS, seed + number, epochs=20, importance=weight)
        trust = weight * _HUBER_C / np.maximum(np.abs(rough.predict(x) - y), _HUBER_C)
        networks.append(train(x, y, _LAYERS, seed, epochs=25, importance=trust, start=rough))
        progress("liquidus networks", number + 1, _NETWORKS)
    return replace(networks[0], weights=np.stack([network.weights for network in networks]))


def predict_liquidus_c(networks: Network, ashes: Ashes) -> Floats:
    """Drawn towards the usual value where the networks disagree, as they do far from any melt."""
    each = networks.predict(_inputs(ashes))
    trust = 1 / (1 + each.var(axis=0) / _DISAGREEMENT_C**2)
    return USUAL_LIQUIDUS_C + trust * (each.mean(axis=0) - USUAL_LIQUIDUS_C)
