import csv
import io

import pytest

from app.errors import RefusedError
from app.services.planning.saving import prepare_saving, save
from app.services.planning.what_if import what_if
from app.services.predicting.predictor import read_predictor
from app.store.log import Author
from jobs.demo.simulation import COAL_STEPS, SLUDGE_STEPS, SimulatedLab
from tests.support.plant import as_csv

PAIR = ("plan", "--use", "coal", "--use", "waste", "--maximize", "waste")
_NUMBERS = ("value", "low", "high", "unit", "warning")


def by_quantity(rows):
    return {(r["quantity"], r["temperature_c"]): [r[name] for name in _NUMBERS] for r in rows}


def alike(rows):
    """Models in single precision differ a little between batches, most in a stiff slag."""
    return {
        key: [pytest.approx(c, rel=5e-3, abs=2e-5) if isinstance(c, float) else c for c in cells]
        for key, cells in by_quantity(rows).items()
    }


def predicted(works, shares_pct):
    rows = ({"blend": "trial", "component": c, "share_pct": s} for c, s in shares_pct.items() if s)
    return works.ask("predict", works.file(as_csv(*rows)))


def test_a_plans_numbers_are_those_of_predict_and_of_the_saved_blend(works):
    more = ("--use", "wood:10..10", "--use", "sand:0..0", "--limit", "basicity<=0.5")
    found = works.ask(*PAIR, *more, "--save", "mix: 1.5")
    assert found["feasible"]
    assert found["saved"]
    assert {row["model"] for row in found["predictions"]} == {"melting", "viscosity", "dtg"}
    assert by_quantity(found["predictions"]) == by_quantity(predicted(works, found["shares_pct"]))
    works.run()
    assert by_quantity(works.ask("latest", "--material", "mix: 1.5")) == alike(found["predictions"])


def test_an_infeasible_plan_exits_with_0_and_saves_nothing(works):
    changes = works.count("changes")
    answer = works.do(*PAIR, "--limit", "ft_c<=600", "--save", "mix")
    assert answer.out.startswith("NOT FEASIBLE")
    assert "No recipe within the bounds meets ft_c<=600" in answer.err
    assert "NOT saved" in answer.err
    assert works.count("changes") == changes


def test_a_csv_plan_has_a_row_for_each_material(works):
    out = works.do(*PAIR, "--limit", "cost>=55", "--format", "csv").out
    rows = [
        (r["material"], r["share_pct"], r["feasible"]) for r in csv.DictReader(io.StringIO(out))
    ]
    assert rows == [("coal", "50.0", "True"), ("waste", "50.0", "True")]


def test_unknown_materials_are_refused_with_the_nearest_name(works):
    message = works.refused(*PAIR, "--use", "snad", "--use", "wood:10-20")
    assert 'Did you mean "sand"' in message
    assert "NAME:LOW..HIGH" in message


def test_several_run_conditions_must_be_chosen_between(works):
    lab = SimulatedLab(1)
    for name, steps in (("coal", COAL_STEPS), ("waste", SLUDGE_STEPS)):
        run = lab.tg_run(name, [(steps, 1)])
        works.record(run.content, "--atmosphere", "O2", name=run.name)
    burning = (*PAIR, "--limit", "burnout_c<=2000")
    assert "Choose with --gas" in works.refused(*burning)
    assert works.ask(*burning, "--gas", "o2")["run_conditions"] == "O2 at 20 °C/min"
    assert "no such TG runs" in works.refused(*burning, "--gas", "argon")
    assert {row["gas"] for row in works.ask("sweep", "coal", "waste")} == {None, "O2", "air"}


def test_a_sweep_gives_what_predict_gives_at_each_share(works):
    rows = works.ask("sweep", "coal", "waste", "--step", "30")
    assert sorted({row["share_pct"] for row in rows}) == [0, 30, 60, 90, 100]
    for share in (0, 30, 100):
        expected = predicted(works, {"coal": 100 - share, "waste": share})
        single = [row for row in expected if row["temperature_c"] is None]
        at_share = [row for row in rows if row["share_pct"] == share]
        assert by_quantity(row for row in at_share if row["model"]) == alike(single)
        values = {row["quantity"]: row["value"] for row in at_share}
        assert values["basicity"] == single[0]["basicity"]
        assert values["cost"] == pytest.approx(100 - 0.9 * share)


def test_a_sweep_prints_a_line_for_each_share_of_its_range(works):
    out = works.do("sweep", "coal", "waste:10..20", "--quantity", "cost").out
    assert [line.split() for line in out.splitlines()[-3:]] == [
        ["10", "91"],
        ["15", "86.5"],
        ["20", "82"],
    ]


def saved(plant, name, shares_pct, basis):
    predictor = read_predictor(plant.database, plant.settings)
    return save(plant.database, prepare_saving(predictor, name, shares_pct, basis), Author("a"))


