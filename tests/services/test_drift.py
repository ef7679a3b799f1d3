import numpy as np
import pytest

from tests.services.test_lab_offsets import weekly
from tests.support.models import only_models
from tests.support.plant import COAL, WASTE, as_csv


@pytest.fixture(autouse=True)
def melting_models_only():
    with only_models("melting", "trend"):
        yield


def deliveries(first, last, source, shift_c=0, ash=COAL):
    rows = []
    for number in range(first, last):
        ft_c = round(1300 + shift_c + np.random.default_rng(number).normal(0, 8))
        sample = {"sample": f"w{number}", "material": "coal", "source": source}
        rows.append(sample | ash | {"it_c": ft_c - 100, "ft_c": ft_c, "atmosphere": "reducing"})
    return as_csv(*rows)


def alarms(plant):
    return plant.sql("SELECT material, source, offset_c FROM drift_history")


def test_a_lab_switch_is_blamed_on_the_lab_after_two_samples(plant):
    plant.record(deliveries(0, 8, "labA"))
    plant.run(["update", "contest"])
    for number in range(8, 12):
        plant.record(deliveries(number, number + 1, "labB", -60))
        plant.run()
        expected = [(None, "labB", pytest.approx(-60, abs=15))] if number > 8 else []
        assert alarms(plant) == expected
    (note,) = (row for row in plant.ask("status") if row["subject"] == "labB")
    assert "°C lower" in note["message"]


@pytest.mark.parametrize(
    "later",
    [
        [deliveries(8, 14, "labB")],
        [deliveries(8, 9, "labB", -200), deliveries(9, 10, "labB")],
        [deliveries(8, 14, "labB", -60, WASTE)],
        [deliveries(8, 14, "labA", -60)],
    ],
    ids=["it agrees", "one wild reading", "the ash changed too", "the same lab"],
)
def test_no_lab_is_blamed_without_cause(sqlite_plant, later):
    for table in (deliveries(0, 8, "labA"), *later):
        sqlite_plant.record(table)
    sqlite_plant.run()
    assert sqlite_plant.count("drift_history", "source IS NOT NULL") == 0


def test_a_material_that_shifts_after_a_lab_switch_is_still_noticed(sqlite_plant):
    plant = sqlite_plant
    plant.record(deliveries(0, 8, "labA"))
    plant.record(deliveries(8, 12, "labB", -60))
    plant.run(["update", "contest"])
    plant.record(deliveries(12, 17, "labB", -220))
    plant.run()
    assert {alarm[:2] for alarm in alarms(plant)} == {(None, "labB"), ("coal", None)}


def test_a_material_that_departs_from_the_others_at_a_lab_switch_has_drifted(sqlite_plant):
    plant = sqlite_plant
    plant.record(as_csv(*weekly(range(10), "A", coal=0, waste=0, peat=0)))
    plant.run()
    plant.record(as_csv(*weekly(range(10, 12), "B", coal=90)))
    plant.run()
    (finding,) = plant.sql("SELECT finding FROM drift_history")[0]
    assert "whether the lab or the material" in finding
    plant.record(
        as_csv(*weekly(range(10, 14), "B", waste=0, peat=0), *weekly([12, 13], "B", coal=90))
    )
    plant.run()
    assert plant.sql("SELECT material FROM drift_history WHERE source IS NULL") == [("coal",)]
