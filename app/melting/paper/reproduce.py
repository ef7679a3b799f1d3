"""The comparison of Pai et al. 2011 on a lab's data, beside a stricter test of the same methods."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from app.arrays import Floats
from app.errors import RefusedError
from app.learning.method import Fold, Progress, no_progress
from app.learning.report import Report
from app.melting.data import MeltingData
from app.melting.features import oxides_pct
from app.melting.model import MODEL, MeltingMethod
from app.melting.paper import grey
from app.melting.paper.grey import WINDOW
from app.melting.paper.methods import (
    GREY,
    NETWORK,
    OXIDE_COUNTS,
    PAPER_METHODS,
    PAPER_OXIDES,
    ranked,
)
from app.melting.physics import LABELS, in_order

_TEST_PARTS = 6
_ORDER = (
    *(f"{GREY.name}_{count}" for count in OXIDE_COUNTS),
    "gm11",
    "rolling_gm",
    *(f"{NETWORK.name}_{count}" for count in OXIDE_COUNTS),
    MODEL.default_method,
)

Pairs = defaultdict[str, list[tuple[Floats, Floats]]]
"""For each method, stretches of measured and predicted values."""


def reproduce(data: MeltingData, seed: int, progress: Progress = no_progress) -> list[Report]:
    """Rank the oxides, and report the errors of nine grey models and seven networks."""
    data = data.usable()
    series = _in_commonest_atmosphere(data)
    cut = len(series) - len(series) // _TEST_PARTS
    points = np.flatnonzero(series[:cut].exact().sum(axis=0) >= WINDOW).tolist()
    if not series[cut:].exact()[:, points].any():
        raise RefusedError(
            f"The paper's comparison needs {_TEST_PARTS} or more melting tests in one atmosphere, "
            f"with one point read within range in {WINDOW} of the earlier ones and again in the "
            f"last sixth. There are {len(series)} tests of ashes with SiO2, Al2O3, CaO and iron "
            "measured. Import more."
        )
    folds = MODEL.folds(data)
    progress("melting comparison", 0, len(folds) + 1)
    fitted, last = _as_in_paper(series, cut, points, seed)
    held_out: Pairs = defaultdict(list)
    for done, fold in enumerate(folds, 1):
        progress("melting comparison", done, len(folds) + 1)
        for name, pair in _on_fold(fold, seed):
            held_out[name].append(pair)
    progress("melting comparison", len(folds) + 1, len(folds) + 1)
    parts = {"training": fitted, "last_sixth": last, "held_out": held_out}
    note = (
        f"Training and last sixth: {cut} and {len(series) - cut} tests in time order "
        f"(atmosphere: {series.atmosphere[0]}). Held out: {_describe(folds)} "
        "Over-range readings are not scored. On its own last sixth the paper reports a MAPE of "
        "1.69 to 13.20% for GM(1,N), 1.59% for GM(1,1), 1.31% for rolling GM(1,1), and "
        "0.04 to 0.50% for the networks."
    )
    errors = Report("Errors of the methods", [_errors(name, parts) for name in _ORDER], note)
    return [_ranking(series[:cut], points), errors]


def _in_commonest_atmosphere(data: MeltingData) -> MeltingData:
    names, counts = np.unique(data.atmosphere, return_counts=True)
    return data[data.atmosphere == names[counts.argmax()]] if len(data) else data


def _readings(data: MeltingData, point: int) -> tuple[Floats, Floats]:
    """One point's exact readings, and the paper's oxides for each."""
    rows = data.exact()[:, point]
    return data.points_c[rows, point], oxides_pct(data.ashes[rows], PAPER_OXIDES)


def _ranking(data: MeltingData, points: list[int]) -> Report:
    rows: list[dict[str, str | float | None]] = []
    for point in points:
        readings, oxides = _readings(data, point)
        raw, free = grey.gm0n_weights(readings, oxides), grey.scale_free_weights(readings, oxides)
        for rank, (by_raw, by_free) in enumerate(zip(ranked(raw), ranked(free), strict=True), 1):
            rows.append(
                {
                    "point": LABELS[point],
                    "rank": rank,
                    "oxide": PAPER_OXIDES[by_raw],
                    "weight": round(float(raw[by_raw]), 2),
                    "scale_free_oxide": PAPER_OXIDES[by_free],
                    "scale_free_weight_c": round(float(free[by_free]), 2),
                }
            )
    note = (
        "The paper ranks by the raw weight, which favours scarce oxides whatever their effect. "
        "The scale-free weight is in °C for one standard deviation of the oxide."
    )
    return Report("Oxides ranked by GM(0,N)", rows, note)


def _along_series(
    readings: Floats, oxides: Floats, known: int, seed: int
) -> Iterator[tuple[str, Floats]]:
    """Each method's values up to the last reading, with coefficients from the first `known`."""
    order = ranked(grey.gm0n_weights(readings[:known], oxides[:known]))
    for count in OXIDE_COUNTS:
        chosen = oxides[:, order[:count]]
        model = grey.fit_gm1n(readings[:known], chosen[:known])
        yield f"{GREY.name}_{count}", model.fitted(readings, chosen)
        network = NETWORK.fit(chosen[:known], readings[:known], seed)
        yield f"{NETWORK.name}_{count}", NETWORK.predict(network, chosen)
    yield "gm11", grey.fit_gm11(readings[:known]).at(np.arange(2.0, len(readings) + 1))
    yield "rolling_gm", grey.rolling_gm11(readings)[:-1]


