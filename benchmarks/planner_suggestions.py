"""Do the suggested blends narrow the intervals more than others? On simulated measurements.

python -m benchmarks.planner_suggestions [DATA_FOLDER] [--seed N] [--plants N]
"""

import argparse
import shutil
import tempfile
from collections import defaultdict
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from app.arrays import Floats
from app.services.limits.subject import Subject
from app.services.models.binding import WHOLE, Scene
from app.services.models.registry import binding_of
from app.services.planning.request import ANY_RUNS
from app.services.planning.tg_conditions import one_conditions
from app.services.planning.what_to_measure import what_to_measure
from app.services.predicting.predictor import Predictor, Scenes
from app.services.predicting.route import read_subjects
from app.services.training.scopes import scopes_of
from app.store.database import Database
from app.store.versions import Version
from benchmarks.planner_plant import SETTINGS, public_ashes, store
from jobs.demo.simulation import COAL_STEPS, SLUDGE_STEPS, SimulatedLab, mix, table
from tests.support.needs import SHARED_DATA

Shares = dict[str, float]

JUDGED = {
    "melting": Subject("ft_c"),
    "viscosity": Subject("viscosity_pa_s", 1400.0),
    "dtg": Subject("burnout_c"),
}
MATERIALS = ("coal", "sludge", "wood", "straw")
STEPS = {"coal": COAL_STEPS, "sludge": SLUDGE_STEPS}
MEASURED_BEFORE, MEASURED_NEXT, DRAWS, REACH_PCT = 3, 3, 3, 10.0


class Refitted(Predictor):
    """Answers with each model's default method, fitted to the lab as it stands."""

    @classmethod
    def of(cls, database: Database) -> "Refitted":
        with database.reading() as connection:
            return cls(database, SETTINGS, Scenes(database, connection, SETTINGS), {})

    def live(self, model: str, scope: str = WHOLE) -> Version | None:
        if model != "dtg" and model not in self._fitted:
            binding = binding_of(model)
            data = scopes_of(binding, Scene(self.lab, self.atmosphere))[WHOLE]
            self._fitted[model] = data.fit(binding.model.default_method, 0)
        return self._fitted.get(model)


@dataclass
class Plant:
    """Three recipes of four public ashes, or of two fuels, and a few blends measured already."""

    model: str
    ashes: dict[str, dict[str, float]]
    rng: np.random.Generator

    def __post_init__(self) -> None:
        self.lab = SimulatedLab(int(self.rng.integers(2**31)))
        self.recipes = [self.any_blend() for _ in range(3)]

    def any_blend(self) -> Shares:
        count = int(self.rng.integers(2, min(len(self.ashes), 3) + 1))
        names = sorted(self.rng.choice(list(self.ashes), count, replace=False).tolist())
        return dict(zip(names, 100 * self.rng.dirichlet(np.full(count, 1.5)), strict=True))

    def near(self, recipe: Shares, count: int) -> Floats:
        moves = self.rng.uniform(-REACH_PCT, REACH_PCT, (count, len(recipe)))
        shares = (list(recipe.values()) + moves - moves.mean(axis=1, keepdims=True)).clip(0.5)
        return shares / shares.sum(axis=1, keepdims=True)

    def any_nearby_blend(self) -> Shares:
        recipe = self.recipes[self.rng.integers(len(self.recipes))]
        return dict(zip(recipe, 100 * self.near(recipe, 1)[0], strict=True))

    def open(self, database: Database) -> None:
        rows = [{"sample": name, "ash_pct": 20, **ash} for name, ash in self.ashes.items()]
        store(database, [table("ashes.csv", rows)])
        if self.model == "dtg":
            store(database, [self.lab.tg_run(n, [(s, 1.0)]) for n, s in STEPS.items()], "air")
        _store_recipes(database, "line", self.recipes)
        self.measure(database, "earlier", [self.any_blend() for _ in range(MEASURED_BEFORE)])

    def measure(self, database: Database, label: str, blends: list[Shares]) -> None:
        for name, blend in zip(_store_recipes(database, label, blends), blends, strict=True):
            ash = mix([(self.ashes[material], pct / 100) for material, pct in blend.items()])
            if self.model == "dtg":
                upload = self.lab.tg_run(name, [(STEPS[n], blend.get(n, 0) / 100) for n in STEPS])
            else:
                melts = self.model == "melting"
                rows = [self.lab.melting_points(ash)] if melts else self.lab.viscosities(ash)
                upload = table(f"{name}.csv", [{"sample": name} | row for row in rows])
            store(database, [upload], "air" if self.model == "dtg" else None)

    def width(self, database: Database, places: list[Floats]) -> float:
        """The mean width of the 90% intervals near the recipes."""
        predictor, subject, widths = Refitted.of(database), JUDGED[self.model], []
        for recipe, shares in zip(self.recipes, places, strict=True):
            runs = one_conditions(predictor.scene, list(recipe), ANY_RUNS)
            question = predictor.question(subjects=[subject], whole=False, runs=runs)
            feeds = predictor.feeds(list(recipe)).mixed(shares, "fuel")
            found = read_subjects(question, feeds)[subject]
            in_logs = self.model == "viscosity"
            widths.append(np.log(found.high / found.low) if in_logs else found.high - found.low)
        return float(np.mean(widths))


