"""Random sequences of changes, against a plain model of what should then be in force."""

import io
import random
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC

import numpy as np
import pytest
from PIL import Image

from app.errors import RefusedError
from app.intake.fields import read_fields
from app.intake.records import TgRun
from app.intake.tables.options import TableOptions
from app.intake.tg.from_plot import PlotRun
from app.services.lab.snapshot import read_lab
from app.services.recording import audit_trail, picture_review
from app.services.recording.files import FileOptions, import_file
from app.services.recording.forms import replace_record
from app.services.recording.intent import Intent
from app.services.recording.pictures import About
from app.services.recording.renaming import rename
from app.services.recording.retraction import retract
from app.services.recording.tables import Upload
from app.services.recording.undo import reverse
from app.services.training.refit import refit_now
from app.store import log
from app.store.record_kinds import MELTING, TG
from app.thermal.data import Ramp
from tests.support.plant import as_csv, series

TECH = log.Author("tech", "to see")
SAMPLES, MATERIALS = "abc", ("coal", "peat")
SERVED = "SELECT value, model_version FROM latest_predictions WHERE quantity = 'next_ft_c'"
FIRST_READINGS = [1190, 1204, 1250, 1212]
CHOICES = {"it_c": (1100, 1110), "ft_c": (1200, 1210, 1220)}


@dataclass
class Model:
    """One melting test a sample, and one run a picture."""

    materials: dict = field(default_factory=dict)
    tests: dict = field(default_factory=dict)
    sheets: dict = field(default_factory=dict)
    """The changes that each test owes something to."""
    withdrawn: list = field(default_factory=list)
    corrected: list = field(default_factory=list)
    runs: dict = field(default_factory=dict)
    """By picture in force, the sample of its run or None."""
    new_names: dict = field(default_factory=dict)

    def table(self, number, rows, correct):
        for sample, values in rows.items():
            old, asked_back = self.tests.get(sample, {}), correct and len(rows) == 1
            if not asked_back and not values.items() <= old.items():
                if any(s == sample and values.items() <= v.items() for s, v in self.withdrawn):
                    continue
                stale = {p for s, v in self.corrected if old and s == sample for p in v.items()}
                values = dict(values.items() - (stale - old.items()))
            if values and (correct or all(old.get(n, v) == v for n, v in values.items())):
                self.sheets[sample] = {number, *(self.sheets[sample] if old else ())}
                self.set(sample, old | values, remember=correct)

    def set(self, sample, values, remember):
        if remember and (old := self.tests.get(sample)) and old != values:
            self.withdrawn.append((sample, old))
            self.corrected.append((sample, old))
        self.tests[sample] = values
        self.materials.setdefault(sample, self.new_names.get(MATERIALS[0], MATERIALS[0]))

    def edit(self, number, sample, sheets, had_ft, ft_c):
        old = self.tests.get(sample)
        if old and sheets & self.sheets[sample] and ("ft_c" in old or not had_ft):
            self.set(sample, old | {"ft_c": ft_c}, remember=True)

    def retract(self, number, sample):
        if sample in self.tests:
            self.withdrawn.append((sample, self.tests.pop(sample)))

    def rename(self, number, old, new):
        self.materials = {s: new if m == old else m for s, m in self.materials.items()}
        self.new_names = {o: new if n == old else n for o, n in self.new_names.items()} | {old: new}
        self.new_names.pop(new, None)

    def picture(self, number):
        self.runs[number] = None

    def accept(self, number, picture, sample):
        if picture in self.runs:
            self.runs[picture] = sample

    def reject(self, number, picture):
        self.runs.pop(picture, None)

    def in_force(self):
        tests = {sample: (self.materials[sample], test) for sample, test in self.tests.items()}
        return tests, sorted(filter(None, self.runs.values()))


