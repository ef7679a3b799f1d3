"""Curves at a heating rate that was left out: python -m benchmarks.dtg_rates [DATA_FOLDER]"""

import sys
from collections.abc import Iterator
from itertools import combinations
from pathlib import Path

import numpy as np

from app.cli.output import Format, print_rows
from app.thermal.data import BlendData, MeasuredBlend
from app.thermal.single_run import by_rate
from tests.support.needs import SHARED_DATA
from tests.support.tg_runs import REAL_SERIES, atmosphere_of, real_series
from tests.support.tg_scores import RateScore, fuel_trials, other_rates, trial


def mixture_trials(folder: Path, gas: str, most_rates: int, several: bool) -> Iterator[RateScore]:
    """Leave out each rate of the real mixture and of its components."""
    mixture, *parts = (
        real_series(f"mixture_{gas}/{n}", folder) for n in ("both", "tbbpa", "caoh2")
    )
    for rate, (test,) in by_rate(mixture).items():
        others = other_rates(mixture, rate, most_rates)
        pure = tuple(sum(other_rates(part, rate).values(), ()) for part in parts)
        blend = MeasuredBlend(np.array([0.5, 0.5]), sum(others.values(), ()), pure, several)
        under = atmosphere_of(gas), next(iter(others))
        data = BlendData(("TBBPA", "Ca(OH)2"), pure, (blend,), *under, pure, (several, several))
        yield trial(data, [0.5, 0.5], test, rate)


def pair_trials(name: str, folder: Path) -> Iterator[RateScore]:
    """Predict each rate of one sample from every pair of its other rates."""
    runs = by_rate(real_series(name, folder))
    for rate, (test, *_) in runs.items():
        others = other_rates(real_series(name, folder), rate)
        for nearest, further in combinations(others, 2):
            pure = (runs[nearest] + runs[further],)
            data = BlendData((name,), pure, (), atmosphere_of(name), nearest)
            yield trial(data, [1.0], test, rate)


def _row(name: str, trials: list[RateScore]) -> dict[str, object]:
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
    for most, several, title in (
        (99, True, "From the other rates, each a sample of its own"),
        (99, False, "From the other rates, all of one sample"),
        (1, False, "From the nearest rate alone"),
    ):
        found = {
            n: list(fuel_trials(real_series(n, folder), most, atmosphere_of(n), several))
            for n in REAL_SERIES
        }
        found["all"] = [each for trials in found.values() for each in trials]
        found |= {
            f"blend in {g}": list(mixture_trials(folder, g, most, several)) for g in ("n2", "o2")
        }
        print_rows([_row(*each) for each in found.items()], Format.table, title=f"\n{title}")
    found = {n: list(pair_trials(n, folder)) for n in REAL_SERIES}
    found["all"] = [each for trials in found.values() for each in trials]
    print_rows([_row(*each) for each in found.items()], Format.table, title="\nFrom two rates")


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else SHARED_DATA)
