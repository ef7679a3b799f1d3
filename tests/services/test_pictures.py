import io
from functools import cache

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

from app.store.in_force import read_ramps
from jobs.demo.simulation import COAL_STEPS, SLUDGE_STEPS, SimulatedLab

FUELS = {"Coal": COAL_STEPS, "Sludge": SLUDGE_STEPS}
WHY = ("--reason", "blurred")


@cache
def true_run(name):
    return pd.read_csv(io.BytesIO(SimulatedLab(0).tg_run(name, [(FUELS[name], 1)]).content))


@cache
def plot_of(*names, legend=True):
    figure = Figure(figsize=(7, 5), dpi=110)
    axes = figure.subplots()
    for name in names:
        axes.plot("temperature_c", "mass_pct", data=true_run(name), label=name)
    axes.set(xlabel="Temperature (°C)", ylabel="Weight (%)")
    if legend:
        axes.legend(loc="lower left")
    figure.savefig(picture := io.BytesIO(), format="png")
    return picture.getvalue()


def runs_in_force(plant):
    return plant.sql(
        "SELECT s.name, r.gas, r.heating_rate_c_min FROM tg_runs r"
        " JOIN samples s ON s.id = r.sample_id WHERE r.retracted_in IS NULL ORDER BY s.name"
    )


def test_a_job_reads_a_picture_whose_legend_names_the_samples(sqlite_plant):
    plant = sqlite_plant
    plant.record("sample,ash_pct\ncoal,4\n")
    options = ("--heating-rate", 20, "--atmosphere", "air")
    plant.record(plot_of("Coal", "Sludge"), *options, name="report.png")
    assert runs_in_force(plant) == []
    plant.run()
    assert runs_in_force(plant) == [("Sludge", "air", 20), ("coal", "air", 20)]
    assert plant.told("coal", "peak_c")["value"] == pytest.approx(495, abs=10)
    with plant.database.reading() as connection:
        ramps = read_ramps(connection, [1, 2]).values()
    coal, truth = min(ramps, key=lambda ramp: ramp.mass_pct[-1]), true_run("Coal")
    expected = np.interp(coal.temperature_c, truth["temperature_c"], truth["mass_pct"])
    assert coal.mass_pct == pytest.approx(expected, abs=1)
    assert "nothing new" in plant.record(plot_of("Coal", "Sludge"), *options, name="report.png")
    plant.do("pictures", "reject", 1, *WHY)
    plant.run()
    assert runs_in_force(plant) == [] and plant.count("latest_predictions", "model = 'dtg'") == 0


def test_a_picture_without_a_heating_rate_trains_nothing_until_it_is_given(sqlite_plant):
    plant, picture = sqlite_plant, plot_of("Coal", legend=False)
    assert "What was the heating rate?" in plant.record(picture, name="peat.png")
    plant.run(["digitize"])
    (waiting,) = plant.ask("pictures", "list")
    assert waiting["state"] == "needs review" and "heating rate" in waiting["warning"]
    assert "heating rate" in plant.refused("pictures", "accept", 1)
    assert runs_in_force(plant) == []
    plant.record(picture, "--heating-rate", 10, name="peat.png")
    plant.run(["digitize"])
    assert runs_in_force(plant) == [("peat", "unknown", 10)]


def test_unlabelled_curves_wait_for_a_person_to_name_them(sqlite_plant):
    plant = sqlite_plant
    plant.record(plot_of("Coal", "Sludge", legend=False), "--heating-rate", 20, name="two.png")
    plant.run(["digitize"])
    assert runs_in_force(plant) == [] and "1 picture not yet in use" in plant.do("status").out
    plant.do("pictures", "show", 1, "--overlay", "check.png")
    assert (plant.folder / "check.png").read_bytes().startswith(b"\x89PNG")
    assert "no TG or DTG curve 7" in plant.refused("pictures", "accept", 1, "--curve", "7=x")
    plant.do("pictures", "accept", 1, "--curve", "2=peat", "--atmosphere", "N2")
    assert runs_in_force(plant) == [("peat", "N2", 20)]
    assert "--reason" in plant.refused("pictures", "accept", 1, "--curve", "1=peat")
    plant.do("pictures", "accept", 1, "--curve", "1=wood", *WHY)
    assert runs_in_force(plant) == [("wood", "N2", 20)]


@pytest.mark.parametrize(("undone", "state"), [("report.png", "undone"), (2, "needs review")])
def test_either_change_of_a_picture_is_undone_whole(plant, undone, state):
    plant.record(plot_of("Coal"), "--heating-rate", 20, "--sample", "c", name="report.png")
    plant.run(["digitize"])
    plant.do("undo", undone, *WHY)
    plant.run(["digitize"])
    assert [picture["state"] for picture in plant.ask("pictures", "list")] == [state]
    assert runs_in_force(plant) == [] and not plant.count("sample_labels", "retracted_in IS NULL")
    plant.do("redo", undone, *WHY)
    assert [picture["state"] for picture in plant.ask("pictures", "list")] == ["in use"]
    assert runs_in_force(plant) == [("c", "unknown", 20)]


def test_a_corrupt_picture_is_refused_at_import(sqlite_plant):
    sqlite_plant.refused("import", sqlite_plant.file(plot_of("Coal")[:2000], "cut.png"))
    assert sqlite_plant.count("files") == 0
