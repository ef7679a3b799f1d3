"""Small networks that give a slag's Vogel-Fulcher-Tammann curve, and their training.

log η = A + B / (T − C) is written as level + slope · u / (1 − bend · u), where u is the inverse
temperature. The slope is positive and the bend bounded, so every curve is smooth and falling.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from app.arrays import Names
from app.ash.composition import Ashes
from app.ash.melt import COMPONENTS, cation_fractions, melt_pct, pct_of_cations
from app.learning.adam import Adam
from app.learning.network import Array, Layers
from app.viscosity import urbain
from app.viscosity.data import ViscosityData
from app.viscosity.inputs import assumed_atmosphere
from app.viscosity.physics import ANCHOR_C, inverse_temperature
from app.viscosity.runs import Runs

LAYERS = Layers((48,), ("squareplus",))
# log10 Pa·s for each tenth of the cations that is ferric, not ferrous. It is set, not fitted:
# the public melts have no atmosphere, and networks fitted on them can give it the wrong sign.
_FERRIC_EFFECT = 0.1
_FERRIC, _FERROUS = COMPONENTS.index("Fe2O3"), COMPONENTS.index("FeO")
_STEPS = 800
_RATE = 0.02
_HUBER = 0.03
# Penalties on a weight, and on a source's offsets in level and in the logarithm of slope.
_DECAY, _SOURCE_PENALTIES = 0.4, (30.0, 80.0)


@dataclass(frozen=True)
class VftCurves:
    """Arrays of one shape, with an element for each curve."""

    level: Array
    """log10 Pa·s at the anchor."""
    slope: Array
    bend: Array

    @classmethod
    def of(cls, outputs: Array, features: Array) -> Self:
        """Build from the networks' outputs. Zeros give a curve near Urbain's."""
        base = 0.8 * features[:, -1] + 0.16
        return cls(
            outputs[..., 0] + base + _FERRIC_EFFECT * features[:, 0],
            np.exp(np.clip(0.3 * outputs[..., 1] + 0.2 * base, -2, 2)),
            0.13 + 0.12 * np.tanh(0.5 * outputs[..., 2]),
        )

    def at(self, inverse: Array) -> Array:
        """Return log10 Pa·s, along a new last axis that the inverse temperatures fill."""
        return self.level[..., None] + self.slope[..., None] * inverse / (
            1 - self.bend[..., None] * inverse
        )


def melt_features(ashes: Ashes, atmosphere: Names) -> Array:
    """Return (n, 21), each scaled by how much it can matter. The last is Urbain's value.

    The first is ferric iron. The rest, which are the networks' inputs, take all iron as ferrous.
    """
    cations = cation_fractions(melt_pct(ashes, assumed_atmosphere(ashes, atmosphere)))
    ferric = cations[:, _FERRIC].copy()
    cations[:, _FERROUS] += ferric
    cations[:, _FERRIC] = 0
    x = dict(zip(COMPONENTS, cations.T, strict=True))
    aluminium, alkalis = x["Al2O3"], x["Na2O"] + x["K2O"] + x["Li2O"]
    charge = 2 * (x["CaO"] + x["MgO"] + x["FeO"] + x["MnO"]) + alkalis
    tetrahedra = x["SiO2"] + aluminium + x["P2O5"] + 1e-6
    columns = [
        10 * ferric,
        10 * np.delete(cations, _FERRIC, axis=1),
        3 * np.tanh((charge - aluminium) / (2 * tetrahedra)),  # Half of NBO/T.
        6 * aluminium / tetrahedra,
        6 * aluminium / (aluminium + charge + 1e-6),
        5 * np.sqrt(0.6 * np.abs(charge - aluminium) + 0.01),
        12 * np.minimum(alkalis, aluminium),  # Alkalis that balance the charge of aluminium.
        3 * alkalis / (charge + 0.03),
        urbain.log_viscosity(pct_of_cations(cations), ANCHOR_C),
    ]
    return np.column_stack(columns).astype(np.float32)


def member_curves(weights: Array, centre: Array, features: Array) -> VftCurves:
    """Return (members, n) curves. One member at a time is fastest, as it stays in the cache."""
    inputs = (features - centre)[:, 1:]
    return VftCurves.of(np.array([LAYERS.signals(w, inputs, 3)[-1] for w in weights]), features)


def train_members(
    data: ViscosityData, centre: Array, members: int, rng: np.random.Generator
) -> Array:
    """Fit (members, weights) on a Huber loss. Sources get offsets, which are then dropped."""
    data = data[np.argsort(Runs.of(data).of_point, kind="stable")]
    runs = Runs.of(data)
    run = runs.of_point
    features = melt_features(data.ashes[runs.first], data.atmosphere[runs.first])
    names, source = np.unique(data.source[runs.first], return_inverse=True)
    in_source = np.eye(len(names), dtype=np.float32)[source]
    inverse = inverse_temperature(data.temperature_c).astype(np.float32)
    target = np.log10(data.viscosity_pa_s).astype(np.float32)
    importance = runs.sizes[run] ** -0.25  # A run's points are far from independent.
    importance = (importance / importance.mean()).astype(np.float32)
    inputs = (features - centre)[:, 1:]
    size = LAYERS.size(inputs.shape[1], 3)
    penalty = np.r_[np.full(size, _DECAY), np.tile(_SOURCE_PENALTIES, len(names))].astype(
        np.float32
    )

    def gradient(state: Array) -> Array:
        weights, offsets = state[:, :size], state[:, size:].reshape(members, -1, 2)[:, source]
        signals = LAYERS.signals(weights, inputs, 3)
        curves = VftCurves.of(signals[-1], features)
        shape = inverse / (1 - curves.bend[:, run] * inverse)
        rise = (curves.slope * np.exp(offsets[..., 1]))[:, run] * shape
        error = (curves.level + offsets[..., 0])[:, run] + rise - target
        pull = importance * error / np.sqrt(error * error + _HUBER**2)
        by_point = np.stack([pull, pull * rise, pull * rise * shape], axis=-1)
        slope = np.add.reduceat(by_point, runs.first, axis=1)
        by_offset = (in_source.T @ slope[..., :2]).reshape(members, -1)
        slope[..., 1] *= 0.3  # The derivatives of `VftCurves.of`.
        slope[..., 2] *= 0.06 * (1 - ((curves.bend - 0.13) / 0.12) ** 2)
        return np.hstack([LAYERS.gradient(weights, signals, slope), by_offset]) + penalty * state

    state = np.zeros((members, len(penalty)), np.float32)
    state[:, :size] = [LAYERS.random_weights(inputs.shape[1], 3, rng) for _ in range(members)]
    state[:, size - 3 * (LAYERS.hidden[-1] + 1) : size] *= 0.1
    adam = Adam(state, memory=0.98, epsilon=1e-6)
    for step in range(1, _STEPS + 1):
        adam.step(gradient(state), _RATE * min(step / 20, 1) * (1.01 - step / _STEPS))
        # Decay drives unused weights so near to zero that arithmetic on them is slow.
        state[np.abs(state) < 1e-8] = 0
    return state[:, :size]
