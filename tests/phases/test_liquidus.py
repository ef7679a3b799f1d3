import numpy as np
import pytest

from app.ash.composition import Ashes
from app.phases.liquidus import liquidus
from tests.phases.ashes import ash

COAL = {"SiO2": 50, "Al2O3": 20, "Fe2O3": 20, "CaO": 6, "MgO": 1, "K2O": 2, "TiO2": 1}
LIME_RICH = {"SiO2": 30, "Al2O3": 10, "Fe2O3": 4, "CaO": 53, "MgO": 3}


def liquidus_c(**pct):
    return liquidus(ash(**pct), "reducing").temperature_c[0]


@pytest.mark.parametrize(
    ("pct", "known_c", "solid"),
    [
        ({"CaO": 100}, 2613, "lime"),
        ({"SiO2": 100}, 1723, "silica"),
        ({"CaO": 40.9, "Al2O3": 37.2, "SiO2": 21.9}, 1593, "melilite"),
        ({"CaO": 20.2, "Al2O3": 36.6, "SiO2": 43.2}, 1553, "plagioclase"),
        ({"CaO": 65.1, "SiO2": 34.9}, 2130, "dicalcium silicate"),
        ({"FeO": 70.5, "SiO2": 29.5}, 1205, "olivine"),
        ({"CaO": 54.2, "P2O5": 45.8}, 1790, "tricalcium phosphate"),
        ({"CaO": 71.8, "F": 48.7}, 1418, "fluorite"),
        ({"CaO": 61.2, "SiO2": 32.8, "F": 10.4}, 1407, "cuspidine"),
        # Half anorthite and half albite by mass (Bowen 1913): no fixed compound gives this.
        ({"SiO2": 56, "Al2O3": 28, "CaO": 10.1, "Na2O": 5.9}, 1450, "plagioclase"),
    ],
)
def test_handbook_melts_have_their_liquidus_and_first_solid(pct, known_c, solid):
    found = liquidus(ash(**pct), "unknown")
    assert found.temperature_c[0] == pytest.approx(known_c, abs=30)
    assert found.first_solid[0] == solid
    assert found.saturation_c.max() == pytest.approx(found.temperature_c[0])


def test_iron_is_a_stronger_flux_when_reduced():
    both = liquidus(Ashes.stack([ash(**COAL)] * 2), np.array(["reducing", "oxidizing"]))
    assert both.temperature_c[0] < both.temperature_c[1] - 80


@pytest.mark.parametrize("flux", [{"B2O3": 6}, {"F": 5}, {"Li2O": 4}])
def test_each_flux_lowers_the_liquidus_of_a_lime_rich_slag(flux):
    assert liquidus_c(**LIME_RICH, **flux) < liquidus_c(**LIME_RICH) - 40


def test_what_is_unknown_or_ignored_widens_the_interval():
    def std_c(ashes, atmosphere="reducing"):
        return liquidus(ashes, atmosphere).std_c[0]

    whole = std_c(ash(**COAL))
    assert std_c(ash(**COAL), "unknown") > whole + 10
    assert std_c(ash(**COAL, ZnO=8)) > whole + 10
    assert std_c(Ashes.of({"SiO2": 50, "Al2O3": 20, "Fe2O3": 20})) > whole + 10
