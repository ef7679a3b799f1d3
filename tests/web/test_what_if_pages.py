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


def traces(page, name):
    return [trace for chart in page.charts for trace in chart["data"] if trace["name"] == name]


def test_the_corners_of_the_liquidus_map_are_the_pure_materials(stocked, web):
    shares = {"share.0": "40", "share.1": "30", "share.2": "30", "basis": "fuel"}
    (field,) = traces(web.open("/what-if", **THREE, **shares), "Liquidus")
    for corner, name in zip("abc", THREE.values(), strict=True):
        place, told = field[corner].index(100), stocked.told(name, "liquidus_c")
        assert field["marker"]["color"][place] == pytest.approx(told["value"], abs=0.1)
        assert field["text"][place].split("<br>")[-1] in told["note"]


def test_a_sweep_marks_the_liquidus_with_its_first_solid(stocked, web):
    told = stocked.told("waste", "liquidus_c")
    chart = web.open("/what-if", blend="mix").charts[2]
    (solid,) = (trace for trace in chart["data"] if f": {trace['name']}." in told["note"])
    assert (solid["x"][-1], solid["y"][-1]) == pytest.approx((100, told["value"]), abs=0.1)


def test_a_materials_charts_shade_its_tapping_window(stocked, web):
    layouts = [chart["layout"] for chart in web.open("/material", name="coal").charts[:2]]
    ends = [stocked.told("coal", quantity)["value"] for quantity in ("tap_c", "t2_5_c")]
    for layout in layouts:
        (window,) = (shape for shape in layout["shapes"] if shape["type"] == "rect")
        assert [window["x0"], window["x1"]] == [ends[0], min(ends[1], 1700)]


def test_a_blends_limits_are_shown_on_trial_and_carried_to_the_plan(stocked, web):
    stocked.do("limit", "mix", "basicity<=0.5")
    page = web.press("/what-if?blend=mix", "Predict", {"share.0": "19,5", "share.1": "80,5"})
    assert "19.5% coal" in page.text and "Basicity at most 0.5: broken" in page.text
    assert web.open(page.links["Plan with these materials"]).value("bound.0") == "0.5"
