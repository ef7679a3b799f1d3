import pytest

from app.services.lab.analyses import Analyses
from app.services.lab.snapshot import read_lab
from app.store.record_kinds import CRITICAL, MELTING, READINGS

SHEET = """sample,source,simulated,SiO2,CaO,B2O3,F,ZnO,chlorine_pct,ft_c,tcv_c,atmosphere
a,simulated flue gas rig,,50,30,15,<1,2,0.3,,,
a,lab B,,,,,,,,1200,1310,reducing
b,lab C,yes,60,40,,,,,1300,,
"""


def lab_of(plant):
    with plant.database.reading() as connection:
        return read_lab(plant.database, connection, READINGS)


def assert_holds_the_sheet(plant):
    lab = lab_of(plant)
    ashes = Analyses(lab).of_materials(["a"]).ashes
    assert [ashes.column(name)[0] for name in ("B2O3", "F", "ZnO")] == [15, 0.5, 2]
    assert lab.readings["fuel"]["chlorine_pct"].tolist() == [pytest.approx(0.3)]
    assert lab.readings["ash"]["source"].tolist() == ["simulated flue gas rig", "lab C"]
    assert lab.labelled(MELTING)["source"].tolist() == ["lab B", "lab C"]
    (critical,) = lab.labelled(CRITICAL)[["sample", "atmosphere", "tcv_c"]].to_numpy().tolist()
    assert critical == ["a", "reducing", 1310]
    assert lab.simulated_materials == {"b"}


def test_fluxes_chlorine_critical_temperatures_and_labs_reach_the_models(plant):
    plant.record(SHEET)
    assert_holds_the_sheet(plant)
    assert "nothing new" in plant.record(SHEET)


@pytest.mark.parametrize("name", ["out.csv", "out.xlsx"])
def test_an_export_keeps_them(sqlite_plant, plant_on, postgresql_database, name):
    sqlite_plant.record(SHEET)
    sqlite_plant.do("export", "measurements", "-o", name)
    other = plant_on(postgresql_database)
    other.do("import", name)
    assert_holds_the_sheet(other)
