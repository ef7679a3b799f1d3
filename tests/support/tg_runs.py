"""Real TG runs at several heating rates, and simulated ones whose kinetics are known."""

from functools import cache
from pathlib import Path

import numpy as np
from scipy.integrate import cumulative_trapezoid

from app.intake.tg.inspection import inspect_export
from app.intake.tg.read import read_tg_run
from app.thermal.data import Ramp
from tests.support.needs import SHARED_DATA

REAL_SERIES = (
    "rates/wood_imt_n2",
    "rates/wood_imt_o2",
    "rates/cellulose",
    *(f"mixture_{gas}/{name}" for gas in ("n2", "o2") for name in ("tbbpa", "both", "caoh2")),
)
R = 8.314462618e-3
AXIS_C = np.arange(30.0, 900.5, 1.0)
# First-order reactions: % lost, E in kJ/mol, and the peak in °C at 10 °C/min.
CHAR = ((85, 140, 520),)
STRAW = ((55, 180, 320), (30, 120, 480))


def atmosphere_of(series):
    return "inert" if "n2" in series else "oxidizing"


@cache
def real_series(name, folder: Path = SHARED_DATA):
    files = sorted((folder / "tg_runs").glob(f"{name}*.csv"))
    return tuple(read_tg_run(file.name, file.read_bytes()).ramp for file in files)


def rate_constant_per_min(energy, peak_c, temperature_c):
    """Kissinger's condition at the peak gives the pre-exponential factor."""
    peak_k = peak_c + 273.15
    return (
        10
        * energy
        / (R * peak_k**2)
        * np.exp(energy / R * (1 / peak_k - 1 / (temperature_c + 273.15)))
    )


def reacting(reactions, rate_c_min):
    """A run with 5% moisture."""
    mass = 100 - 5 / (1 + np.exp((70 - AXIS_C) / 8))
    for loss, energy, peak_c in reactions:
        constants = rate_constant_per_min(energy, peak_c, AXIS_C)
        mass -= loss * -np.expm1(-cumulative_trapezoid(constants, AXIS_C, initial=0) / rate_c_min)
    return Ramp(AXIS_C, mass, float(rate_c_min))


def as_csv(run):
    time_s = 60 * (run.temperature_c - run.temperature_c[0]) / run.heating_rate_c_min
    rows = zip(run.temperature_c, time_s, run.mass_pct, strict=True)
    return "temperature_c,time_s,mass_pct\n" + "".join(
        "{:.2f},{:.3f},{:.4f}\n".format(*r) for r in rows
    )


def inspected(name, data, **options):
    (found,) = inspect_export(name, data, **options)
    return found