def _as_in_paper(data: MeltingData, cut: int, points: list[int], seed: int) -> tuple[Pairs, Pairs]:
    """On the tests before `cut`, and on the rest."""
    fitted: Pairs = defaultdict(list)
    last: Pairs = defaultdict(list)
    for point in points:
        readings, oxides = _readings(data, point)
        known = int(data.exact()[:cut, point].sum())
        for name, values in _along_series(readings, oxides, known, seed):
            first = len(readings) - len(values)
            fitted[name].append((readings[first:known], values[: known - first]))
            last[name].append((readings[known:], values[known - first :]))
    default = MODEL.method(MODEL.default_method)
    train = replace(data[:cut], in_fold=True)
    for pairs, test in ((fitted, data[:cut]), (last, data[cut:])):
        measured, predicted = _predicted(default, Fold(train, test), seed)
        scored = test.exact() & np.isin(range(len(LABELS)), points)
        pairs[default.name].append((measured[scored], predicted[scored]))
    return fitted, last


def _predicted(method: MeltingMethod, fold: Fold[MeltingData], seed: int) -> tuple[Floats, Floats]:
    estimate = method.predict(method.fit(fold.train, seed), fold.test.query())
    return fold.test.points_c, in_order(estimate.value)


def _on_fold(fold: Fold[MeltingData], seed: int) -> Iterator[tuple[str, tuple[Floats, Floats]]]:
    """No method sees a held-out reading, so the grey models take each as the next one."""
    exact = fold.test.exact()
    for method in (*PAPER_METHODS, MODEL.method(MODEL.default_method)):
        if not method.needs(fold.train):
            measured, predicted = _predicted(method, fold, seed)
            yield method.name, (measured[exact], predicted[exact])
    for point in np.flatnonzero(fold.train.exact().sum(axis=0) >= WINDOW).tolist():
        past, measured = _readings(fold.train, point)[0], _readings(fold.test, point)[0]
        for name, forecaster in (("gm11", grey.growing_gm11), ("rolling_gm", grey.rolling_gm11)):
            yield name, (measured, np.full_like(measured, forecaster(past)[-1]))


def _describe(folds: Sequence[Fold[MeltingData]]) -> str:
    if not folds:
        return "none, as that takes five different samples."
    for grouping in ("source", "material"):
        if not any(
            np.isin(getattr(fold.test, grouping), getattr(fold.train, grouping)).any()
            for fold in folds
        ):
            return f"whole {grouping}s, in {len(folds)} folds."
    return f"whole samples, in {len(folds)} folds."


def _errors(name: str, parts: dict[str, Pairs]) -> dict[str, str | float | None]:
    row: dict[str, str | float | None] = {"method": name}
    for part, pairs in parts.items():
        measured, predicted = np.hstack([np.empty((2, 0)), *pairs[name]])
        mape_pct = mae_c = None
        if len(measured):
            mape_pct = round(grey.mape_pct(measured, predicted), 2)
            mae_c = round(float(np.abs(measured - predicted).mean()), 1)
        row |= {f"{part}_mape_pct": mape_pct, f"{part}_mae_c": mae_c}
    return row
