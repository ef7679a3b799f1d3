"""A simulated lab. Its laws are plausible inventions: no number from it is a measurement."""

from collections.abc import Mapping, Sequence
from datetime import date
from typing import Any

import numpy as np
import pandas as pd

from app.arrays import Floats
from app.ash.composition import Ashes, by_oxide
from app.ash.melt import melt_pct
from app.intake.tables.write import write_csv
from app.services.recording.tables import Upload
from app.viscosity.urbain import log_viscosity
from app.vocabulary import MELTING_POINTS

SOURCE = "simulated"
RATE_C_MIN = 20.0

Oxides = Mapping[str, float]
Row = dict[str, Any]
Steps = Sequence[tuple[float, float, float]]
"""A fuel's weight-loss steps: the % lost, and the middle and width in °C."""

COAL_STEPS = ((1.7, 75, 14), (22.0, 425, 28), (72.7, 500, 33))
SLUDGE_STEPS = ((2.6, 80, 16), (19.0, 310, 27), (10.8, 460, 50), (4.0, 700, 22))
_BELOW_FT_C = np.array([75.0, 50.0, 25.0, 0.0])
_AXIS_C = np.arange(30.0, 901.0, 1.0)


def mix(parts: Sequence[tuple[Oxides, float]]) -> dict[str, float]:
    """Mix ashes by shares that total 1."""
    return {oxide: sum(ash[oxide] * share for ash, share in parts) for oxide in parts[0][0]}


def table(name: str, rows: Sequence[Row]) -> Upload:
    """Return rows as a CSV file."""
    return Upload(name, write_csv(pd.DataFrame(rows)))


def identity(material: str, day: date) -> Row:
    """Return the columns that name a simulated sample."""
    sample = f"{material} {day:%Y-%m-%d}"
    return {"sample": sample, "material": material, "sampled_at": str(day), "source": SOURCE}


class SimulatedLab:
    def __init__(self, seed: int) -> None:
        self._random = np.random.default_rng(seed)

    def lot_of(self, ash: Oxides, scatter: float = 0.03) -> dict[str, float]:
        """Return one day's delivery, with the same total."""
        wt_pct = np.array(list(ash.values())) * self._random.lognormal(0, scatter, len(ash))
        wt_pct *= sum(ash.values()) / wt_pct.sum()
        return dict(zip(ash, wt_pct.round(2).tolist(), strict=True))

    def melting_points(self, ash: Oxides) -> Row:
        """Simulate a valley where lime and silica balance, as in CaO–Al2O3–SiO2."""
        part = {name: pct[0] / 100 for name, pct in by_oxide(Ashes.of(ash).normalised()).items()}
        ft_c = 1200 + 2300 * (part["CaO"] - 0.24) ** 2 + 500 * max(part["SiO2"] - 0.52, 0)
        points_c = ft_c - _BELOW_FT_C + self._random.normal(0, 9) + self._random.normal(0, 4, 4)
        readings = dict(zip(MELTING_POINTS, np.sort(points_c).round().tolist(), strict=True))
        return readings | {"atmosphere": "reducing"}

    def viscosities(self, ash: Oxides) -> list[Row]:
        """Urbain's model, as a lab that reads somewhat high would measure it.

        A slag with more lime than silica crystallises, and its readings end where it sets.
        """
        temperatures_c = np.arange(1300.0, 1551.0, 50.0)
        logs = log_viscosity(melt_pct(Ashes.of(ash), "reducing"), temperatures_c)
        logs = logs + self._random.normal(0.1, 0.04) + self._random.normal(0, 0.01, len(logs))
        critical_c = 1000 + 270 * ash["CaO"] / ash["SiO2"]
        stiffening = np.maximum(critical_c - temperatures_c, 0) / 40
        return [
            {"atmosphere": "reducing", "temperature_c": at_c, "viscosity_pa_s": f"{10**log:.4e}"}
            for at_c, log in zip(temperatures_c, logs + stiffening, strict=True)
            if log < 3
        ]

    def tg_run(self, name: str, parts: Sequence[tuple[Steps, float]]) -> Upload:
        """Simulate a run of shares that total 1. Later fuels' ash delays the first's burning."""
        delay_c = 35 * (1 - np.exp((parts[0][1] - 1) / 0.12))
        lost_pct = sum(
            share * _lost_pct(steps, (delay_c if place == 0 else 0) + self._random.normal(0, 0.7))
            for place, (steps, share) in enumerate(parts)
        )
        columns = {
            "temperature_c": _AXIS_C,
            "time_s": (_AXIS_C - _AXIS_C[0]) / RATE_C_MIN * 60,
            "mass_pct": (100 - lost_pct + self._random.normal(0, 0.01, len(_AXIS_C))).round(3),
        }
        return Upload(f"{name}.csv", write_csv(pd.DataFrame(columns)))


def _lost_pct(steps: Steps, delay_c: float) -> Floats:
    pct, middle_c, width_c = np.array(steps).T[:, :, None]
    middle_c = middle_c + delay_c * (middle_c > 450)
    done = 1 / (1 + np.exp((middle_c - _AXIS_C) / width_c))
    return (pct * (done - done[:, :1])).sum(axis=0)
