"""A simulated plant of any age: 50 materials, 30 blends, and so many measurements a day.

    python -m benchmarks.plant DATABASE [DAYS [MEASUREMENTS_A_DAY]]

fills a database with its measurements and runs the jobs once.
"""

import sys
from collections.abc import Iterable, Iterator
from contextlib import closing
from datetime import UTC, datetime, timedelta

import numpy as np

from app.services.recording.tables import Upload
from app.settings import Settings
from app.store.database import Database
from jobs.demo.materials import ASHES
from jobs.demo.simulation import COAL_STEPS, SLUDGE_STEPS, SOURCE, Row, SimulatedLab, mix, table
from jobs.supervisor import run_due
from tests.support.importing import record

MATERIALS = [f"material {number:02}" for number in range(50)]
BLENDS = [f"blend {number:02}" for number in range(30)]
_FUELS, _FUEL_BLENDS = MATERIALS[:5], BLENDS[:4]
# Of ten measurements. A viscosity measurement is a curve of six points.
_KINDS = {"ash": 3, "ash and melting": 2, "fuel": 1.5, "viscosity": 1, "tg": 0.5}
_ROWS_IN_A_FILE = 100_000


class SimulatedPlant:
    def __init__(self, days: int, a_day: int = 10, seed: int = 0) -> None:
        """Its last day is yesterday."""
        self._random, self._lab, self._a_day = (
            np.random.default_rng(seed),
            SimulatedLab(seed),
            a_day,
        )
        self._start = datetime.now(UTC).replace(microsecond=0) - timedelta(days=days + 1)
        shares = self._random.dirichlet([2, 1, 1, 1, 1], len(MATERIALS))
        self._ashes = {
            name: _to_98_pct(mix(list(zip(ASHES.values(), own, strict=True))))
            for name, own in zip(MATERIALS, shares, strict=True)
        }
        self._recipes = {
            name: {_FUELS[0]: 90 - 10 * number, _FUELS[1 + number]: 10 + 10 * number}
            for number, name in enumerate(_FUEL_BLENDS)
        }
        for name in BLENDS[len(_FUEL_BLENDS) :]:
            parts = self._random.choice(MATERIALS[len(_FUELS) :], 3, replace=False)
            self._recipes[name] = dict(zip(parts, (50, 30, 20), strict=True))

    def opening(self) -> list[Upload]:
        """An analysis of every material, a run of every fuel, and the recipes."""
        labels = {name: self._label(name, 0, 0) for name in MATERIALS}
        analyses = [labels[name] | self._ashes[name] | self._fuel() for name in MATERIALS]
        recipes = [
            {"blend": blend, "component": name, "share_pct": pct}
            | {"basis": "fuel" if blend in _FUEL_BLENDS else "ash"}
            for blend, parts in self._recipes.items()
            for name, pct in parts.items()
        ]
        runs = [self._run(labels[name]) for name in _FUELS]
        return [table("opening.csv", analyses), *runs, table("recipes.csv", recipes)]

    def measurements(self, days: Iterable[int]) -> list[Upload]:
        """In as few files as possible."""
        samples = [sample for day in days for sample in self._samples(day)]
        rows = [row for own, _ in samples for row in own]
        starts = range(0, len(rows), _ROWS_IN_A_FILE)
        tables = [table("lab.csv", rows[start : start + _ROWS_IN_A_FILE]) for start in starts]
        return [*tables, *(run for _, runs in samples for run in runs)]

    def arrivals(self, day: int) -> list[list[Upload]]:
        """A day's measurements, one sample at a time."""
        return [[table("form.csv", rows), *runs] for rows, runs in self._samples(day)]

    def _samples(self, day: int) -> Iterator[tuple[list[Row], list[Upload]]]:
        odds = np.array(list(_KINDS.values()))
        # A sample with an analysis and melting points counts as two measurements.
        kinds = self._random.choice(list(_KINDS), round(self._a_day * 0.8), p=odds / odds.sum())
        for number, kind in enumerate(kinds):
            among = [*_FUELS, *_FUEL_BLENDS] if kind == "tg" else MATERIALS
            name = among[self._random.integers(len(among))]
            label = self._label(name, day, number + 1)
            rows = [label | values for values in self._values(name, kind)]
            yield rows, [self._run(label)] if kind == "tg" else []

    def _label(self, material: str, day: int, number: int) -> Row:
        taken = self._start + timedelta(days=day, seconds=number)
        named = {"sample": f"S{day:04}-{number:03}-{material[-2:]}", "material": material}
        return named | {"sampled_at": taken, "source": SOURCE}

    def _values(self, material: str, kind: str) -> list[Row]:
        if kind in ("tg", "fuel"):
            return [self._fuel() if kind == "fuel" else {}]
        ash = self._lab.lot_of(self._ashes[material], 0.05)
        if kind == "viscosity":
            return [ash | point for point in self._lab.viscosities(ash)]
        return [ash | (self._lab.melting_points(ash) if "melting" in kind else {})]

    def _fuel(self) -> Row:
        moisture_pct, ash_pct = self._random.normal((8, 25), 0.5).round(1)
        return {"moisture_pct": moisture_pct, "ash_pct": ash_pct, "price_per_t": 50}

    def _run(self, label: Row) -> Upload:
        sludge_pct = 100 - self._recipes.get(label["material"], {}).get(_FUELS[0], 0)
        sludge = 0 if label["material"] == _FUELS[0] else sludge_pct / 100
        return self._lab.tg_run(label["sample"], [(COAL_STEPS, 1 - sludge), (SLUDGE_STEPS, sludge)])


def _to_98_pct(ash: dict[str, float]) -> dict[str, float]:
    return {oxide: round(98 * pct / sum(ash.values()), 2) for oxide, pct in ash.items()}


def fill(database: Database, days: int, a_day: int = 10, *, days_left: int = 0) -> SimulatedPlant:
    """A hundred days at a time, so that the TG files need not all be in memory.

    It stops `days_left` short of yesterday, so that those can be added without being misdated.
    """
    plant = SimulatedPlant(days + days_left, a_day)
    record(database, plant.opening())
    for first in range(1, days + 1, 100):
        record(database, plant.measurements(range(first, min(first + 100, days + 1))))
    return plant


if __name__ == "__main__":
    with closing(Database(sys.argv[1])) as opened:
        fill(opened, *map(int, sys.argv[2:] or ["1825"]))
        run_due(opened, Settings(), report=print)
