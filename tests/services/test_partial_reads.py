"""A question reads only the records that bear on it, and gets what the whole lab would give."""

from contextlib import closing
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest

from app.intake.tables.options import TableOptions
from app.intake.tables.read import read_table
from app.services.lab import snapshot
from app.services.lab.snapshot import read_lab, recording_times
from app.services.models.ash_based import training_rows
from app.services.planning.what_if import what_if
from app.services.predicting.from_table import predict_table
from app.services.predicting.predictor import Predictor, read_predictor
from app.services.recording.files import FileOptions, import_file
from app.services.recording.intent import Intent
from app.settings import Settings
from app.store.database import Database
from app.store.log import Author
from app.store.record_kinds import ASH, MELTING
from app.store.schema.measurements import changes
from app.store.sql import add
from jobs.demo.simulation import COAL_STEPS, SLUDGE_STEPS, SimulatedLab, mix, table
from tests.support.plant import COAL, WASTE, as_csv

SETTINGS = Settings.model_construct(workers=1)
TODAY = datetime.now(UTC).date()
PLAIN = list("abcdefg")
# "abc" holds its parts only through other blends, "de" once held "f", and nobody sampled "ag".
RECIPES = (
    ("ab", "2020-01-01", {"a": 60, "b": 40}),
    ("ac", "2020-01-01", {"a": 50, "c": 50}),
    ("abc", "2020-01-01", {"ab": 50, "ac": 50}),
    ("de", "2020-01-01", {"d": 70, "e": 25, "f": 5}),
    ("de", str(TODAY - timedelta(3)), {"d": 70, "e": 30}),
    ("ag", "2020-01-01", {"a": 50, "g": 50}),
)
TESTED_BLENDS = ["ab", "abc", "de"]


def _samples(random, lab):
    """Simulated. Some have no date, and the blends read far above their ashes."""
    ashes = {name: mix([(COAL, n / 6), (WASTE, 1 - n / 6)]) for n, name in enumerate(PLAIN)}
    for number, name in enumerate([*PLAIN, *random.permutation((PLAIN + TESTED_BLENDS) * 2)]):
        day = TODAY - timedelta(int(random.integers(5, 12)))
        row = {"sample": f"s{number}", "material": name, "source": "ours" if name != "g" else "x"}
        row |= {"sampled_at": str(day)} if random.random() < 0.7 else {}
        if name in PLAIN:
            ash = lab.lot_of(ashes[name])
            fuel = {"moisture_pct": 2, "ash_pct": 10 + number}
            yield row | ash | fuel | lab.melting_points(ash)
        else:
            yield row | {"ft_c": 1480 + number, "atmosphere": "reducing"}


@pytest.fixture(scope="module")
def predictor(tmp_path_factory):
    random, lab = np.random.default_rng(0), SimulatedLab(0)
    rows = list(_samples(random, lab))
    recipes = [
        {"blend": blend, "valid_from": day, "component": name, "share_pct": pct}
        for blend, day, parts in RECIPES
        for name, pct in parts.items()
    ]
    uploads = [table("1.csv", rows[:7]), table("recipes.csv", recipes), table("2.csv", rows[7:])]
    for name, coal in {"a": 1, "b": 0, "ab": 0.6}.items():
        uploads.append(lab.tg_run(name, [(COAL_STEPS, coal), (SLUDGE_STEPS, 1 - coal)]))
    with closing(Database(str(tmp_path_factory.mktemp("parts") / "lab.db"))) as database:
        for upload in uploads:
            import_file(database, upload, FileOptions(TableOptions()), Intent(Author("lab")))
        yield read_predictor(database, SETTINGS)


def _both_ways(monkeypatch, ask):
    partly = ask()
    monkeypatch.setattr(Predictor, "about", lambda self, materials: self)
    return [[row | {"predicted_at": None} for row in rows] for rows in (partly, ask())]


@pytest.mark.parametrize(
    "shares_pct",
    [{"a": 60, "b": 40}, {"a": 55, "b": 20, "c": 25}, {"d": 70, "e": 30}, {"ac": 50, "g": 50}],
    ids="+".join,
)
def test_a_recipe_gets_the_rows_that_the_whole_lab_gives(predictor, monkeypatch, shares_pct):
    partly, wholly = _both_ways(monkeypatch, lambda: what_if(predictor, shares_pct).rows)
    assert partly == wholly
    assert any("reference lab" in (row["note"] or "") for row in partly)


def test_a_table_gets_the_rows_that_the_whole_lab_gives(predictor, monkeypatch):
    content = as_csv(
        {"sample": "b"} | WASTE,
        {"blend": "new", "component": "ab", "share_pct": 95},
        {"blend": "new", "component": "b", "share_pct": 5},
    ).encode()
    read = read_table("trial.csv", content, TableOptions(for_prediction=True))
    partly, wholly = _both_ways(monkeypatch, lambda: predict_table(predictor, read, "trial.csv"))
    assert partly == wholly
    assert {row["material"] for row in partly} == {"b", "new"}


@pytest.mark.parametrize(
    ("asked", "read"),
    [([], []), (["g"], ["g"]), (["e"], ["d", "e", "f", "de"]), (["c"], [*"abc", "ab", "abc"])],
)
def test_only_the_parts_and_the_tested_blends_that_hold_them_are_read(predictor, asked, read):
    assert set(predictor.about(asked).lab.samples["material"]) == set(read)


def test_the_newest_tests_have_the_ashes_that_the_whole_lab_gives(predictor, monkeypatch):
    monkeypatch.setattr(snapshot, "MOST_TESTED", 8)

    def ashes(scene):
        _, found = training_rows(scene, MELTING)
        return dict(zip(found["sample"], found["ashes"].wt_pct.tolist(), strict=True))

    newest, every = ashes(predictor.scenes.tested(MELTING)), ashes(predictor.scene)
    assert {f"s{number}" for number in range(19, 27)} <= newest.keys() < every.keys()
    assert newest == {name: every[name] for name in newest}


def test_a_part_that_is_read_later_is_of_the_same_moment(plant):
    plant.record(as_csv({"sample": "1", "material": "coal"} | COAL))
    earlier = read_predictor(plant.database, plant.settings)
    plant.record(as_csv({"sample": "2", "material": "coal"} | WASTE))
    plant.do("retract", "1", "--reason", "wrong coal")
    assert earlier.about(["coal"]).lab.labelled(ASH)["sample"].tolist() == ["1"]


def test_some_changes_rise_in_time_as_all_do_after_the_clock_was_set_back(plant):
    with plant.database.writing() as connection:
        for day in (1, 9, 2, 3, 10, 4):
            made_at = datetime(2026, 1, day, tzinfo=UTC)
            add(connection, changes, action="import", made_at=made_at, made_by="lab")
        every, some = recording_times(connection), recording_times(connection, [4])
        assert some[4] == every[4] == every[2]
        assert 3 not in some.index
        assert read_lab(plant.database, connection, (), materials=["coal"]).samples.empty
