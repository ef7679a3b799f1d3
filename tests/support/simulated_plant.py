"""A simulated plant whose true fluid temperatures are known, and a tally of its verdicts.

It has weekly deliveries, drifts, sudden changes that show in the ash and some that do not, a change
of lab, typos, late and partial analyses, and stopped jobs.
"""

import csv
import io
import sqlite3
from collections import Counter, defaultdict
from contextlib import closing, redirect_stderr, redirect_stdout
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np
import time_machine

from app.settings import Settings
from app.store.database import Database
from jobs.console import execute
from tests.support.models import only_models

OXIDES = ("SiO2", "Al2O3", "Fe2O3", "CaO", "MgO", "TiO2", "Na2O", "K2O", "SO3", "P2O5")
ASHES = {
    "coal A": (48, 23, 10, 10, 2, 1.1, 0.8, 1.6, 3, 0.5),
    "coal B": (54, 27, 7, 5, 1.5, 1.3, 0.5, 1.5, 1.7, 0.5),
    "lignite": (38, 16, 9, 22, 4, 0.8, 1.5, 1, 7, 0.7),
    "sludge": (42, 15, 12, 12, 3, 1, 1, 2.5, 1.5, 10),
    "bark": (35, 6, 4, 34, 6, 0.4, 1.6, 7, 2, 4),
    "peat": (50, 14, 14, 13, 2.5, 0.6, 1, 1.4, 1.5, 2),
}
# The true change of FT, in °C for each wt%. The models are never told it.
SLOPES = np.array([4, 11, -8, -5, -3, 5, -12, -6, 0, -4])
READING_STD_C, ANALYSIS_STD, DELIVERY_STD = 12.0, 0.012, 0.025
WELL_INSIDE_C = 50.0
START = datetime(2021, 1, 4, 6, tzinfo=UTC)


def true_ft_c(ash):
    return 1290 + (ash - ASHES["coal A"]) @ SLOPES + 0.12 * (ash[3] - 10) ** 2


@dataclass
class Material:
    name: str
    limit_c: float = np.inf
    level: np.ndarray = field(default_factory=lambda: np.zeros(len(OXIDES)))
    hidden_c: float = 0.0
    """What its minerals add, which no oxide shows."""
    ash: np.ndarray = field(default_factory=lambda: np.zeros(len(OXIDES)))
    ft_c: float = 0.0
    broken_since: int | None = None
    is_shown: bool = False
    tests: int = 0
    analysed_on: int = -1000

    def deliver(self, rng, is_eventful):
        self.level = 0.95 * self.level + rng.normal(0, 0.008, len(OXIDES))
        self.hidden_c *= 0.97
        if is_eventful and rng.random() < 0.02:
            self.level += rng.normal(0, 0.15, len(OXIDES))
        if is_eventful and rng.random() < 0.012:
            self.hidden_c += rng.choice([-70, 70, 120])
        ash = ASHES[self.name] * np.exp(self.level + rng.normal(0, DELIVERY_STD, len(OXIDES)))
        self.ash = 100 * ash / ash.sum()
        self.ft_c = true_ft_c(self.ash) + self.hidden_c


