import numpy as np
import pytest

from app.ash.composition import Ashes
from app.ash.melt import COMPONENTS, IGNORED, cation_fractions, ignored_pct, melt_pct
from app.vocabulary import OXIDES


def ash(**pct):
    return Ashes.of(dict.fromkeys(OXIDES, 0.0) | pct)


def melt(atmosphere="unknown", **pct):
    return dict(zip(COMPONENTS, melt_pct(ash(**pct), atmosphere)[0], strict=True))


def test_rock_salt_leaves_nothing_in_the_melt():
    # 10 g of NaCl is reported as 5.303 g of Na2O and 6.066 g of Cl.
    salted = melt(SiO2=54, CaO=36, Na2O=5.303, Cl=6.066)
    assert (salted["SiO2"], salted["Na2O"]) == pytest.approx((60, 0), abs=0.01)


def test_chlorine_beyond_the_alkalis_leaves_the_lime():
    assert melt(SiO2=30, CaO=45, K2O=2, Cl=23)["CaO"] == pytest.approx(60)


def test_a_sulfate_leaves_its_cation():
    assert melt(CaO=41.2, SO3=58.8)["CaO"] == pytest.approx(100)


def test_fluorspar_is_one_calcium_to_two_fluorines_and_a_whole_analysis():
    fluorspar = Ashes.of({"CaO": 71.83, "F": 48.67})
    melted = melt_pct(fluorspar, "unknown")
    assert melted[0, COMPONENTS.index("F")] == pytest.approx(48.67, abs=0.01)
    assert cation_fractions(melted)[0, COMPONENTS.index("F")] == pytest.approx(2 / 3, abs=1e-3)
    assert fluorspar.unreported_pct == pytest.approx(0, abs=0.01)


@pytest.mark.parametrize(
    ("atmosphere", "ferrous"), [("reducing", 0.95), ("oxidizing", 0), ("unknown", 0)]
)
def test_iron_follows_the_atmosphere(atmosphere, ferrous):
    cations = cation_fractions(melt_pct(ash(Fe2O3=100), np.array([atmosphere])))
    assert cations[0, COMPONENTS.index("FeO")] == pytest.approx(ferrous)


def test_what_the_melt_lacks_is_named():
    shares = ignored_pct(ash(SiO2=40, B2O3=3, ZnO=4, Cl=2, SO3=1))[0]
    named = {name: pct for name, pct in zip(IGNORED, shares, strict=True) if pct}
    assert named == pytest.approx({"ZnO": 8, "Cl": 4, "SO3": 2})