class Machine:
    def __init__(self, plant, seed):
        self.plant, self.database, self.random = plant, plant.database, random.Random(seed)
        self.made, self.undone, self.pictures, self.seen = {}, set(), {}, {}

    def model(self):
        model = Model()
        for number, (what, *arguments) in self.made.items():
            if number not in self.undone:
                getattr(model, what)(number, *arguments)
        return model

    def position(self):
        with self.database.reading() as connection:
            return log.position(connection)

    def in_force(self, at=None):
        with self.database.reading() as connection:
            lab = read_lab(self.database, connection, (MELTING, TG), at)
        rows = lab.labelled(MELTING).to_dict("records")
        tests = {
            row["sample"]: (row["material"], {n: row[n] for n in CHOICES if row[n] > 0})
            for row in rows
        }
        runs = sorted(lab.labelled(TG)["sample"])
        assert len(rows) == len(tests) and set(lab.samples["sample"]) == {*tests, *runs}
        return tests, runs

    def step(self):
        moves = [self.table] * 5 + [self.reverse] * 5 + [self.accept] * 2
        moves += [self.edit, self.retract, self.rename, self.picture, self.reject]
        before = self.position()
        with suppress(RefusedError):
            if (made := self.random.choice(moves)()) and self.position() > before:
                self.made[self.position()] = made
        self.seen[self.position()] = self.in_force()
        assert self.seen[self.position()] == self.model().in_force(), (self.made, self.undone)

    def table(self):
        pick, correct = self.random, self.random.random() < 0.4
        rows = {
            sample: {
                n: pick.choice(CHOICES[n]) for n in pick.sample([*CHOICES], pick.randint(1, 2))
            }
            for sample in pick.sample(SAMPLES, pick.randint(1, 3))
        }
        named = {"material": MATERIALS[0], "note": self.position()}
        text = as_csv(*({"sample": sample} | named | values for sample, values in rows.items()))
        upload = Upload("lab.csv", text.encode())
        import_file(self.database, upload, FileOptions(TableOptions()), Intent(TECH, correct))
        return "table", rows, correct

    def edit(self):
        model, sample = self.model(), self.random.choice(SAMPLES)
        if test := model.tests.get(sample):
            with self.database.reading() as connection:
                trail = audit_trail.sample_trail(connection, sample)
            (record,) = (r["record"] for r in trail if not r["ended_at"] and r["record"][0] == "m")
            ft_c = self.random.choice(CHOICES["ft_c"])
            table = read_fields([test | {"sample": sample, "ft_c": ft_c}], UTC)
            replace_record(self.database, sample, record, table, TECH, set())
            return "edit", sample, model.sheets[sample], "ft_c" in test, ft_c
        return None

    def retract(self):
        retract(self.database, [sample := self.random.choice(SAMPLES)], TECH)
        return "retract", sample

    def rename(self):
        old, new = self.random.sample(MATERIALS, 2)
        rename(self.database, "material", old, new, TECH, merge=True)
        return "rename", old, new

    def picture(self):
        Image.new("RGB", (300 + self.position(), 300)).save(file := io.BytesIO(), "PNG")
        upload = Upload("plot.png", file.getvalue())
        import_file(self.database, upload, FileOptions(TableOptions()), Intent(TECH))
        with self.database.reading() as connection:
            self.pictures[self.position()] = picture_review.pictures(connection)[0].id
        return ("picture",)

    def accept(self):
        if self.pictures:
            picture, sample = self.random.choice([*self.pictures]), self.random.choice("xy")
            picture_review.accept(self.database, self.pictures[picture], TECH, About(sample))
            return "accept", picture, sample
        return None

    def reject(self):
        if self.pictures:
            picture = self.random.choice([*self.pictures])
            picture_review.reject(self.database, self.pictures[picture], TECH)
            return "reject", picture
        return None

    def reverse(self):
        if self.made:
            what, *arguments = self.made[number := self.random.choice([*self.made])]
            if what != "accept" or arguments[0] not in self.undone:
                reverse(self.database, str(number), TECH, redo=number in self.undone)
                self.undone ^= {number}


class Chooser:
    """Promotions and rollbacks of one material's trend, among new readings and their undos."""

    def __init__(self, plant, seed):
        self.plant, self.random = plant, random.Random(seed)
        self.readings, self.undone, self.forecasts, self.held = {}, set(), {}, []
        plant.record(series("slag", FIRST_READINGS))
        self.check()

    def step(self):
        moves = [self.measure, self.promote, *[self.roll_back] * 2 * bool(self.held)]
        self.random.choice([*moves, *[self.reverse] * bool(self.readings)])()
        self.check()

    def check(self):
        refit_now(self.plant.database, "trend", self.plant.settings, {})
        ((value, version),) = self.plant.sql(SERVED)
        counting = [ft_c for number, ft_c in self.readings.items() if number not in self.undone]
        due = (
            self.forecasts[self.held[-1]] if self.held else gm11([*FIRST_READINGS, *counting][-4:])
        )
        assert value == pytest.approx(due, abs=0.1), (self.held, self.readings, self.undone)
        self.forecasts[version] = due

    def measure(self):
        ft_c = self.random.randrange(1181, 1260, 2)
        self.plant.record(series("slag", [ft_c], first=5 + len(self.readings)))
        self.readings[self.plant.count("changes")] = ft_c

    def reverse(self):
        number = self.random.choice([*self.readings])
        reverse(self.plant.database, str(number), TECH, redo=number in self.undone)
        self.undone ^= {number}

    def promote(self):
        if others := [version for version in self.forecasts if [version] != self.held[-1:]]:
            self.held.append(self.random.choice(others))
            self.plant.do("promote", self.held[-1], "--reason", "to see")

    def roll_back(self):
        self.plant.do("rollback", "trend", "--reason", "to see")
        self.held.pop()


def gm11(readings):
    """The next value by GM(1,1), as in any textbook."""
    total = np.cumsum(readings)
    slope, b = np.polyfit((total[1:] + total[:-1]) / 2, readings[1:], 1)
    return (b + slope * readings[0]) * np.exp(3 * slope) * np.expm1(slope) / slope


@pytest.fixture(autouse=True)
def each_picture_shows_one_curve_of_its_own(monkeypatch):
    def plot_runs(shown, about):
        temperature_c = np.linspace(50, 900, 30)
        ramp = Ramp(temperature_c, np.linspace(100, 20 + shown.id, 30), 20.0)
        return [PlotRun(label=None, curves=(0,), run=TgRun(ramp, 20.0))]

    monkeypatch.setattr(picture_review, "plot_runs", plot_runs)


def test_the_number_served_is_that_of_the_last_choice_that_stands(plant):
    chooser = Chooser(plant, plant.database.engine.name)
    for _ in range(12):
        chooser.step()
    assert len(chooser.forecasts) > 2


def test_the_records_in_force_are_those_of_the_changes_that_count(plant):
    machine = Machine(plant, plant.database.engine.name)
    for _ in range(45):
        machine.step()
    assert machine.undone and len(machine.made) > 10
    for position, then in machine.seen.items():
        assert machine.in_force(position) == then
