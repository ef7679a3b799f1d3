"""Errors and intervals of the melting model on public ashes: python -m benchmarks.melting [DATA].

The prior is rebuilt in every fold, from the training sources alone. Its phase model is the shipped
one, which has seen no melting test.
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
from app.melting.prior.build import build_prior
from app.notice_arrays import flagged
from app.notices import Severity
from tests.support.melting_data import PUBLIC_FILES, melting_tests, public_table
from tests.support.needs import SHARED_DATA

DRAWS = {10: 4, 40: 4}
"""For each number of local samples, how many times they are drawn from each source."""
LEAST_LEFT = 5
FLUX_RUN = 15
"""The flux file names no sources, so this many consecutive rows are held out together."""

Learner = Callable[[MeltingData, MeltingData, Parameters], Floats]
"""From training data, test data and a prior to (4, n, 4) values, lows, highs and warned marks."""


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
    rows = [[p.value, p.low, p.high, flagged(p.warning, Severity.CAUTION)] for p in points]
    return np.array(rows).transpose(1, 2, 0)


def default(train: MeltingData, test: MeltingData, prior: Parameters) -> Floats:
    return _served(prior_methods(lambda: prior)[0], train, test)


def first_day(train: MeltingData, test: MeltingData, prior: Parameters) -> Floats:
    return default(train[:0], test, prior)


def _values_only(values: Floats) -> Floats:
    return np.array([values, *[values * np.nan] * 3])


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
    value, low, high, _ = predicted
    exact, shortfall = data.exact(), data.points_c - value
    inside = np.where(np.isnan(low), np.nan, (low <= data.points_c) & (data.points_c <= high))
    with_bounds = np.abs(np.where(data.over_range, np.maximum(shortfall, 0), shortfall))
    return {
        "mae_c": np.abs(shortfall[exact]).mean(),
        "with_bounds_c": np.nanmean(with_bounds),
        "short_of_bounds_c": with_bounds[data.over_range].sum() / max(data.over_range.sum(), 1),
        "coverage_pct": 100 * inside[exact].mean(),
        "half_width_c": (high - low)[exact].mean() / 2,
    }


def split_by_source(table: pd.DataFrame, folds: GroupKFold) -> list[Split]:
    """Deal each file's sources into the folds, and build a prior without each fold."""
    runs = (table.index // FLUX_RUN).astype(str)
    groups = np.where(table["file"] == PUBLIC_FILES[-1], runs, table["source"])
    fold = np.empty(len(table), int)
    for rows in table.groupby("file").indices.values():
        for number, (_, test) in enumerate(folds.split(rows, groups=groups[rows])):
            fold[rows[test]] = number
    data = melting_tests(table)
    parts = [(np.flatnonzero(fold != k), np.flatnonzero(fold == k)) for k in np.unique(fold)]
    return [Split(train, test, build_prior(data[train], 0)) for train, test in parts]


def held_out(table: pd.DataFrame, splits: list[Split], learner: Learner) -> Floats:
    """Return the predictions. A learner's own training data is of the file that it predicts."""
    data, file = melting_tests(table), table["file"].to_numpy()
    predicted = np.empty((4, *data.points_c.shape))
    for split in splits:
        for name in PUBLIC_FILES:
            train, test = (rows[file[rows] == name] for rows in (split.train, split.test))
            predicted[:, test] = learner(data[train], data[test], split.prior)
    return predicted


def by_file(table: pd.DataFrame, splits: list[Split]) -> pd.DataFrame:
    learners = {
        "default, training sources in the prior": first_day,
        "default, in the prior and as lab data too": default,
        "ExtraTrees": extra_trees,
        "network_8": paper("network_8"),
        "gm1n_8": paper("gm1n_8"),
    }
    data, found = melting_tests(table), {}
    for name, learner in learners.items():
        predicted = held_out(table, splits, learner)
        for file in PUBLIC_FILES:
            rows = np.flatnonzero(table["file"] == file)
            found[file, name] = scores(data[rows], predicted[:, rows])
    return pd.DataFrame(found).T.sort_index()


def first_day_readings(table: pd.DataFrame, splits: list[Split]) -> pd.DataFrame:
    """Return a row for each reading within range, with how the prior alone did on it."""
    data = melting_tests(table)
    value, low, high, warned = held_out(table, splits, first_day)[:, data.exact()]
    (test, point), read_c = np.nonzero(data.exact()), data.points_c[data.exact()]
    family = table["fuel_type"].where(table["fuel_type"].isin(["coal", "biomass"]), "the rest")
    return pd.DataFrame(
        {
            "file": table["file"].to_numpy()[test],
            "family": family.to_numpy()[test],
            "point": pd.Categorical.from_codes(point, pd.Index(LABELS)),
            "warned": warned > 0,
            "error_c": np.abs(read_c - value),
            "coverage_pct": 100 * ((low <= read_c) & (read_c <= high)),
            "half_width_c": (high - low) / 2,
        }
    )


def summary(readings: pd.DataFrame, *by: str) -> pd.DataFrame:
    groups = readings.groupby(list(by), observed=True)
    return groups[["error_c", "coverage_pct", "half_width_c"]].mean().assign(n=groups.size())


def live(train: MeltingData, test: MeltingData, prior: Parameters) -> Floats:
    """The winner of a contest on the local samples."""
    model = replace(MODEL, methods=(*prior_methods(lambda: prior), *PAPER_METHODS))
    contest = run_contest(model, train, 0)
    assert contest is not None
    winner = next(entry for entry in contest.entries if entry.method == contest.winner)
    return _served(model.method(winner.method), train, test, winner.interval_scale)


def few_local_samples(table: pd.DataFrame, splits: list[Split]) -> pd.DataFrame:
    data, file = melting_tests(table), table["file"].to_numpy()
    learners = {"live": live, "prior alone": first_day, "local ExtraTrees": extra_trees}
    rng, rows = np.random.default_rng(0), []
    for split in splits:
        for source in np.unique(data.source[split.test][file[split.test] != PUBLIC_FILES[-1]]):
            own = np.flatnonzero(data.source == source)
            for count in (c for c, n in DRAWS.items() for _ in range(n)):
                if len(own) < count + LEAST_LEFT:
                    continue
                train, test = (data[np.sort(p)] for p in np.split(rng.permutation(own), [count]))
                if test.exact().any():
                    rows += [
                        {"file": file[own[0]], "samples": count, "method": name, "source": source}
                        | scores(test, learner(train, test, split.prior))
                        for name, learner in learners.items()
                    ]
    by_source = pd.DataFrame(rows).groupby(["file", "samples", "method", "source"]).mean()
    groups = by_source.groupby(["file", "samples", "method"])
    return groups.mean().assign(sources=groups.size())


def main(folder: Path) -> None:
    table = public_table(folder)
    splits = split_by_source(table, GroupKFold(5))
    readings = first_day_readings(table, splits)
    for title, found in (
        ("Five folds by source", by_file(table, splits)),
        ("On a new database, by family", summary(readings, "family", "point")),
        ("The same, by file", summary(readings, "file", "family", "point")),
        ("With and without a warning", summary(readings, "warned")),
        ("A few samples from one source", few_local_samples(table, splits)),
    ):
        print(f"{title}\n{found.round(1).to_string(na_rep='')}\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]) if len(sys.argv) > 1 else SHARED_DATA)