def _store_recipes(database: Database, label: str, blends: list[Shares]) -> list[str]:
    names = [f"{label} {number}" for number in range(len(blends))]
    rows = [
        {"blend": name, "component": material, "share_pct": round(pct, 2)}
        for name, blend in zip(names, blends, strict=True)
        for material, pct in blend.items()
    ]
    store(database, [table(f"{label}.csv", rows)])
    return names


def narrowings(plant: Plant, home: Path) -> dict[str, float]:
    """For each way to choose, the per cent by which the intervals narrow after a refit."""
    places = [plant.near(recipe, 100) for recipe in plant.recipes]
    with closing(Database(str(home / "before.db"))) as database:
        plant.open(database)
        before = plant.width(database, places)
        lines = [f"line {number}" for number in range(len(plant.recipes))]
        suggested = what_to_measure(Refitted.of(database), lines, [plant.model], MEASURED_NEXT)
    choices = {
        "suggested": lambda: [each.shares_pct for each in suggested],
        "any blends": lambda: [plant.any_blend() for _ in range(MEASURED_NEXT)],
        "any nearby": lambda: [plant.any_nearby_blend() for _ in range(MEASURED_NEXT)],
    }
    found = defaultdict(list)
    for way, choose in choices.items():
        for _ in range(DRAWS):
            with closing(Database(str(shutil.copy(home / "before.db", home / "after.db")))) as copy:
                plant.measure(copy, "next", choose())
                found[way].append(100 * (1 - plant.width(copy, places) / before))
    return {way: float(np.mean(each)) for way, each in found.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=SHARED_DATA)
    parser.add_argument("--seed", type=int, default=100)
    parser.add_argument("--plants", type=int, default=10)
    options = parser.parse_args()
    public = public_ashes(options.folder)
    for model in JUDGED:
        results = []
        for seed in range(options.seed, options.seed + options.plants):
            names = tuple(STEPS) if model == "dtg" else MATERIALS
            chosen = public.sample(len(names), random_state=seed).set_axis(list(names))
            ashes = {name: chosen.loc[name].to_dict() for name in names}
            with tempfile.TemporaryDirectory() as home:
                plant = Plant(model, ashes, np.random.default_rng(seed))
                results.append(narrowings(plant, Path(home)))
        for way in results[0]:
            wins = sum(each["suggested"] > each[way] for each in results)
            print(
                f"{model}, {way}: {np.mean([each[way] for each in results]):.1f}% narrower"
                + ("" if way == "suggested" else f"; suggested wins {wins} of {len(results)}"),
                flush=True,
            )


if __name__ == "__main__":
    main()
