"""Processor time of the melting models, on simulated data: python -m benchmarks.melting_speed."""

import time
import timeit
from collections.abc import Callable
from functools import partial

import numpy as np
from greytheory import GreyGM11

from app.arrays import Floats
from app.learning.contest import run_contest
from app.learning.method import Fitted
from app.melting.data import MeltingData
from app.melting.model import MODEL
from app.melting.paper.grey import WINDOW, rolling_gm11
from app.store.parameters import pack
from tests.support.melting_data import simulated_lab


def seconds(work: Callable[[], object], repeat: int = 3) -> float:
    return min(timeit.repeat(work, timer=time.process_time, number=1, repeat=repeat))


def rolling_by_greytheory(series: Floats) -> Floats:
    """Its own rolling mode, with the correction that the paper does not have turned off."""
    model = GreyGM11(window_size=WINDOW, correction_mode="none")
    for number, reading in enumerate(series):
        model.add_pattern(reading, str(number))
    return np.array([window[-1].forecast_value for window in model.forecast()])


def rolling() -> None:
    series = np.random.default_rng(0).normal(1250, 30, 10_000).round(-1)
    difference = np.abs(rolling_gm11(series) - rolling_by_greytheory(series)).max()
    ours = seconds(partial(rolling_gm11, series), repeat=20)
    theirs = seconds(partial(rolling_by_greytheory, series))
    print(
        f"Rolling GM(1,1), {len(series):,} points: {1000 * ours:.2f} ms; greytheory {theirs:.2f} s;"
        f" {theirs / ours:.0f} times faster; largest difference {difference:.0e} °C"
    )


def refit(data: MeltingData) -> None:
    """As the service does it: the live method, and the paper's."""
    for name in (MODEL.default_method, MODEL.paper_method):
        MODEL.fit(MODEL.method(name), data, 0)


def main() -> None:
    rolling()
    query = simulated_lab(5000, seed=1).query()
    for samples in (500, 10_000, 200_000):
        data = simulated_lab(samples)
        parameters = MODEL.fit(MODEL.method(MODEL.default_method), data, 0)
        predict = partial(MODEL.predict, Fitted(MODEL.default_method, parameters), query)
        print(
            f"{samples:,} samples: refit {seconds(partial(refit, data)):.2f} s;"
            f" contest {seconds(partial(run_contest, MODEL, data, 0), repeat=1):.1f} s;"
            f" {len(query.ashes):,} predictions {seconds(predict):.2f} s;"
            f" stored version {len(pack(parameters)[0].npz) / 1000:.0f} kB"
        )


if __name__ == "__main__":
    main()