def test_undoing_a_saved_plan_restores_the_limits_that_it_replaced(works):
    def limits():
        return sorted(row["limit"] for row in works.ask("limit"))

    works.do("limit", "feed", "ash_pct<=60")
    wanted = ("--limit", "ash_pct<=70", "--limit", "CaO<=40", "--maximize", "coal")
    works.do("plan", "--use", "coal:..63", "--use", "waste", *wanted, "--save", "feed", "--yes")
    saved = works.count("changes")
    works.do("undo", saved, "--reason", "too loose")
    assert limits() == ["ash_pct<=60"]
    works.do("redo", saved, "--reason", "agreed after all")
    assert limits() == ["CaO<=40", "ash_pct<=70"]
    works.do("limit", "feed", "ash_pct<=80")
    works.do("undo", saved, "--reason", "the old recipe was better")
    assert limits() == ["ash_pct<=80"]


def test_a_default_plan_is_saved_with_its_limits_and_is_within_them(works):
    bound = round(works.told("feed", "ft_c")["high"])
    uses = ("--use", "coal", "--use", "waste", "--maximize", "coal")
    found = works.ask("plan", *uses, "--limit", f"ft_c<={bound}", "--save", "new")
    assert found["saved"] and found["limits"][0]["binding"]
    works.run()
    assert works.ask("limit") == [{"material": "new", "limit": f"ft_c<={bound}"}]
    assert (works.told("new", "ft_c")["limit_status"], works.attempt("status").code) == (
        "within",
        0,
    )


@pytest.mark.parametrize(
    ("limit", "said"), [("cost<=200", "breaks with"), ("basicity<=9", "loosened")]
)
def test_saving_over_a_blend_does_not_harm_its_limits_unasked(works, limit, said):
    works.do("limit", "feed", "basicity<=0.6")
    plan = ("plan", "--use", "coal", "--use", "waste", "--maximize", "waste", "--limit", limit)
    assert said in works.do(*plan, "--save", "feed").err
    assert works.count("recipes") == 1
    assert works.ask(*plan, "--save", "feed", "--yes")["saved"]


def test_a_blend_can_return_to_an_earlier_recipe(plant):
    plant.record("sample,price_per_t\n007,10\nNA,20\n")
    for first in (30, 60, 30, 30):
        receipt = saved(plant, "mix", {"007": first, "NA": 100 - first}, "ash")
    assert receipt.change_id is None
    shares = plant.sql("SELECT share_pct FROM recipe_components ORDER BY recipe_id, material_id")
    assert [share for (share,) in shares[::2]] == [30, 60, 30]


@pytest.mark.parametrize(
    ("name", "shares_pct", "message"),
    [
        ("sand", {"coal": 50, "waste": 50}, "samples of its own"),
        (" ", {"coal": 50, "waste": 50}, "Give the blend a name"),
        ("feed", {"feed": 50, "waste": 50}, "cannot contain itself"),
        ("mix", {"coal": 50, "nothing": 50}, 'no material "nothing"'),
        ("mix", {"coal": 50, "waste": 40}, "total 90%"),
        ("mix", {"coal": 100, "waste": float("nan")}, "from 0 to 100"),
    ],
)
def test_a_recipe_that_would_do_harm_is_not_saved(predictor, name, shares_pct, message):
    with pytest.raises(RefusedError, match=message):
        save(predictor.database, prepare_saving(predictor, name, shares_pct, "fuel"), Author("a"))


def test_a_blend_as_a_component_counts_as_its_parts(predictor):
    nested = what_if(predictor, {"feed": 50, "waste": 50}).rows
    assert by_quantity(nested) == alike(what_if(predictor, {"coal": 40, "waste": 60}).rows)


def test_suggestions_lie_near_the_recipe_and_narrow_its_interval_once_measured(works):
    found = works.ask("suggest", "feed", "--count", "2")
    assert [row["model"] for row in found] == ["melting"] * 2 + ["viscosity"] * 2 + ["dtg"] * 2
    assert all(10 <= row["shares_pct"]["waste"] <= 30 for row in found)
    assert found[-2]["shares_pct"]["waste"] != 20, "That TG run has been made."
    before, first = works.told("feed", "ft_c"), found[0]
    saved(works, "trial", first["shares_pct"], first["basis"])
    works.record(f"sample,ft_c,atmosphere\ntrial,{first['value']:.0f},reducing\n")
    works.run()
    after = works.told("feed", "ft_c")
    assert after["high"] - after["low"] < before["high"] - before["low"]


def test_suggestions_need_a_blend(works):
    assert "has no recipe" in works.refused("suggest", "coal")
    assert "No blend informs trend" in works.refused("suggest", "--model", "trend")