class SimulatedPlant:
    """`run_due` is the function that does the jobs, so that any release can be tried."""

    def __init__(self, folder, run_due, seed, weeks, materials=6, contests=True):
        self.folder, self.run_due, self.weeks = Path(folder), run_due, weeks
        self.lanes = ("update", "contest", "update") if contests else ("update",)
        self.rng, self.path = np.random.default_rng(seed), self.folder / "plant.db"
        self.materials = [Material(name) for name in list(ASHES)[:materials]]
        margins_c = self.rng.permutation([70, 100, 55, 85, 30, 10][:materials])
        for each, margin_c in zip(self.materials, margins_c, strict=True):
            each.limit_c = round(true_ft_c(np.array(ASHES[each.name])) + margin_c)
        self.other_lab_c = -60 if seed % 2 else 40
        self.reports, self.tally = defaultdict(list), Counter()

    def live(self):
        """Return the tally of material-days."""
        stopped_until = -1
        # Only the melting model bears on these limits.
        with only_models("melting"), time_machine.travel(START) as clock:
            for day in range(-7 * 8, 7 * self.weeks):
                clock.move_to(START + timedelta(days=max(day, 0)))
                if day % 7 == 0:
                    self._deliver(day)
                if day < 0:
                    continue
                self._report(day)
                if day and self.rng.random() < 0.005:
                    stopped_until = day + self.rng.integers(2, 10)
                if day > stopped_until:
                    self._run_jobs(day)
                clock.shift(timedelta(hours=2))
                self._count(day, is_running=day > stopped_until)
        return self.tally

    def _deliver(self, day):
        rng, is_other_lab = self.rng, day > 3.5 * self.weeks
        for each in self.materials:
            each.deliver(rng, is_eventful=day > 0)
            if each.ft_c <= each.limit_c:
                each.broken_since, each.is_shown = None, False
            elif each.broken_since is None:
                each.broken_since = day
            row = {"sample": f"{each.name} {day}", "material": each.name, "atmosphere": "reducing"}
            row |= {
                "sampled_at": (START + timedelta(days=day)).date(),
                "source": "AB"[is_other_lab],
            }
            analysis = each.ash * np.exp(rng.normal(0, ANALYSIS_STD, len(OXIDES)))
            kind = rng.choice(["all", "ash", "test", "partial"], p=[0.8, 0.07, 0.07, 0.06])
            given = {"test": 0, "partial": 2}.get(kind, len(OXIDES))
            row |= dict(zip(OXIDES[:given], analysis.round(2), strict=False))
            if kind != "ash":
                read_c = each.ft_c + is_other_lab * self.other_lab_c + rng.normal(0, READING_STD_C)
                typo_c = rng.choice([-100, 100, 270]) if rng.random() < 0.015 else 0
                row["ft_c"] = round(read_c + typo_c)
            delay = rng.integers(8, 20) if rng.random() < 0.05 else 1
            self.reports[max(day + delay, 0)].append((each, day, row))

    def _report(self, day):
        if not (reports := self.reports.pop(day, [])):
            return
        with (file := self.folder / "report.csv").open("w", newline="") as out:
            columns = dict.fromkeys(column for *_, row in reports for column in row)
            writer = csv.DictWriter(out, columns)
            writer.writeheader()
            writer.writerows(row for *_, row in reports)
        self._command("import", file)
        for each, sampled_on, row in reports:
            each.tests += "ft_c" in row
            each.analysed_on = (
                max(each.analysed_on, sampled_on) if "CaO" in row else each.analysed_on
            )
            of_the_break = each.broken_since is not None and sampled_on >= each.broken_since
            each.is_shown |= of_the_break and row.get("ft_c", 0) > each.limit_c

    def _command(self, *arguments):
        with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()) as said:
            code = execute(["--db", str(self.path), *map(str, arguments)])
        assert code == 0, said.getvalue()

    def _run_jobs(self, day):
        for each in self.materials if day == 0 else ():
            self._command("limit", each.name, f"ft_c<={each.limit_c}")
        with closing(Database(str(self.path))) as database:
            for lane in self.lanes:
                results = self.run_due(database, Settings(workers=1), lanes=(lane,))
                assert all(result.status == "succeeded" for _, result in results), results

    def _count(self, day, is_running):
        green = self._green()
        for each in self.materials:
            is_green, breaks = each.name in green, each.ft_c > each.limit_c
            is_well_measured = each.tests >= 8 and day - each.analysed_on <= 14
            is_inside = is_well_measured and each.ft_c <= each.limit_c - WELL_INSIDE_C
            self.tally.update(
                days=1,
                green=int(is_green),
                broken=int(breaks),
                green_but_broken=int(is_green and breaks),
                green_though_shown=int(is_green and each.is_shown),
                inside=int(is_inside),
                inside_and_green=int(is_inside and is_green),
                inside_with_jobs=int(is_inside and is_running),
                inside_with_jobs_and_green=int(is_inside and is_running and is_green),
            )

    def _green(self):
        """Read the view as the plant does, with SQLite's clock set to the simulated one."""

        def stamp(_, modifier):
            number, unit = ("0 seconds" if modifier == "now" else modifier).split()
            return str(datetime.now(UTC).replace(tzinfo=None) + timedelta(**{unit: int(number)}))

        with closing(sqlite3.connect(self.path)) as connection:
            connection.create_function("datetime", 2, stamp)
            connection.create_function("strftime", 2, stamp)
            query = "SELECT material FROM latest_predictions WHERE limit_status = 'within'"
            return {name for (name,) in connection.execute(query)}
