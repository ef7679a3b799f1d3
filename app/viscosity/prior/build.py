"""The prior: an ensemble fitted on public melts, whose coefficients ship in the package.

The sources are dealt into groups, and each group's members are trained without that group. A
hash of each composition says which group it is in, so that the prior can be scored fairly even
on the melts that it was built from.
"""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Self

import numpy as np

from app.arrays import Floats, Ints
from app.errors import RefusedError
from app.learning.intervals import calibrate
from app.learning.method import PRIOR_PREFIX, Parameters, Progress, no_progress
from app.learning.network import Array
from app.viscosity import coverage, fingerprints
from app.viscosity.curves import glassy
from app.viscosity.data import ViscosityData, ViscosityQuery
from app.viscosity.physics import coldness
from app.viscosity.prior.ensemble import Curves, melt_features, member_curves, train_members

PRIOR_FILE = Path(__file__).with_name("prior.npz")
GROUPS = 8
_MEMBERS_OF_A_GROUP = 2
_LEAST_SLAGS = 100
# The standard error in log10 Pa·s amid the melts, and its growth with Mahalanobis distance.
_SPREAD, _SPREAD_BY_DISTANCE = 0.13, 0.03


@dataclass(frozen=True)
class PriorView:
    """What the prior says of n slags."""

    features: Array
    curves: Curves
    """(groups, n)."""
    group: Ints
    """(n,): the group whose members never saw the slag; -1 if no member saw it."""
    spread: Floats
    """(n,), at the anchor."""

    @classmethod
    def of(cls, parameters: Parameters, query: ViscosityQuery) -> Self:
        weights, centre, whitening, hashes, groups = (
            parameters[PRIOR_PREFIX + name]
            for name in ("weights", "centre", "whitening", "hashes", "groups")
        )
        features = melt_features(query.ashes, query.atmosphere)
        members = member_curves(weights.reshape(-1, weights.shape[-1]), centre, features)
        by_group = (
            part.reshape(*weights.shape[:2], -1).mean(axis=1, dtype=float)
            for part in (members.level, members.slope, members.bend)
        )
        asked = fingerprints.of_compositions(query.ashes)
        place = np.searchsorted(hashes, asked) % len(hashes)
        distance = np.linalg.norm((features - centre) @ whitening, axis=1)
        return cls(
            features,
            Curves(*by_group),
            np.where(hashes[place] == asked, groups[place], -1).astype(np.intp),
            np.hypot(_SPREAD, _SPREAD_BY_DISTANCE * distance),
        )

    def votes(self, held_out: bool) -> Floats:
        """(groups, n) weights that total 1 for each slag."""
        groups = np.arange(len(self.curves.level))[:, None]
        return np.where(held_out & (self.group >= 0), groups == self.group, 1 / len(groups))


def voted(curves: Curves, votes: Floats) -> Curves:
    return Curves(
        *((part * votes).sum(axis=0) for part in (curves.level, curves.slope, curves.bend))
    )


def spread_growth(cold: Floats) -> Floats:
    """Errors grow as a slag cools, and again above the temperatures where most are measured."""
    return np.sqrt(0.9 + 0.15 * (cold + 0.7) ** 2)


@cache
def shipped_prior() -> Parameters:
    with np.load(PRIOR_FILE, allow_pickle=False) as arrays:
        return dict(arrays)


def build_prior(data: ViscosityData, seed: int, progress: Progress = no_progress) -> Parameters:
    """Arrays named with `PRIOR_PREFIX`, for `numpy.savez_compressed` to write to `PRIOR_FILE`."""
    data = glassy(data)
    hashes, first, composition = np.unique(
        fingerprints.of_compositions(data.ashes), return_index=True, return_inverse=True
    )
    if len(hashes) < _LEAST_SLAGS:
        raise RefusedError(
            f"A viscosity prior needs at least {_LEAST_SLAGS} different slags, and there are "
            f"{len(hashes)}. Import more, or keep the shipped prior."
        )
    groups = _deal(data[first])
    features = melt_features(data.ashes[first], data.atmosphere[first])
    centre = features.mean(axis=0)
    covariance = np.cov(features.T) + 0.02 * np.eye(len(centre))
    rng, weights = np.random.default_rng(seed), []
    for group in range(GROUPS):
        others = data[groups[composition] != group]
        weights.append(train_members(others, centre, _MEMBERS_OF_A_GROUP, rng))
        progress("viscosity prior", group + 1, GROUPS)
    arrays = coverage.summarise(data) | {
        "weights": np.array(weights),
        "centre": centre,
        "whitening": np.linalg.inv(np.linalg.cholesky(covariance)).T,
        "hashes": hashes,
        "groups": groups.astype(np.int8),
    }
    prior = {PRIOR_PREFIX + name: array for name, array in arrays.items()}
    return prior | {PRIOR_PREFIX + "interval_scale": np.array(_interval_scale(prior, data))}


def _deal(slags: ViscosityData) -> Ints:
    """Whole sources, the largest first, to the smallest group; single slags if sources are few."""
    _, source, sizes = np.unique(slags.source, return_inverse=True, return_counts=True)
    if len(sizes) < GROUPS or sizes.max() > len(slags) / 3:
        return np.arange(len(slags)) % GROUPS
    group, filled = np.zeros(len(sizes), dtype=np.intp), np.zeros(GROUPS)
    for which in np.argsort(-sizes, kind="stable"):
        group[which] = filled.argmin()
        filled[group[which]] += sizes[which]
    return group[source]


def _interval_scale(prior: Parameters, data: ViscosityData) -> float:
    view, cold = PriorView.of(prior, data.query()), coldness(data.temperature_c)
    value = voted(view.curves, view.votes(held_out=True)).at(cold[:, None])[:, 0]
    error = np.abs(value - np.log10(data.viscosity_pa_s))
    return calibrate(error / (view.spread * spread_growth(cold)))
