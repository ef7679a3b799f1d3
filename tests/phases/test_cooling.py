import numpy as np
import pytest
from numpy.testing import assert_allclose

from app.ash.composition import Ashes
from app.ash.melt import COMPONENTS, NET_MASS, melt_pct
from app.phases.cooling import cool
from app.phases.equilibrium import follow
from app.phases.model import shipped_model
from app.phases.simulated import simulated_ashes
from app.phases.solids import SOLIDS
from app.phases.system import with_traces
from tests.phases.ashes import ash


@pytest.fixture(scope="module")
def ashes():
    """Simulated plant ashes, every pure component, and mixes that no plant would make."""
    random = np.random.default_rng(0)
    odd = np.vstack([np.eye(len(COMPONENTS)), random.dirichlet([0.3] * len(COMPONENTS), 100)])
    odd = Ashes.from_columns(dict(zip(COMPONENTS, 100 * odd.T, strict=True)))
    return Ashes.stack([simulated_ashes(300, random), odd])


@pytest.fixture(scope="module")
def cooling(ashes):
    return cool(ashes, "reducing")


def test_solids_never_grow_on_heating(cooling):
    found = cooling.at(np.arange(-300, 3300, 20.0))
    assert (np.diff(found.solid_pct) <= 1e-9).all()
    assert_allclose(found.solid_pct[:, [0, -1]], [[100, 0]] * len(found.solid_pct))
    assert ((found.solid_volume_pct > -1e-3) & (found.solid_volume_pct < 100.001)).all()
    assert_allclose(found.liquid_pct @ NET_MASS, 100)


def test_at_the_liquidus_the_liquid_is_the_whole_melt(ashes, cooling):
    found = cooling.at(cooling.liquidus.temperature_c[:, None])
    assert_allclose(found.solid_pct, 0, atol=1e-6)
    assert_allclose(found.liquid_pct[:, 0], melt_pct(ashes, "reducing"), atol=0.02)


def test_the_share_at_a_temperature_is_the_inverse_of_the_temperature_at_a_share(cooling):
    found = cooling.at(cooling.temperature_at([5, 25, 70]))
    assert_allclose(found.solid_pct, [[5, 25, 70]] * len(found.solid_pct), atol=1e-6)


def test_the_named_solids_add_up_to_the_solid_share(cooling):
    solids_pct = cooling.solids_at(cooling.temperature_at([1, 25, 45]))[:300]
    assert_allclose(solids_pct.sum(axis=2), [[1, 25, 45]] * 300, atol=0.1)


def test_every_cation_is_conserved_and_no_solid_is_left_supersaturated():
    system = shipped_model().systems[0]
    x = with_traces(np.random.default_rng(1).dirichlet([6, 2, 1, 1, 3, 1, *[0.3] * 8], 200))
    path = follow(system, x, system.saturation(x).temperature.max(axis=1))
    whole = path.liquid + path.solids @ system.phases.cations
    assert np.abs(whole - x[:, None]).max() < 5e-4
    liquids = np.vstack(list(path.liquid / path.liquid.sum(axis=2, keepdims=True)))
    saturation_kk = system.saturation(liquids).temperature.max(axis=1)
    apart_c = 1000 * np.abs(saturation_kk - path.temperature.ravel())
    assert np.quantile(apart_c, 0.99) < 1.5 and apart_c.max() < 10


def test_lime_in_dicalcium_silicate_follows_the_lever_rule():
    # 80% CaO lies between lime and the eutectic liquid, which has 69.5% at 2050 °C.
    cooling = cool(ash(CaO=80, SiO2=20), "unknown")
    found, solids_pct = cooling.at([2200]), cooling.solids_at([2200])[0, 0]
    liquid_lime = found.liquid_pct[0, 0, COMPONENTS.index("CaO")]
    assert 69.5 < liquid_lime < 78
    lever_pct = 100 * (80 - liquid_lime) / (100 - liquid_lime)
    assert solids_pct[SOLIDS.index("lime")] == pytest.approx(lever_pct, abs=0.3)


def test_portland_clinker_is_a_quarter_liquid_in_the_kiln():
    # Lea and Parker's formula for 1450 °C: 3·Al2O3 + 2.25·Fe2O3 + MgO = 24.8%.
    cooling = cool(ash(CaO=67, SiO2=23, Al2O3=5.5, Fe2O3=3, MgO=1.5), "oxidizing")
    assert cooling.at([1450]).solid_pct[0, 0] == pytest.approx(75, abs=7)
    assert SOLIDS[cooling.solids_at([1450])[0, 0].argmax()] == "tricalcium silicate"


def test_a_compound_freezes_at_one_temperature():
    gehlenite = cool(ash(CaO=40.9, Al2O3=37.2, SiO2=21.9), "unknown")
    assert_allclose(gehlenite.at([1560, 1620]).solid_pct, [[100, 0]], atol=1e-6)


def test_crystals_take_less_room_than_their_share_of_the_mass():
    # Forsterite weighs 3.2 g/cm³ and its melt about 2.7.
    cooling = cool(ash(MgO=57.3, SiO2=42.7), "unknown")
    volume_pct = cooling.at(cooling.temperature_at([50])).solid_volume_pct
    assert volume_pct[0, 0] == pytest.approx(100 * 2.7 / (2.7 + 3.2), abs=2)


def test_temperatures_have_no_jumps_between_coal_ash_and_fly_ash():
    coal = ash(SiO2=52, Al2O3=26, Fe2O3=12, CaO=4, MgO=1, K2O=2, TiO2=1).wt_pct
    fly = ash(SiO2=8, Al2O3=3, Fe2O3=2, CaO=75, MgO=3, K2O=3, Na2O=4, P2O5=1).wt_pct
    share = np.linspace(0, 1, 1001)[:, None]
    cooling = cool(Ashes.from_reported((1 - share) * coal + share * fly), "reducing")
    assert np.abs(np.diff(cooling.temperature_at([0, 10, 30, 50]), axis=0)).max() < 10


def test_a_first_trace_of_flux_makes_no_jump():
    slag = {"SiO2": 45, "Al2O3": 18, "CaO": 27, "FeO": 10}
    traced = cool(ash(**slag, B2O3=1e-3, F=1e-3, Li2O=1e-3), "reducing")
    assert_allclose(traced.temperature_c, cool(ash(**slag), "reducing").temperature_c, atol=1)


def test_an_ash_gets_the_same_answer_alone_as_among_others(ashes, cooling):
    for row in range(0, 300, 30):
        alone = cool(ashes[[row]], "reducing").temperature_at([0, 10, 30, 50])
        assert_allclose(alone[0], cooling.temperature_at([0, 10, 30, 50])[row], atol=0.3)


def test_no_ashes_give_no_rows():
    assert cool(Ashes.of(), "reducing").at([1200, 1300]).solid_pct.shape == (0, 2)
