"""The prior: an ensemble fitted on public melts, whose coefficients ship in the package."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Self

import numpy as np

from app.arrays import Floats, Ints
from app.errors import RefusedError
from app.learning import cross_fitting
from app.learning.cross_fitting import Groups
from app.learning.intervals import calibrate
from app.learning.method import PRIOR_PREFIX, Parameters, Progress, no_progress
from app.learning.network import Array
from app.viscosity import coverage
from app.viscosity.curves import liquid_readings
from app.viscosity.data import ViscosityData, ViscosityQuery
from app.viscosity.physics import inverse_temperature
from app.viscosity.prior.ensemble import VftCurves, melt_features, member_curves, train_members
from app.viscosity.runs import Runs

PRIOR_FILE = Path(__file__).with_name("prior.npz")
GROUPS = 8
_MEMBERS_OF_A_GROUP = 2
_LEAST_SLAGS = 100
# The standard error in log10 Pa·s amid the melts, and its growth with Mahalanobis distance.
_SPREAD, _SPREAD_BY_DISTANCE = 0.13, 0.03
# Intervals that held 90% of the errors of the sources left out held 86% on sources found later.
_WIDENING = 1.1


@dataclass(frozen=True)
class PriorEstimate:
    """What the prior says of n slags."""

    features: Array
    curves: VftCurves
    """(groups, n)."""
    group: Ints
    """(n,): the group whose members never saw the slag; -1 if no member saw it."""
    spread: Floats
    """(n,), at the anchor."""

    @classmethod
    def of(cls, parameters: Parameters, query: ViscosityQuery) -> Self:
        """Evaluate the prior's networks."""
        weights, centre, whitening = (
            parameters[PRIOR_PREFIX + name] for name in ("weights", "centre", "whitening")
        )
        features = melt_features(query.ashes, query.atmosphere)
        members = member_curves(weights.reshape(-1, weights.shape[-1]), centre, features)
        by_group = (
            part.reshape(*weights.shape[:2], -1).mean(axis=1, dtype=float)
            for part in (members.level, members.slope, members.bend)
        )
        distance = np.linalg.norm((features - centre) @ whitening, axis=1)
        return cls(
            features,
            VftCurves(*by_group),
            Groups.from_parameters(parameters).of(query.ashes),
            np.hypot(_SPREAD, _SPREAD_BY_DISTANCE * distance),
        )

    def votes(self, held_out: bool) -> Floats:
        """Return (groups, n) weights that total 1 for each slag."""
        return cross_fitting.votes(self.group, len(self.curves.level), held_out)


def voted(curves: VftCurves, votes: Floats) -> VftCurves:
    """Return the weighted mean of the groups' curves."""
    return VftCurves(
        *((part * votes).sum(axis=0) for part in (curves.level, curves.slope, curves.bend))
    )


def spread_growth(inverse: Floats) -> Floats:
    """Return how errors grow as a slag cools, and again above where most are measured."""
    return np.sqrt(0.9 + 0.15 * (inverse + 0.7) ** 2)


@cache
def shipped_prior() -> Parameters:
    """Read the prior that ships in the package."""
    with np.load(PRIOR_FILE, allow_pickle=False) as arrays:
        return dict(arrays)


def build_prior(data: ViscosityData, seed: int, progress: Progress = no_progress) -> Parameters:
    """Fit the arrays of `PRIOR_FILE`. Every name starts with `PRIOR_PREFIX`."""
    data = liquid_readings(data)
    slags = data[Runs.of(data).first]
    groups = Groups.deal(slags.ashes, slags.source, GROUPS)
    if len(groups.hashes) < _LEAST_SLAGS:
        raise RefusedError(
            f"A viscosity prior needs at least {_LEAST_SLAGS} different slags, and there are "
            f"{len(groups.hashes)}. Import more, or keep the shipped prior."
        )
    features = melt_features(slags.ashes, slags.atmosphere)
    centre = features.mean(axis=0)
    covariance = np.cov(features.T) + 0.02 * np.eye(len(centre))
    rng, weights, of_point = np.random.default_rng(seed), [], groups.of(data.ashes)
    for group in range(GROUPS):
        weights.append(train_members(data[of_point != group], centre, _MEMBERS_OF_A_GROUP, rng))
        progress("viscosity prior", group + 1, GROUPS)
    arrays = coverage.summarise(data) | {
        "weights": np.array(weights),
        "centre": centre,
        "whitening": np.linalg.inv(np.linalg.cholesky(covariance)).T,
    }
    prior = {PRIOR_PREFIX + name: array for name, array in arrays.items()} | groups.to_parameters()
    return prior | {PRIOR_PREFIX + "interval_scale": np.array(_interval_scale(prior, data))}


def _interval_scale(prior: Parameters, data: ViscosityData) -> float:
    view, inverse = PriorEstimate.of(prior, data.query()), inverse_temperature(data.temperature_c)
    value = voted(view.curves, view.votes(held_out=True)).at(inverse[:, None])[:, 0]
    error = np.abs(value - np.log10(data.viscosity_pa_s))
    return _WIDENING * calibrate(error / (view.spread * spread_growth(inverse)))
