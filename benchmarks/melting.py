"""Errors and intervals of the melting model on public ashes: python -m benchmarks.melting [DATA].

The prior is rebuilt in every fold, from the training sources alone. Its liquidus networks are
the shipped ones, which have seen no ash.
"""

import sys
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.model_selection import GroupKFold

from app.arrays import Floats, Ints
from app.learning.contest import run_contest
from app.learning.method import Fitted, Parameters
from app.melting.adapted_prior import prior_methods
from app.melting.data import MeltingData
from app.melting.features import mass_ratios, oxides_pct
from app.melting.model import MODEL, MeltingMethod
from app.melting.paper.methods import PAPER_METHODS
from app.melting.physics import LABELS
from app.melting.prior.build import prior_on_liquidus
from app.melting.prior.surface import Surface, shipped_prior
from benchmarks.melting_data import read_fusion
from tests.support.needs import SHARED_DATA

DRAWS = {10: 10, 40: 30}
"""For each number of local samples, how many times they are drawn from each source."""
LEAST_LEFT = 5
OTHER_SPLIT_SEED = 2011

Learner = Callable[[MeltingData, MeltingData, Parameters], Floats]
"""From training data, test data and a prior to (3, n, 4) values, lows and highs."""


@dataclass(frozen=True)
class Split:
    train: Ints
    test: Ints
    prior: Parameters


def _served(
    method: MeltingMethod, train: MeltingData, test: MeltingData, scale: float | None = None
) -> Floats:
    fitted = Fitted(method.name, MODEL.fit(method, train, 0), scale)
    points = MODEL.predict(fitted, test.query())
    return np.array([[p.value, p.low, p.high] for p in points]).transpose(1, 2, 0)


def default(train: MeltingData, test: MeltingData, prior: Parameters) -> Floats:
    return _served(prior_methods(lambda: prior)[0], train, test)


def first_day(train: MeltingData, test: MeltingData, prior: Parameters) -> Floats:
    return default(train[:0], test, prior)


def _values_only(values: Floats) -> Floats:
    return np.array([values, values * np.nan, values * np.nan])


def paper(name: str) -> Learner:
    return lambda train, test, _: _values_only(_served(MODEL.method(name), train, test)[0])


def extra_trees(train: MeltingData, test: MeltingData, prior: Parameters) -> Floats:
    """On √wt% and ratios, with the point as an input and bounds as values."""

    def inputs(data: MeltingData) -> Floats:
        pct = oxides_pct(data.ashes)
        rows = np.repeat(np.column_stack([np.sqrt(pct), mass_ratios(pct)]), len(LABELS), axis=0)
        return np.column_stack([rows, np.arange(len(rows)) % len(LABELS)])

    read = ~np.isnan(train.points_c.ravel())
    forest = ExtraTreesRegressor(max_features=0.5, min_samples_leaf=2, random_state=0)
    if len(train) <= max(DRAWS):
        forest.set_params(max_features=1.0, min_samples_leaf=1)  # Better with few samples.
    forest.fit(inputs(train)[read], train.points_c.ravel()[read])
    return _values_only(forest.predict(inputs(test)).reshape(-1, len(LABELS)))


def scores(data: MeltingData, predicted: Floats) -> dict[str, float]:
    value, low, high = predicted
    exact, shortfall = data.exact(), data.points_c - value
    inside = np.where(np.isnan(low), np.nan, (low <= data.points_c) & (data.points_c <= high))
    with_bounds = np.abs(np.where(data.over_range, np.maximum(shortfall, 0), shortfall))
    return {
        "mae_c": np.abs(shortfall[exact]).mean(),
        "with_bounds_c": np.nanmean(with_bounds),
        "coverage_pct": 100 * inside[exact].mean(),
        "half_width_c": (high - low)[exact].mean() / 2,
    }


def split_by_source(data: MeltingData, folds: GroupKFold) -> list[Split]:
    liquidus = Surface(shipped_prior()).liquidus()
    return [
        Split(train, test, prior_on_liquidus(data[train], liquidus, 0))
        for train, test in folds.split(data.source, groups=data.source)
    ]


def held_out_sources(data: MeltingData, splits: list[Split]) -> pd.DataFrame:
    learners = {
        "default, training sources in the prior": first_day,
        "default, in the prior and as lab data too": default,
        "ExtraTrees": extra_trees,
        "network_8": paper("network_8"),
        "gm1n_8": paper("gm1n_8"),
    }
    table = {}
    for name, learner in learners.items():
        predicted = np.empty((3, *data.points_c.shape))
        for split in splits:
            predicted[:, split.test] = learner(data[split.train], data[split.test], split.prior)
        errors = np.where(data.exact(), np.abs(data.points_c - predicted[0]), np.nan)
        table[name] = scores(data, predicted) | dict(
            zip(LABELS, np.nanmean(errors, 0), strict=True)
        )
    return pd.DataFrame(table).T


def live(train: MeltingData, test: MeltingData, prior: Parameters) -> Floats:
    """The winner of a contest on the local samples."""
    model = replace(MODEL, methods=(*prior_methods(lambda: prior), *PAPER_METHODS))
    contest = run_contest(model, train, 0)
    assert contest is not None
    winner = next(entry for entry in contest.entries if entry.method == contest.winner)
    return _served(model.method(winner.method), train, test, winner.interval_scale)


def few_local_samples(data: MeltingData, splits: list[Split]) -> pd.DataFrame:
    learners = {"live": live, "prior alone": first_day, "local ExtraTrees": extra_trees}
    rng, rows = np.random.default_rng(0), []
    for split in splits:
        for source in np.unique(data.source[split.test]):
            own = np.flatnonzero(data.source == source)
            for count in (c for c, n in DRAWS.items() for _ in range(n)):
                if len(own) < count + LEAST_LEFT:
                    continue
                train, test = (data[np.sort(p)] for p in np.split(rng.permutation(own), [count]))
                if test.exact().any():
                    rows += [
                        {"samples": count, "method": name, "source": source}
                        | scores(test, learner(train, test, split.prior))
                        for name, learner in learners.items()
                    ]
    by_source = pd.DataFrame(rows).groupby(["samples", "method", "source"]).mean()
    groups = by_source.groupby(["samples", "method"])
    return groups.mean().assign(sources=groups.size())


def main(folder: Path) -> None:
    data = read_fusion(folder)
    splits = split_by_source(data, GroupKFold(5))
    other = split_by_source(data, GroupKFold(5, shuffle=True, random_state=OTHER_SPLIT_SEED))
    for title, table in (
        ("Five folds by source", held_out_sources(data, splits)),
        ("The sources dealt into five other folds", held_out_sources(data, other)),
        ("A few samples from one source", few_local_samples(data, splits)),
    ):
        print(f"{title}\n{table.round(1).to_string(na_rep='')}\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]) if len(sys.argv) > 1 else SHARED_DATA)
