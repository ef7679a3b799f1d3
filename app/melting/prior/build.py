"""Build the melting prior from public data.

Its teachers learn the ashes. Their answers for simulated ashes are then copied onto smooth
surfaces, so that the prior holds coefficients and no measurement.
"""

import numpy as np

from app.arrays import Floats, Names
from app.ash.composition import Ashes
from app.errors import RefusedError
from app.learning.folds import grouped_folds
from app.learning.intervals import Z90, calibrate
from app.learning.kernels import kernel, spread_out
from app.learning.method import PRIOR_PREFIX, Parameters, Progress, no_progress
from app.learning.network import Array, Network, Scaling
from app.melting.coverage import places
from app.melting.data import MeltingData
from app.melting.physics import held_out_errors
from app.melting.prior import surface
from app.melting.prior.liquidus import fit_liquidus
from app.melting.prior.teachers import teach

_FEWEST, _MOST_TESTS, _MOST_MELTS = 50, 2000, 100_000
_SIMULATED = 8000
_CENTRES = 900
_SMOOTHING = 0.01
_TESTS_PER_PLACE = 4
# From IT to FT: labs agree least on when a cone first deforms.
_RELATIVE_SPREAD = np.array([1.25, 1.1, 0.85, 0.8])


def build_prior(
    data: MeltingData,
    melts: Ashes,
    liquidus_c: Floats,
    melt_source: Names,
    seed: int,
    progress: Progress = no_progress,
) -> Parameters:
    """The arrays of prior.npz. Every name starts with `PRIOR_PREFIX`."""
    _check_size("melting tests", len(data.usable()), _MOST_TESTS)
    _check_size("liquidus temperatures", len(melts), _MOST_MELTS)
    liquidus = fit_liquidus(melts, liquidus_c, melt_source, seed, progress)
    return prior_on_liquidus(data, liquidus, seed, progress)


def _check_size(what: str, count: int, most: int) -> None:
    if not _FEWEST <= count <= most:
        raise RefusedError(
            f"The melting prior takes {_FEWEST} to {most} {what}, and was given {count} "
            "usable ones. Give it a table of that size."
        )


def prior_on_liquidus(
    data: MeltingData, liquidus: Network, seed: int, progress: Progress = no_progress
) -> Parameters:
    """The part of `build_prior` that depends on the ashes."""
    data = data.usable()
    folds = [test for _, test in grouped_folds(data.source, data.material, data.sample)]
    if not folds:
        raise RefusedError("The melting prior needs five or more different samples. Add some.")
    described = surface.describe(data.ashes, liquidus)
    standard = Scaling.of(described)
    scaling = np.array([standard.centre, standard.scale])
    simulated = surface.describe(_simulate(data.ashes, np.random.default_rng(seed)), liquidus)

    prints = surface.fingerprints(data.ashes)
    members = [np.full(len(data), True), *(~np.isin(prints, prints[test]) for test in folds)]
    lessons = []
    for number, rows in enumerate(members):
        lessons.append(teach(data[rows], described[rows], simulated, scaling, seed))
        progress("melting prior", number + 1, len(members))
    lessons.append(np.zeros_like(lessons[0]))

    centres, weights = _copy_onto_surfaces(surface.features(simulated, scaling), lessons)
    arrays = liquidus.to_parameters("liquidus.") | {
        "scaling": scaling,
        "centres": centres,
        "weights": weights,
        "spread_scale": np.tile(_RELATIVE_SPREAD, (len(lessons), 1)),
        "fingerprints": np.hstack(
            [[np.sort(prints[test]), np.full(len(test), m)] for m, test in enumerate(folds, 1)]
        ),
        "places": _cluster_means(places(data.ashes), seed),
    }
    prior = {PRIOR_PREFIX + name: array for name, array in arrays.items()}
    arrays["spread_scale"][:-1] *= _spread_scale(prior, [data[test] for test in folds])
    return prior


def _simulate(ashes: Ashes, rng: np.random.Generator) -> Ashes:
    """Disturbed copies of the ashes: half of them alone, half mixed with another."""
    pct = ashes.normalised()
    first, second = rng.integers(len(pct), size=(2, _SIMULATED))
    share = np.maximum(rng.uniform(-0.5, 0.5, (_SIMULATED, 1)), 0)
    mixed = (1 - share) * pct[first] + share * pct[second]
    disturbance = rng.uniform(0.08, 0.4, (_SIMULATED, 1)) * rng.standard_normal(mixed.shape)
    return Ashes.from_reported(mixed * np.exp(disturbance))


def _copy_onto_surfaces(place: Floats, lessons: list[Floats]) -> tuple[Array, Array]:
    """Kernel ridge regression on shared centres: those, and (members, centres, 5) weights."""
    # Half of the centres lie where ashes are common, and half reach the outlying ones.
    rows = np.union1d(np.arange(_CENTRES // 2), spread_out(place, _CENTRES // 2, 0.0))
    centres = place[rows].astype(np.float32)
    exact = centres.astype(float)
    basis = kernel(place, exact, surface.LENGTH)
    system = basis.T @ basis + _SMOOTHING * kernel(exact, exact, surface.LENGTH)
    return centres, np.linalg.solve(system, basis.T @ np.array(lessons)).astype(np.float32)


def _cluster_means(points: Floats, seed: int) -> Floats:
    """Where the ashes lie. One that is alone of its kind does not make its kind familiar."""
    from sklearn.cluster import KMeans

    count = max(1, len(np.unique(points, axis=0)) // _TESTS_PER_PLACE)
    clusters = KMeans(count, random_state=seed).fit(points)
    distinct = np.unique(np.column_stack([clusters.labels_, points]), axis=0)[:, 0].astype(int)
    return clusters.cluster_centers_[np.bincount(distinct, minlength=count) > 1].astype(np.float32)


def _spread_scale(prior: Parameters, held_out: list[MeltingData]) -> float:
    """The factor that makes the spread hold 90% of the errors on sources left out."""
    errors = []
    for member, test in enumerate(held_out, 1):
        estimate = surface.Surface(prior).predict(member, test.ashes, test.atmosphere)
        errors.append(held_out_errors(estimate, test.points_c, test.over_range).in_spreads)
    return calibrate(np.concatenate(errors)) / Z90
