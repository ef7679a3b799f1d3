import csv
import io
from contextlib import closing

import openpyxl
import pytest

from app.services.lab.analyses import Analyses
from app.services.lab.snapshot import read_lab
from app.store.database import Database
from app.store.record_kinds import READINGS
from jobs.demo.simulation import COAL_STEPS, SimulatedLab
from tests.support.plant import COAL, WASTE, as_csv

FORMULA = "=SUM(A1)"


@pytest.fixture
def filled(plant):
    dated = {"material": "coal", "sampled_at": "2026-05-04 08:30", "source": "lab A"}
    plant.record(
        as_csv(
            {"sample": "007", **dated, **COAL, "SO3": "<0.01", "BaO": 0.2, "ft_c": ">1500"},
            {"sample": FORMULA, **WASTE, "P2O5": "n.d.", "ash_pct": 12.345, "it_c": 1100},
        )
    )
    plant.record("sample,temperature_c,viscosity_pa_s\n007,1400,31.5\n007,1500,1.234\n")
    for share in (70, 60):
        plant.record(f"blend,component,share_pct\nmix,coal,{share}\nmix,{FORMULA},{100 - share}\n")
    for seed in (0, 1):
        run = SimulatedLab(seed).tg_run("", [(COAL_STEPS, 1)]).content
        plant.record(run, "--sample", FORMULA, "--atmosphere", "air", name=f"{seed}.csv")
    return plant


@pytest.mark.parametrize("name", ["all.csv", "all.xlsx"])
def test_exported_measurements_import_again_unchanged(filled, plant_on, name):
    filled.do("export", "measurements", "-o", name)
    filled.do("export", "runs", "-o", "runs")
    files = [name, *sorted((filled.folder / "runs").iterdir())]
    assert filled.do("import", *files).err.count("nothing new") == 3
    with closing(Database("copy.db")) as empty:
        copy = plant_on(empty)
        copy.do("import", *files)
        assert copy.do("export", "measurements").out == filled.do("export", "measurements").out
        runs = "SELECT curve_sha256, gas, heating_rate_c_min FROM tg_runs ORDER BY id"
        assert copy.sql(runs) == filled.sql(runs)


def test_a_name_that_starts_with_an_equals_sign_stays_text(filled):
    filled.run()
    for what in ("measurements", "predictions", "history"):
        filled.do("export", what, "-o", f"{what}.xlsx")
        book = openpyxl.load_workbook(filled.folder / f"{what}.xlsx")
        cells = [cell for sheet in book for row in sheet for cell in row if cell.value == FORMULA]
        assert {cell.data_type for cell in cells} == {"s"}
        rows = list(csv.reader(io.StringIO(filled.do("export", what).out)))
        assert not any(cell.startswith("=") for row in rows for cell in row)
    assert len(rows) - 1 == filled.count("prediction_history")


def test_an_export_overwrites_nothing_unless_told_to(sqlite_plant):
    kept = sqlite_plant.file("mine")
    assert "exists already" in sqlite_plant.refused("export", "template", "-o", kept)
    assert kept.read_text() == "mine"
    itself = ("export", "predictions", "-o", sqlite_plant.database.path, "--overwrite")
    assert "the database itself" in sqlite_plant.refused(*itself)


def test_one_blends_export_trains_the_same_models_in_a_new_database(sqlite_plant, plant_on):
    """Its undated sample was taken under the first recipe, and the first analysis of the coal."""
    plant, recipe = (
        sqlite_plant,
        "blend,component,share_pct,basis\nmix,coal,{},ash\nmix,waste,{},ash\n",
    )
    plant.record(as_csv({"sample": "coal"} | COAL, {"sample": "waste"} | WASTE))
    plant.record(recipe.format(90, 10))
    plant.record("sample,material,ft_c\nm1,mix,1750\nm2,mix,2300\nother,peat,1200\n")
    plant.record(SimulatedLab(0).tg_run("", [(COAL_STEPS, 1)]).content, "--sample", "coal")
    plant.do("confirm", "m1")
    plant.record(recipe.format(10, 90))
    plant.record(as_csv({"sample": "later", "material": "coal"} | WASTE))
    for what, name in (("runs", "runs.zip"), ("measurements", "mix.xlsx")):
        plant.do("export", what, "--material", "mix", "-o", name)
    with closing(Database("copy.db")) as empty:
        copy = plant_on(empty)
        copy.do("import", "runs.zip", "mix.xlsx")
        with empty.reading() as connection:
            lab = read_lab(empty, connection, READINGS)
        assert [row["sample"] for row in copy.ask("suspects")] == ["m2"]
    assert lab.materials == {"coal", "waste", "mix"} and len(lab.readings["tg"]) == 1
    ashes, _ = Analyses(lab).of_samples(lab.readings["melting"]["sample_id"].to_numpy())
    assert ashes.column("CaO").tolist() == [pytest.approx(12)]
