import re

import pytest

THREE = {"material.0": "coal", "material.1": "waste", "material.2": "sand"}


def test_a_blends_own_shares_give_its_published_prediction(stocked, web):
    page = web.open("/what-if", blend="mix")
    assert (page.value("material.1"), page.value("share.1")) == ("waste", "30")
    assert f"FT {stocked.told('mix', 'ft_c')['value']:.0f} °C" in page.text


def test_the_sweep_ends_at_the_pure_materials(stocked, web):
    melting = web.open("/what-if", blend="mix").charts[0]
    ft_c = next(trace["y"] for trace in melting["data"] if trace["name"] == "FT")
    pure = [stocked.told(name, "ft_c")["value"] for name in ("coal", "waste")]
    assert [ft_c[0], ft_c[-1]] == pytest.approx(pure, abs=0.5)


@pytest.mark.parametrize(
    ("fields", "said"),
    [
        ({"share.0": "50"}, "The shares total 80%"),
        ({"share.0": "nan"}, "Write a number"),
        ({"material.0": "cool"}, 'Did you mean "coal"?'),
        ({"material.0": "waste"}, "already in the list"),
    ],
)
def test_a_faulty_recipe_gets_no_number(web, fields, said):
    page = web.press("/what-if", "Predict", fields)
    assert (page.status, said in page.text, "Melting points" in page.text) == (422, True, False)


def test_a_plan_for_three_materials_has_its_map_and_can_be_saved(stocked, web):
    wish = THREE | {"bound.0": "1330", "aim": "material.0", "confidence": "50", "high.2": "40"}
    page = web.press("/what-if/plan", "Find the best recipe", wish)
    uses = ("--use", "coal", "--use", "waste", "--use", "sand:0..40", "--confidence", 50)
    expected = stocked.ask("plan", *uses, "--limit", "ft_c<=1330", "--maximize", "coal")[
        "shares_pct"
    ]
    assert f"Best recipe: {expected['coal']:g}% coal" in page.text
    *zones, star = page.charts[0]["data"]
    assert [star[corner][0] for corner in "abc"] == list(expected.values())
    assert max(share for zone in zones if "hold" in zone["name"] for share in zone["c"]) <= 40
    saved = web.press(page, "Save recipe", {"name": "winter"})
    assert re.search(rf"winter May break a limit {expected['coal']:.4g}% coal", saved.text)


def test_a_plan_that_new_data_has_overtaken_is_shown_again_before_it_is_saved(stocked, web):
    page = web.press(
        "/what-if/plan", "Find the best recipe", {"bound.0": "1500", "aim": "material.0"}
    )
    stocked.record("sample,material,ft_c\nhot,coal,1590\n")
    asked = web.press(page, "Save recipe", {"name": "winter"})
    assert "have changed since you saw them" in asked.text and "Breaks a limit" in asked.text
    assert stocked.count("recipes") == 1


def test_saving_over_a_blend_shows_what_becomes_of_its_limits_and_asks(stocked, web):
    stocked.do("limit", "mix", "basicity<=0.5")
    page = web.press("/what-if", "Predict", {"share.0": "0", "share.1": "100"})
    asked = web.press(page, "Save recipe", {"name": "mix"})
    assert "holds with the old recipe, and breaks with this one" in asked.text
    assert stocked.count("recipes") == 1
    web.press(asked, "Replace the recipe")
    assert stocked.count("recipes") == 2


def test_an_impossible_plan_names_the_limit_and_cannot_be_saved(web):
    page = web.press("/what-if/plan", "Find the best recipe", {"bound.0": "700"})
    assert "No recipe within the bounds meets FT at most 700 °C" in page.text
    assert "Save recipe" not in page.text


def test_the_lab_is_told_which_blend_to_measure(web):
    assert re.search(
        r"\d+% coal \+ \d+% waste", web.press("/what-if/measure", "Suggest tests").text
    )
