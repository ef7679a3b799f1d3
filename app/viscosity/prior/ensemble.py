"""Small networks that give a slag's Vogel-Fulcher-Tammann curve, and their training.

log η = A + B / (T − C) is written as level + slope · u / (1 − bend · u), where u is `coldness`.
The slope is positive and the bend bounded, so every curve is smooth and falling.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from app.arrays import Names
from app.ash.composition import FE2O3, FEO, Ashes, by_oxide
from app.learning.network import Array, Layers
from app.viscosity import urbain
from app.viscosity.data import ViscosityData
from app.viscosity.melt import melt_fractions
from app.viscosity.physics import ANCHOR_C, coldness
from app.viscosity.runs import Runs

LAYERS = Layers((32, 32), ("squareplus", "squareplus"))
# log10 Pa·s for each tenth of the cations that is ferric, not ferrous. It is set, not fitted:
# the public melts have no atmosphere, and networks fitted on them can give it the wrong sign.
_FERRIC_EFFECT = 0.1
_STEPS = 500
_RATE = 0.02
_HUBER = 0.05
# Penalties on a weight, and on a source's offsets in level and in the logarithm of slope.
_DECAY, _SOURCE_PENALTIES = 0.8, (15.0, 45.0)


@dataclass(frozen=True)
class Curves:
    """Arrays of one shape, with an element for each curve."""

    level: Array
    """log10 Pa·s at the anchor."""
    slope: Array
    bend: Array

    @classmethod
    def of(cls, outputs: Array, features: Array) -> Self:
        """Outputs of zero give a curve halfway between Urbain's and a usual slag's."""
        base = 0.5 * features[:, -1] + 0.4
        return cls(
            outputs[..., 0] + base + _FERRIC_EFFECT * features[:, 0],
            np.exp(np.clip(0.3 * outputs[..., 1] + 0.2 * base, -2, 2)),
            0.13 + 0.12 * np.tanh(0.5 * outputs[..., 2]),
        )

    def at(self, cold: Array) -> Array:
        """log10 Pa·s, along a new last axis that `cold` fills."""
        return self.level[..., None] + self.slope[..., None] * cold / (
            1 - self.bend[..., None] * cold
        )


def melt_features(ashes: Ashes, atmosphere: Names) -> Array:
    """(n, 18), each scaled by how much it can matter. The last is Urbain's value at the anchor.

    The first is ferric iron. The rest, which are the networks' inputs, take all iron as ferrous.
    """
    # Fe2O3 without FeO is how total iron is reported, and most slags are measured reduced.
    total_iron = (atmosphere == "unknown") & (ashes.wt_pct[:, FEO] == 0)
    fractions = melt_fractions(ashes, np.where(total_iron, "reducing", atmosphere))
    ferric = 2 * fractions[:, FE2O3]
    fractions[:, FEO] += ferric
    fractions[:, FE2O3] = 0
    fractions /= 1 + ferric[:, None] / 2
    x = by_oxide(fractions)
    alumina, alkalis = x["Al2O3"], x["Na2O"] + x["K2O"]
    modifiers = x["CaO"] + x["MgO"] + x["FeO"] + x["MnO"] + alkalis
    tetrahedra = x["SiO2"] + 2 * alumina + 2 * x["P2O5"] + 1e-6
    cations = [ferric / (1 + ferric / 2), x["SiO2"], 2 * alumina, x["FeO"], x["CaO"], x["MgO"]]
    cations += [x["TiO2"], 2 * x["Na2O"], 2 * x["K2O"], 2 * x["P2O5"], x["MnO"]]
    all_cations = 1 + alumina + alkalis + x["P2O5"]
    columns = [
        *(10 * cation / all_cations for cation in cations),
        3 * np.tanh((modifiers - alumina) / tetrahedra),  # Half of NBO/T.
        12 * alumina / tetrahedra,
        6 * alumina / (alumina + modifiers + 1e-6),
        5 * np.sqrt(np.abs(modifiers - alumina) + 0.01),
        20 * np.minimum(alkalis, alumina),  # Alkalis that balance the charge of aluminium.
        3 * alkalis / (modifiers + 0.02),
        urbain.log_viscosity(fractions, np.array([ANCHOR_C]))[:, 0],
    ]
    return np.column_stack(columns).astype(np.float32)


def member_curves(weights: Array, centre: Array, features: Array) -> Curves:
    """(members, n). One member at a time is fastest, as its layers stay in the cache."""
    inputs = (features - centre)[:, 1:]
    return Curves.of(np.array([LAYERS.signals(w, inputs, 3)[-1] for w in weights]), features)


def train_members(
    data: ViscosityData, centre: Array, members: int, rng: np.random.Generator
) -> Array:
    """(members, weights), by Adam on a Huber loss. Sources get offsets, which are then dropped."""
    data = data[np.argsort(Runs.of(data).of_point, kind="stable")]
    runs = Runs.of(data)
    run = runs.of_point
    features = melt_features(data.ashes[runs.first], data.atmosphere[runs.first])
    names, source = np.unique(data.source[runs.first], return_inverse=True)
    in_source = np.eye(len(names), dtype=np.float32)[source]
    cold = coldness(data.temperature_c).astype(np.float32)
    target = np.log10(data.viscosity_pa_s).astype(np.float32)
    importance = runs.sizes[run] ** -0.5  # A run's points are far from independent.
    importance = (importance / importance.mean()).astype(np.float32)
    inputs = (features - centre)[:, 1:]
    size = LAYERS.size(inputs.shape[1], 3)
    penalty = np.r_[np.full(size, _DECAY), np.tile(_SOURCE_PENALTIES, len(names))].astype(
        np.float32
    )

    def gradient(state: Array) -> Array:
        weights, offsets = state[:, :size], in_source @ state[:, size:].reshape(members, -1, 2)
        signals = LAYERS.signals(weights, inputs, 3)
        curves = Curves.of(signals[-1], features)
        shape = cold / (1 - curves.bend[:, run] * cold)
        rise = (curves.slope * np.exp(offsets[..., 1]))[:, run] * shape
        error = (curves.level + offsets[..., 0])[:, run] + rise - target
        pull = importance * error / np.sqrt(error * error + _HUBER**2)
        by_point = np.stack([pull, pull * rise, pull * rise * shape], axis=-1)
        slope = np.add.reduceat(by_point, runs.first, axis=1)
        by_offset = (in_source.T @ slope[..., :2]).reshape(members, -1)
        slope[..., 1] *= 0.3  # The derivatives of `Curves.of`.
        slope[..., 2] *= 0.06 * (1 - ((curves.bend - 0.13) / 0.12) ** 2)
        return np.hstack([LAYERS.gradient(weights, signals, slope), by_offset]) + penalty * state

    state = np.zeros((members, len(penalty)), np.float32)
    state[:, :size] = [LAYERS.random_weights(inputs.shape[1], 3, rng) for _ in range(members)]
    state[:, size - 3 * (LAYERS.hidden[-1] + 1) : size] *= 0.1
    mean, square = np.zeros_like(state), np.zeros_like(state)
    for step in range(1, _STEPS + 1):
        slope = gradient(state)
        mean += 0.1 * (slope - mean)
        square += 0.02 * (slope * slope - square)
        rate = _RATE * min(step / 20, 1) * (1.01 - step / _STEPS)
        state -= rate * (1 - 0.98**step) ** 0.5 / (1 - 0.9**step) * mean / (np.sqrt(square) + 1e-6)
    # Decay drives unused weights so near to zero that arithmetic on them is slow.
    return np.where(np.abs(state) > 1e-6, state, 0)[:, :size]
