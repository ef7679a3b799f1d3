"""One stone gives one blend, however its certificate is written."""

from dataclasses import fields

import numpy as np
import pytest

from app.ash.blending import Streams, blend
from app.ash.certificates import reconciled
from app.ash.composition import Ashes
from app.notice_arrays import filled

FIGURES = ("moisture_pct", "ash_pct", "LOI")
COAL = {"SiO2": 57, "Al2O3": 30, "Fe2O3": 6, "CaO": 3, "MgO": 1, "Na2O": 1, "K2O": 2}
RAW = {"SiO2": 1.5, "Al2O3": 0.4, "Fe2O3": 0.2, "CaO": 53.8, "MgO": 0.8, "Na2O": 0, "K2O": 0.1}
IGNITED = {oxide: round(pct / 0.568, 2) for oxide, pct in RAW.items()}
DRY = {"LOI": 43.2, "moisture_pct": 0}


def stream(name, figures):
    moisture, ash, loi = (np.array([figures.get(n, np.nan)], float) for n in FIGURES)
    unknown = {field.name: np.array([np.nan]) for field in fields(Streams)}
    given = {"name": np.array([name], object), "ashes": Ashes.of(figures), "lacks": filled(1)}
    given |= {"moisture_pct": moisture, "ash_pct": ash, "dry_ash_pct": ash / (1 - moisture / 100)}
    return reconciled(Streams(**unknown | given), loi)


def blended(stone, basis="fuel"):
    """Why there is no blend, and its CaO over SiO2: a coal with 15% ash and a tenth of stone."""
    parts = [stream("coal", COAL | {"moisture_pct": 8, "ash_pct": 15}), stream("stone", stone)]
    mix = blend("mix", parts, np.array([[0.9, 0.1]]), basis)
    lime, silica = (mix.ashes.column(oxide).item() for oxide in ("CaO", "SiO2"))
    return str(mix.lacks[0]), lime / silica if silica else None


def lime_over_silica(coal_ash_kg, stone_kg):
    return (coal_ash_kg * 3 + stone_kg * 53.8) / (coal_ash_kg * 57 + stone_kg * 1.5)


@pytest.mark.parametrize(
    "stone",
    [
        RAW | DRY | {"ash_pct": 100},
        RAW | DRY | {"ash_pct": 56.8},
        IGNITED | DRY | {"ash_pct": 56.8},
        IGNITED | DRY | {"ash_pct": 100},
        RAW | {"LOI": 43.2},
        IGNITED | {"LOI": 43.2},
        RAW | {"moisture_pct": 0, "ash_pct": 56.8},
        {"SiO2": 1.5, "CaO": 53.8, "MgO": 0.8, "moisture_pct": 0, "ash_pct": 56.8},
    ],
)
def test_a_limestone_brings_its_own_lime_however_it_is_entered(stone):
    assert blended(stone)[1] == pytest.approx(lime_over_silica(13.5, 10), rel=0.003)


def test_a_marl_whose_ash_content_is_its_total_needs_no_loi():
    marl = {"SiO2": 12, "Al2O3": 4, "Fe2O3": 2, "CaO": 44, "MgO": 1, "K2O": 1, "moisture_pct": 0}
    by_hand = (13.5 * 3 + 10 * 44) / (13.5 * 57 + 10 * 12)
    assert blended(marl | {"ash_pct": 64})[1] == pytest.approx(by_hand, rel=0.003)


def test_a_limestones_blank_oxides_get_no_share_of_its_carbon_dioxide():
    stone = stream("stone", {"SiO2": 1.5, "CaO": 53.8, "MgO": 0.8, "ash_pct": 100})
    assert stone.ashes.column("Al2O3") < 1


def test_on_an_ash_basis_a_mineral_counts_as_weighed():
    basicity = blended(IGNITED | DRY | {"ash_pct": 56.8}, "ash")[1]
    assert basicity == pytest.approx(lime_over_silica(90, 10), rel=0.003)


def test_a_wet_stone_brings_less():
    basicity = blended(RAW | {"LOI": 43.2, "moisture_pct": 20})[1]
    assert basicity == pytest.approx(lime_over_silica(13.5, 8), rel=0.003)


def test_the_loi_of_a_wood_ash_does_not_make_the_wood_a_mineral():
    wood_ash = {"SiO2": 3, "Al2O3": 1, "Fe2O3": 1, "CaO": 55, "MgO": 5, "K2O": 10, "LOI": 25}
    assert 'needs the ash content (ash_pct) of "stone"' in blended(wood_ash)[0]


@pytest.mark.parametrize(
    ("stone", "reason"),
    [
        (RAW | DRY | {"CaO": 75, "ash_pct": 100}, "total 78.0% and its LOI is 43.2%"),
        (RAW | DRY | {"ash_pct": 80}, "its LOI of 43.2% leaves 56.8%"),
    ],
)
def test_a_certificate_that_contradicts_itself_gives_no_blend(stone, reason):
    assert reason in blended(stone)[0]


def test_a_plan_gives_one_dose_of_a_stone_entered_five_ways(sqlite_plant, shared_data):
    sqlite_plant.do("import", shared_data / "cases/plant/limestone.csv")
    doses = set()
    for stone in ("ash100", "ash57", "ignited", "ignited100", "noash"):
        options = ("--limit", "basicity>=0.5", "--minimize", f"lime_{stone}")
        plan = sqlite_plant.ask("plan", "--use", "coal", "--use", f"lime_{stone}", *options)
        doses.add(plan["shares_pct"][f"lime_{stone}"])
    # 0.15 × (0.5 × 55 − 3) kg of lime lack in a kg of coal, and a kg of stone has 53.05 to spare.
    assert list(doses) == pytest.approx([100 * 3.675 / (3.675 + 53.05)] * len(doses), abs=0.02)
