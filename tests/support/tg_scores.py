"""How well the dtg model predicts blends and heating rates that it has not seen."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from app.learning.method import Fitted
from app.thermal.averaged_runs import average_runs
from app.thermal.characteristics import UNITS, Burning
from app.thermal.curves import held_at_ends, tg_on
from app.thermal.data import BlendData, BlendQuery, Ramp
from app.thermal.intervals import quantities_of
from app.thermal.model import MODEL, predicted_tg
from app.thermal.scores import r_squared
from app.thermal.single_run import by_rate


@dataclass(frozen=True)
class RateScore:
    r2: float
    peak_error_c: float
    values_covered: float
    curves_covered: float
    """Of the points of the TG and DTG curves where mass is being lost."""


def trial(data: BlendData, shares: list[float], run: Ramp, rate_c_min: float) -> RateScore:
    """Compare the prediction at a rate with a run that the model has not seen."""
    fitted = Fitted(MODEL.default_method, MODEL.fit(MODEL.method(MODEL.default_method), data, 0))
    found = {
        p.quantity: p for p in MODEL.predict(fitted, BlendQuery(np.array([shares]), rate_c_min))
    }
    grid_c = fitted.parameters["grid_c"]
    measured = Burning.of(grid_c, held_at_ends(tg_on(grid_c, run))[None], rate_c_min)
    true = quantities_of(measured)
    return RateScore(
        float(r_squared(found["dtg_pct_min"].value, true["dtg_pct_min"])[0]),
        float(abs(found["peak_c"].value - true["peak_c"])[0]),
        *coverage(found.values(), measured),
    )


def coverage(predicted, measured: Burning) -> tuple[float, float]:
    """The parts of the values, and of the curves where mass is being lost, that intervals hold."""
    true = quantities_of(measured)
    held = {
        each.quantity: (each.low <= value) & (value <= each.high)
        for each in predicted
        if (value := true.get(each.quantity)) is not None
    }
    active = measured.dtg_pct_min >= 0.05 * measured.dtg_pct_min.max()
    return (
        float(np.mean([held[quantity] for quantity in UNITS])),
        float(np.mean([held[quantity][active] for quantity in ("tg_pct", "dtg_pct_min")])),
    )


def other_rates(
    runs: tuple[Ramp, ...], rate: float, most: int = 99
) -> dict[float, tuple[Ramp, ...]]:
    """The runs at other rates, nearest first."""
    groups = sorted(by_rate(runs).items(), key=lambda group: abs(np.log(group[0] / rate)))
    return dict([group for group in groups if group[0] != rate][:most])


def fuel_trials(
    runs: tuple[Ramp, ...],
    most_rates: int = 99,
    atmosphere: str = "unknown",
    several_samples: bool = True,
) -> Iterator[RateScore]:
    """Leave out each rate of one material in turn."""
    for rate, tests in by_rate(runs).items():
        others = other_rates(runs, rate, most_rates)
        pure, nearest = (sum(others.values(), ()),), next(iter(others))
        data = BlendData(("fuel",), pure, (), atmosphere, nearest, pure, (several_samples,))
        yield from (trial(data, [1.0], run, rate) for run in tests)


@dataclass(frozen=True)
class Score:
    r2: float
    peak_rate_error_pct: float


def score(method: str, train: BlendData, test: BlendData, seed: int = 0) -> Score:
    runs, chosen = average_runs(test), MODEL.method(method)
    predicted, measured = (
        Burning.of(runs.grid_c, tg_pct, runs.heating_rate_c_min)
        for tg_pct in (predicted_tg(chosen, chosen.fit(train, seed), runs), runs.measured)
    )
    return Score(
        float(r_squared(predicted.dtg_pct_min, measured.dtg_pct_min).mean()),
        float(100 * np.abs(predicted.peak()[1] / measured.peak()[1] - 1).mean()),
    )
