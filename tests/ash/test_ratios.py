from dataclasses import replace

import numpy as np
import pytest

from app.ash.composition import Ashes
from app.ash.index_classes import CLASS_COLUMNS, class_columns
from app.ash.ratios import lignitic_slagging_index, measured_ratios
from tests.ash.test_blending import stream
from tests.support.plant import COAL, as_csv

BITUMINOUS = COAL | {"Fe2O3": 14, "CaO": 4}
STRAW = {
    "SiO2": 55, "Al2O3": 2, "Fe2O3": 1, "CaO": 6, "MgO": 1, "TiO2": 0, "Na2O": 2, "K2O": 26,
    "SO3": 5, "P2O5": 2,
}  # fmt: skip


def ratios(oxides, sulfur=np.nan, chlorine=np.nan, hhv=np.nan):
    figures = {"dry_sulfur_pct": sulfur, "dry_chlorine_pct": chlorine, "dry_hhv_mj_kg": hhv}
    fuel = replace(stream("", oxides, 0, 7), **{n: np.array([x]) for n, x in figures.items()})
    return {name: each[0] for name, each in measured_ratios(fuel).items() if np.isfinite(each[0])}


def test_a_coals_ratios_match_a_hand_calculation():
    assert ratios(BITUMINOUS, sulfur=2.0) == pytest.approx(
        {
            "base_acid_ratio": 22 / 76,
            "silica_ratio": 100 * 50 / 70,
            "silica_alumina_ratio": 2,
            "basicity": 0.08,
            "slagging_index": 2 * 22 / 76,
            "fouling_index": 2 * 22 / 76,
            "bed_agglomeration_index": 7,
        }
    )


def test_a_straws_indices_match_a_hand_calculation():
    found = ratios(STRAW, sulfur=0.1, chlorine=0.4, hhv=17.5)
    assert found["alkali_index"] == pytest.approx(70 * 0.28 / 17.5)  # 70 kg of ash in a tonne.
    assert found["bed_agglomeration_index"] == pytest.approx(1 / 28)
    assert found["sulfur_chlorine_ratio"] == pytest.approx(0.2765, abs=1e-4)


@pytest.mark.parametrize(
    "oxides",
    [STRAW, COAL, STRAW | {"Fe2O3": 8, "SiO2": 48}, BITUMINOUS | {"P2O5": 15, "SiO2": 35}],
    ids=["straw", "lignitic coal", "straw with soil", "sludge"],
)
def test_only_a_bituminous_ash_has_the_sulfur_index_and_the_others_have_the_lignitic_one(oxides):
    assert "slagging_index" not in ratios(oxides, sulfur=0.1)
    both = lignitic_slagging_index(Ashes.of(oxides, BITUMINOUS), np.full(2, 1000), np.full(2, 1100))
    assert both == pytest.approx([1020, np.nan], nan_ok=True)


def test_no_index_rests_on_an_alkali_that_was_not_measured():
    found = ratios({oxide: pct for oxide, pct in STRAW.items() if oxide != "K2O"}, hhv=17.5)
    assert not found.keys() & {"fouling_index", "alkali_index", "bed_agglomeration_index"}
    assert "fouling_index" not in ratios({o: pct for o, pct in COAL.items() if o != "Na2O"})


def test_sand_is_not_said_to_agglomerate():
    sand = dict.fromkeys(STRAW, 0) | {"SiO2": 99, "K2O": 0.5, "Fe2O3": 0.02}
    assert "bed_agglomeration_index" not in ratios(sand)


def test_a_fuel_without_chlorine_is_not_corrosive():
    found = class_columns(ratios(STRAW, sulfur=0.1, chlorine=0.0))
    assert found["sulfur_chlorine_ratio_class"] == "low corrosion risk"


def test_sql_and_predict_class_a_straw_alike(plant):
    fuel = {"ash_pct": 7, "moisture_pct": 0, "sulfur_pct": 0.1, "chlorine_pct": 0.4}
    table = as_csv({"sample": "straw"} | STRAW | fuel | {"hhv_mj_kg": 17.5})
    plant.record(table)
    plant.run()
    asked = plant.ask("predict", plant.file(table), "--quantity", "ft_c")
    stored = plant.ask("latest", "--quantity", "ft_c")
    for (row,) in (asked, stored):
        assert {index: row[column] for index, column in CLASS_COLUMNS.items()} == {
            "slagging_index": None,
            "lignitic_slagging_index": "severe slagging",
            "fouling_index": "high fouling",
            "alkali_index": "fouling nearly certain",
            "bed_agglomeration_index": "agglomeration likely",
            "sulfur_chlorine_ratio": "high corrosion risk",
        }
    assert "fouling nearly certain" in plant.do("latest").out
