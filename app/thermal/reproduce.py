"""The paper's Tables 3 to 6, for a lab's own fuels and blends."""

from dataclasses import replace
from itertools import compress, product

import numpy as np

from app.arrays import Bools, Floats
from app.errors import RefusedError
from app.learning.method import Progress, no_progress
from app.learning.report import Report
from app.thermal.averaged_runs import (
    AveragedRuns,
    average_runs,
    missing_runs,
    recipe_folds,
    usable_blends,
)
from app.thermal.characteristics import DEFINITIONS, Burning
from app.thermal.curves import dtg
from app.thermal.data import BlendData
from app.thermal.methods.correction_curves import CORRECTION_CURVES
from app.thermal.methods.network import network_loss_per_c, tg_from_network, train_network
from app.thermal.model import predicted_tg
from app.thermal.scores import r_squared

Row = dict[str, str | float | None]

SIZES = tuple(product((2, 4, 8, 16, 32), (8, 16, 32, 64, 128)))
"""The hidden layers of the paper's ANN 1 to ANN 25."""


def reproduce(data: BlendData, seed: int = 0, progress: Progress = no_progress) -> list[Report]:
    """Return the paper's Tables 3 to 6 for these blends."""
    if missing := missing_runs(data):
        raise RefusedError(missing)
    if not (blends := usable_blends(data)):
        raise RefusedError(
            f"No blend of {' and '.join(data.components)} has a whole TG run at"
            f" {data.heating_rate_c_min:g} °C/min in this gas, so there is nothing to compare."
            " Import a recipe and a run of at least one blend. The paper has seven."
        )
    data = replace(data, blends=tuple(sorted(blends, key=lambda blend: tuple(-blend.shares))))
    runs = average_runs(data)
    return [
        _table_3(data, runs),
        _table_4(data, runs, seed),
        *_tables_5_and_6(data, runs, seed, progress),
    ]


def _name(data: BlendData, shares: Floats) -> str:
    parts = zip(data.components, shares, strict=True)
    return " + ".join(name if p == 1 else f"{100 * p:.3g}% {name}" for name, p in parts if p > 0)


def _rows(data: BlendData, shares: Floats, columns: dict[str, Floats]) -> list[Row]:
    return [
        {"sample": _name(data, each)}
        | {key: float(v[n]) if np.isfinite(v[n]) else None for key, v in columns.items()}
        for n, each in enumerate(shares)
    ]


def _burning(runs: AveragedRuns, tg_pct: Floats) -> Burning:
    return Burning.of(runs.grid_c, tg_pct, runs.heating_rate_c_min)


def _table_3(data: BlendData, runs: AveragedRuns) -> Report:
    shares = np.vstack([np.eye(len(runs.pure)), runs.shares])
    order = np.lexsort(-shares.T[::-1])
    burning = _burning(runs, np.vstack([runs.pure, runs.measured])[order])
    values = burning.readings()
    columns = {
        "combustion_index": values["combustion_index"],
        "peak_rate_pct_s": values["peak_rate_pct_min"] / 60,
        "mean_rate_pct_s": burning.mean_rate_pct_min(values["burnout_c"]) / 60,
        **{key: values[key] for key in ("ignition_c", "burnout_c", "peak_c")},
    }
    return Report(
        "Table 3. Combustion characteristics of the measured runs",
        _rows(data, shares[order], columns),
        f"Over {runs.grid_c[0]:g}–{runs.grid_c[-1]:g} °C, which every fuel's runs cover."
        f" {DEFINITIONS['combustion_index']} The paper prints S 100 times as large as its Eq. 1.",
    )


def _compared(predicted: Burning, measured: Burning) -> dict[str, Floats]:
    """The columns of Tables 4 and 6."""
    (peak_c, rate), (measured_c, measured_rate) = predicted.peak(), measured.peak()
    return {
        "peak_rate_pct_s": rate / 60,
        "measured_peak_rate_pct_s": measured_rate / 60,
        "peak_rate_error_pct": 100 * np.abs(rate / measured_rate - 1),
        "peak_c": peak_c,
        "measured_peak_c": measured_c,
        "peak_c_error_pct": 100 * np.abs(peak_c / measured_c - 1),
        "r2": r_squared(predicted.dtg_pct_min, measured.dtg_pct_min),
    }


def _without(data: BlendData, left_out: Bools) -> BlendData:
    return replace(data, blends=tuple(compress(data.blends, ~left_out)))


def _table_4(data: BlendData, runs: AveragedRuns, seed: int) -> Report:
    def predicted(train: BlendData) -> Floats:
        return predicted_tg(CORRECTION_CURVES, CORRECTION_CURVES.fit(train, seed), runs)

    measured = _burning(runs, runs.measured)
    columns = _compared(_burning(runs, predicted(data)), measured)
    columns["left_out_r2"] = np.full(len(runs.shares), np.nan)
    for left_out in recipe_folds(runs.shares):
        rates = dtg(predicted(_without(data, left_out)), runs.heating_rate_c_min)
        columns["left_out_r2"][left_out] = r_squared(rates, measured.dtg_pct_min)[left_out]
    return Report(
        "Table 4. The linear mix plus correction curves",
        _rows(data, runs.shares, columns),
        "As in the paper, the curves are fitted to the blends that they are compared with."
        " left_out_r2 is from a fit that has not seen the blend, and needs two recipes or more.",
    )


def _test_blends(shares: Floats) -> Bools:
    """The paper tests on the second and the second last of seven. Under five, one is spared."""
    recipes, recipe_of = np.unique(shares.round(3), axis=0, return_inverse=True)
    count = len(recipes)
    return np.isin(recipe_of, [1, count - 2] if count >= 5 else [count // 2])


def _tables_5_and_6(
    data: BlendData, runs: AveragedRuns, seed: int, progress: Progress
) -> tuple[Report, Report]:
    tested = _test_blends(runs.shares)
    train, shares = average_runs(_without(data, tested)), runs.shares[tested]
    measured = dtg(runs.measured[tested], 1.0).ravel()
    networks, scores = [], []
    for size in SIZES:
        network = {"grid_c": train.grid_c, "pure": train.pure, **train_network(train, seed, size)}
        predicted = network_loss_per_c(network, shares).ravel()
        errors = (predicted - measured) / network["output_range"][1]
        networks.append(network)
        scores.append([np.mean(errors**2), np.abs(errors).mean(), r_squared(predicted, measured)])
        progress("dtg network grid search", len(networks), len(SIZES))
    grid: list[Row] = [
        {"model": f"ANN {number}", "layers": str((*size, 1))}
        | dict(zip(("mse", "mae", "r2"), map(float, score), strict=True))
        for number, (size, score) in enumerate(zip(SIZES, scores, strict=True), 1)
    ]
    best = int(np.array(scores)[:, 0].argmin())
    columns = _compared(
        _burning(runs, tg_from_network(networks[best], shares)),
        _burning(runs, runs.measured[tested]),
    )
    return (
        Report(
            "Table 5. The network's grid search",
            grid,
            f"Trained on the pure fuels and {len(train.shares)} of the {len(tested)} blends, and"
            " tested on the rest. Errors are of the DTG curve scaled to 0..1.",
        ),
        Report(
            f"Table 6. The best network, ANN {best + 1}, on the test blends",
            _rows(data, shares, columns),
            "As in the paper, these blends also chose the size, so the errors are optimistic.",
        ),
    )
