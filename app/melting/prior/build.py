"""Build the melting prior from public data.

Its teachers learn the ashes. A network then learns their answers for simulated ashes, so that the
prior holds coefficients and no measurement.
"""

from dataclasses import astuple

import numpy as np

from app.arrays import Floats, Names
from app.ash.composition import FLUXES, Ashes
from app.ash.melt import COMPONENTS, pct_of_cations
from app.errors import RefusedError
from app.learning.adam import Adam
from app.learning.cross_fitting import Groups
from app.learning.method import PRIOR_PREFIX, Parameters, Progress, no_progress
from app.learning.network import Layers, Network, Scaling
from app.melting.data import MeltingData
from app.melting.features import CONSTITUENTS, constituents_pct, places_of
from app.melting.prior import surface
from app.melting.prior.spread import fit_spread, spread_c
from app.melting.prior.teachers import Described, Lesson, teach, weights_by_lab
from app.phases.solids import FORMULA_CATIONS

_FEWEST, _MOST_TESTS = 50, 2000
_SIMULATED = 30_000
_SHARE_OF_COMPOUNDS, _FLUX_REPEATS = 0.35, 5
_LAYERS = Layers((96, 96), ("squareplus", "squareplus"))
_STEPS, _BATCH, _RATE = 16_000, 256, 0.006
# An error of one in the network's outputs is this many °C, and the loss turns linear at this.
_UNIT_C, _HUBER = 100.0, 0.1
_MOST_NOVELTY = 2.0
_TESTS_PER_PLACE = 25
_RUN_OF_TESTS = 15


def build_prior(data: MeltingData, seed: int, progress: Progress = no_progress) -> Parameters:
    """Return the arrays of prior.npz. Every name starts with `PRIOR_PREFIX`."""
    data = data.usable()
    groups = Groups.deal(data.ashes, _dealt_together(data.source), surface.MEMBERS)
    if not _FEWEST <= len(groups.hashes) <= len(data) <= _MOST_TESTS:
        raise RefusedError(
            f"The melting prior takes {_FEWEST} to {_MOST_TESTS} melting tests of different ashes,"
            f" and was given {len(data)} usable ones. Give it tables of that size."
        )
    group, described = groups.of(data.ashes), Described.of(data.ashes)
    rng = np.random.default_rng(seed)
    simulated = _simulate(described.pct, weights_by_lab(data.source, 0.5), rng)
    asked = Described.of(Ashes.stack([data.ashes, simulated]))
    lessons = []
    for member in range(surface.MEMBERS):
        progress("melting prior", member, surface.MEMBERS + 1)
        lessons.append(
            astuple(teach(data[group != member], described[group != member], asked, seed))
        )

    # Each part is (ashes, members, ...), with the measured ashes first.
    parts = [np.stack(part, axis=1) for part in zip(*lessons, strict=True)]
    left_out = Lesson(*(part[np.arange(len(data)), group] for part in parts))
    taught = Lesson(*(part.mean(axis=1) for part in parts))
    spread = spread_c(fit_spread(data, described, left_out), asked, taught)
    targets = surface.outputs(parts[0], spread, np.minimum(taught.novelty, _MOST_NOVELTY))
    network = _distil(surface.inputs(simulated), targets[len(data) :], rng)
    progress("melting prior", surface.MEMBERS + 1, surface.MEMBERS + 1)
    typical = {PRIOR_PREFIX + "places": _cluster_means(places_of(described.pct), seed)}
    return network.to_parameters(surface.NETWORK) | groups.to_parameters() | typical


def _dealt_together(source: Names) -> Names:
    """Return the sources, with any that would fill a group by itself cut into runs of tests.

    Such a one is a compilation, and may be all that there is of its kind of ash.
    """
    _, which, counts = np.unique(source, return_inverse=True, return_counts=True)
    run = np.arange(len(source)) // _RUN_OF_TESTS
    return np.where(counts[which] > len(source) / surface.MEMBERS, source + run.astype(str), source)


def _simulate(pct: Floats, weight: Floats, rng: np.random.Generator) -> Ashes:
    """Return disturbed copies of the ashes: alone, mixed, or dosed with anything up to 100%."""
    first, second = rng.choice(len(pct), (2, _SIMULATED), p=weight / weight.sum())
    share = np.maximum(rng.uniform(-0.7, 0.5, (_SIMULATED, 1)), 0)
    mixed = (1 - share) * pct[first] + share * pct[second]
    mixed *= np.exp(rng.uniform(0.03, 0.45, (_SIMULATED, 1)) * rng.standard_normal(mixed.shape))
    # Analyses often lack a minor oxide, or give it as zero.
    mixed *= rng.random(mixed.shape) > np.where(mixed < 4, 0.08, 0)
    is_common = np.isin(CONSTITUENTS, ("SiO2", "Al2O3", "CaO"))
    additive = 100 * rng.dirichlet(np.where(is_common, 0.35, 0.06), _SIMULATED)
    # A melting point peaks at a compound, which random mixtures of oxides never meet.
    compounds = _compounds_pct()
    is_compound = rng.random((_SIMULATED, 1)) < _SHARE_OF_COMPOUNDS
    additive = np.where(is_compound, rng.choice(compounds, _SIMULATED), additive)
    dose = np.clip(rng.uniform(-1.5, 1.1 + 0.4 * is_compound), 0, 1) ** 1.5
    dosed = (1 - dose) * mixed + dose * additive
    return Ashes.from_columns(dict(zip(CONSTITUENTS, dosed.T, strict=True)))


def _compounds_pct() -> Floats:
    """Return the `CONSTITUENTS` of the phase model's solids. Those with a flux stand several times.

    They are what plants buy as fluxes, and lie furthest from the measured ashes.
    """
    named = dict(zip(COMPONENTS, pct_of_cations(FORMULA_CATIONS).T, strict=True))
    pct = constituents_pct(Ashes.from_columns(named | {"SO3": 0}))
    is_flux = pct[:, np.isin(CONSTITUENTS, FLUXES)].any(axis=1)
    return np.repeat(pct, np.where(is_flux, _FLUX_REPEATS, 1), axis=0)


def _distil(x: Floats, targets: Floats, rng: np.random.Generator) -> Network:
    """Fit the network by Adam, on a Huber loss."""
    inputs = Scaling.of(x)
    outputs = Scaling(targets.mean(axis=0), np.where(targets.mean(axis=0) > _UNIT_C, _UNIT_C, 0.5))
    x, y = inputs.apply(x).astype(np.float32), outputs.apply(targets).astype(np.float32)
    weights = _LAYERS.random_weights(x.shape[1], y.shape[1], rng).astype(np.float32)
    optimiser = Adam(weights)
    for step in range(_STEPS):
        rows = rng.integers(len(x), size=_BATCH)
        signals = _LAYERS.signals(weights, x[rows], y.shape[1])
        error = signals[-1] - y[rows]
        gradient = _LAYERS.gradient(weights, signals, error / np.sqrt(error**2 + _HUBER**2))
        optimiser.step(gradient, _RATE * min((step + 1) / 100, 1 - step / _STEPS))
    return Network(_LAYERS, weights, inputs, outputs)


def _cluster_means(points: Floats, seed: int) -> Floats:
    """Return where the ashes lie, as means of at least three."""
    from sklearn.cluster import KMeans  # Slow to import.

    points = np.unique(points, axis=0)
    clusters = KMeans(len(points) // _TESTS_PER_PLACE, random_state=seed).fit(points)
    return clusters.cluster_centers_[np.bincount(clusters.labels_) > 2].astype(np.float32)
