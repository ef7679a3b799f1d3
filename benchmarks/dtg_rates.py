"""Curves at a heating rate that was left out: python -m benchmarks.dtg_rates [DATA_FOLDER]"""

import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from app.cli.output import Format, print_rows
from app.learning.method import Fitted
from app.thermal.characteristics import UNITS, Burning
from app.thermal.curves import held_at_ends, tg_on
from app.thermal.data import BlendData, BlendQuery, MeasuredBlend, Ramp
from app.thermal.intervals import quantities_of
from app.thermal.model import MODEL
from app.thermal.scores import r_squared
from app.thermal.single_run import by_rate
from tests.support.needs import SHARED_DATA
from tests.support.tg_runs import REAL_SERIES, real_series


@dataclass(frozen=True)
class Trial:
    r2: float
    peak_error_c: float
    values_covered: float
    curves_covered: float
    """Of the points of the TG and DTG curves where mass is being lost."""


def trial(data: BlendData, shares: list[float], run: Ramp, rate_c_min: float) -> Trial:
    """Compare the prediction at a rate with a run that the model has not seen."""
    fitted = Fitted(MODEL.default_method, MODEL.fit(MODEL.method(MODEL.default_method), data, 0))
    found = {
        p.quantity: p for p in MODEL.predict(fitted, BlendQuery(np.array([shares]), rate_c_min))
    }
    grid_c = fitted.parameters["grid_c"]
    true = quantities_of(Burning.of(grid_c, held_at_ends(tg_on(grid_c, run))[None], rate_c_min))
    held = {q: (found[q].low <= value) & (value <= found[q].high) for q, value in true.items()}
    active = true["dtg_pct_min"] >= 0.05 * true["dtg_pct_min"].max()
    return Trial(
        float(r_squared(found["dtg_pct_min"].value, true["dtg_pct_min"])[0]),
        float(abs(found["peak_c"].value - true["peak_c"])[0]),
        float(np.mean([held[quantity] for quantity in UNITS])),
        float(np.mean([held[quantity][active] for quantity in ("tg_pct", "dtg_pct_min")])),
    )


def _others(runs: tuple[Ramp, ...], rate: float, most: int = 99) -> dict[float, tuple[Ramp, ...]]:
    """The runs at other rates, nearest first."""
    groups = sorted(by_rate(runs).items(), key=lambda group: abs(np.log(group[0] / rate)))
    return dict([group for group in groups if group[0] != rate][:most])


def fuel_trials(runs: tuple[Ramp, ...], most_rates: int = 99) -> Iterator[Trial]:
    """Leave out each rate of one material in turn."""
    for rate, tests in by_rate(runs).items():
        others = _others(runs, rate, most_rates)
        data = BlendData(("fuel",), (sum(others.values(), ()),), (), "unknown", next(iter(others)))
        yield from (trial(data, [1.0], run, rate) for run in tests)


def mixture_trials(folder: Path, gas: str, most_rates: int) -> Iterator[Trial]:
    """Leave out each rate of the real mixture and of its components."""
    mixture, *parts = (
        real_series(f"mixture_{gas}/{n}", folder) for n in ("both", "tbbpa", "caoh2")
    )
    for rate, (test,) in by_rate(mixture).items():
        others = _others(mixture, rate, most_rates)
        pure = tuple(sum(_others(part, rate).values(), ()) for part in parts)
        blend = MeasuredBlend(np.array([0.5, 0.5]), sum(others.values(), ()), pure)
        data = BlendData(("TBBPA", "Ca(OH)2"), pure, (blend,), "unknown", next(iter(others)))
        yield trial(data, [0.5, 0.5], test, rate)


def _row(name: str, trials: list[Trial]) -> dict[str, object]:
    return {
        "series": name,
        "runs": len(trials),
        "mean R²": float(np.mean([t.r2 for t in trials])),
        "least R²": min(t.r2 for t in trials),
        "worst peak, °C": max(t.peak_error_c for t in trials),
        "values covered": float(np.mean([t.values_covered for t in trials])),
        "curves covered": float(np.mean([t.curves_covered for t in trials])),
    }


def main(folder: Path) -> None:
    for most, title in ((99, "From the other rates"), (1, "From the nearest rate alone")):
        found = {n: list(fuel_trials(real_series(n, folder), most)) for n in REAL_SERIES}
        found["all"] = [each for trials in found.values() for each in trials]
        found |= {f"blend in {g}": list(mixture_trials(folder, g, most)) for g in ("n2", "o2")}
        print_rows([_row(*each) for each in found.items()], Format.table, title=f"\n{title}")


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else SHARED_DATA)
