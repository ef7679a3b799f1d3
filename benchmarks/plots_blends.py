"""Blend predictions from pictures against those from numbers: python -m benchmarks.plots_blends

The runs are of real fuels and of simulated blends of them. Takes a DATA_FOLDER.
"""

import io
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from app.arrays import Floats
from app.digitizer.digitize import digitize
from app.intake.tg.from_plot import runs_from_plot
from app.learning.method import Fitted
from app.thermal.data import BlendData, BlendQuery, Ramp
from app.thermal.model import MODEL
from tests.support.needs import SHARED_DATA
from tests.support.tg_blends import PAIRS, RATE_C_MIN, simulated

MEASURED = (0.1, 0.3, 0.5)
ASKED = np.array([0.05, 0.2, 0.4, 0.7])
_AXIS_C = np.arange(60.0, 800.0, 2.0)


def _named_runs(data: BlendData) -> dict[str, Ramp]:
    blends = {f"Blend {100 * b.shares[1]:.0f}": b.runs[0] for b in data.blends}
    return {"Fuel": data.pure[0][0], "Additive": data.pure[1][0], **blends}


def picture(runs: dict[str, Ramp], kind: str, suffix: str) -> bytes:
    figure = Figure((8, 5.5), layout="constrained")
    frame = figure.subplots()
    for name, run in runs.items():
        grid_c = np.arange(run.temperature_c[0], run.temperature_c[-1], 2.0)
        mass_pct = np.interp(grid_c, run.temperature_c, run.mass_pct)
        rate = np.gradient(mass_pct, grid_c) * run.heating_rate_c_min
        frame.plot(grid_c, mass_pct if kind == "TG" else rate, label=name)
    frame.set(xlabel="Temperature (°C)", ylabel="Mass (%)" if kind == "TG" else "DTG (%/min)")
    frame.legend(loc="center right")
    file = io.BytesIO()
    figure.savefig(file, format=suffix, dpi=150)
    return file.getvalue()


def from_picture(data: BlendData, kind: str, suffix: str) -> tuple[BlendData, bool]:
    """The same series as read from one picture of all its runs, and whether that was marked."""
    runs = _named_runs(data)
    digitized = digitize(picture(runs, kind, suffix))
    found = runs_from_plot(digitized, heating_rate_c_min=RATE_C_MIN, atmosphere="air")
    by_label = {run.label: run.run.ramp for run in found}
    fuel, additive, *mixed = (by_label[name] for name in runs)
    pure = ((fuel,), (additive,))
    blends = (replace(b, runs=(run,), pure=pure) for b, run in zip(data.blends, mixed, strict=True))
    return replace(data, pure=pure, blends=tuple(blends)), digitized.needs_review


def _predicted(data: BlendData) -> dict[str, Floats]:
    fitted = Fitted(MODEL.default_method, MODEL.fit(MODEL.method(MODEL.default_method), data, 0))
    return {
        each.quantity: np.array(
            [np.interp(_AXIS_C, each.temperature_c, v, np.nan, np.nan) for v in each.value]
        )
        for each in MODEL.predict(fitted, BlendQuery(np.column_stack([1 - ASKED, ASKED])))
        if each.temperature_c is not None
    }


def agreement(numeric: BlendData, pictured: BlendData) -> dict[str, Floats]:
    """R² of the TG and of the DTG curve predicted for each share asked, where both have values."""
    expected, found = _predicted(numeric), _predicted(pictured)
    return {
        name: 1
        - np.nanmean((found[name] - expected[name]) ** 2, axis=1)
        / np.nanvar(expected[name], axis=1)
        for name in ("tg_pct", "dtg_pct_min")
    }


def main(folder: Path = SHARED_DATA) -> None:
    series = [simulated(pair, "peak shift", shares=MEASURED, folder=folder) for pair in PAIRS]
    for kind, suffix in (("TG", "png"), ("DTG", "png"), ("TG", "jpeg"), ("DTG", "jpeg")):
        read = [from_picture(data, kind, suffix) for data in series]
        scores = [
            agreement(data, pictured) for data, (pictured, _) in zip(series, read, strict=True)
        ]
        print(f"{kind} as {suffix}, {sum(marked for _, marked in read)} of {len(read)} marked")
        for name in scores[0]:
            every = np.concatenate([score[name] for score in scores])
            print(f"  {name}: R² median {np.median(every):.4f}, lowest {every.min():.4f}")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
