import numpy as np
import pytest

from app.services.planning.planner import plan
from app.services.planning.region import feasible_region
from app.services.planning.request import PlanRequest
from app.services.planning.what_if import what_if

LIME = "lime: no. 2"


def planned(predictor, use, *limits, **more):
    return plan(predictor, PlanRequest.parse(use, limits, **more))


def told(predictor, shares_pct, quantity, basis="fuel", temperature_c=None):
    rows = what_if(predictor, shares_pct, basis).rows
    return next(r for r in rows if (r["quantity"], r["temperature_c"]) == (quantity, temperature_c))


def test_the_most_waste_under_a_ratio_is_that_of_a_hand_calculation(predictor):
    # (10 + 20 x) / (50 - 15 x) = 0.5 at x = 6/11 of the ash, which is 3/13 of the fuel.
    for basis, share_pct in (("ash", 54.54), ("fuel", 23.07)):
        found = planned(
            predictor, ["coal", "waste"], "basicity<=0.5", basis=basis, maximize="waste"
        )
        assert found.feasible
        assert found.shares_pct == pytest.approx({"coal": 100 - share_pct, "waste": share_pct})


def test_the_cheapest_recipe_uses_a_flux_like_any_material(predictor):
    # Waste gives 12 CaO and 14 SiO2 to the hundred, sand 98 SiO2: 12 w = 0.5 (14 w + 98 (1 - w)).
    found = planned(predictor, ["coal", "waste", "sand"], "basicity<=0.5", minimize="cost")
    assert found.shares_pct == {"coal": 0, "waste": 90.74, "sand": 9.26}
    assert found.objective_value == found.cost_per_t == pytest.approx(11.852)


def test_a_limit_that_is_met_exactly_holds(predictor):
    found = planned(predictor, ["coal", "waste"], "cost<=37", maximize="coal")
    assert (found.shares_pct["coal"], found.limits[0].holds) == (30, True)


def test_margins_binding_limits_and_dosing_follow_the_prices(predictor):
    found = planned(predictor, ["coal", "waste"], "cost<=55", "cost>=28", maximize="coal")
    assert [(r.binding, r.margin) for r in found.limits] == [(True, 0), (False, 27)]
    coal = {t.direction: (t.tolerance_pct, t.breaks) for t in found.dosing if t.material == "coal"}
    assert coal == {"less": (30, "cost>=28"), "more": (0, "cost<=55")}


def test_without_an_aim_the_plan_keeps_away_from_both_limits(predictor):
    found = planned(predictor, ["coal", "waste"], "cost<=55", "cost>=28")
    assert found.shares_pct["coal"] == 35


@pytest.mark.parametrize(("confidence", "column"), [(50, "value"), (95, "high")])
def test_confidence_50_tests_the_value_and_95_the_intervals_end(predictor, confidence, column):
    at_40 = told(predictor, {"coal": 60, "waste": 40}, "viscosity_pa_s", "ash", 1400)
    limit = f"viscosity_pa_s@1400<={at_40[column]}"
    use = ["coal", "waste"]
    found = planned(predictor, use, limit, basis="ash", maximize="coal", confidence=confidence)
    assert found.shares_pct["coal"] == pytest.approx(60, abs=0.011)


def test_a_confidence_of_90_is_1_28_standard_deviations_on_the_limits_side(predictor):
    found = planned(predictor, ["coal:50..50", "waste"], "ft_c<=2000", "it_c>=500", confidence=90)
    upper, lower = found.limits
    expected = upper.value + (upper.high - upper.value) * 1.2816 / 1.6449
    assert upper.at_confidence == pytest.approx(expected, abs=0.03)
    assert lower.low < lower.at_confidence < lower.value


def test_a_plan_under_all_three_models_holds_as_served_and_cannot_take_more(predictor):
    use = ["coal:20..100", "waste", "wood:0..30", "peat:0..30"]
    known = {"coal": 60, "waste": 40}
    bounds = {q: told(predictor, known, q)["high"] for q in ("ft_c", "t25_c", "burnout_c")}
    limits = [f"{quantity}<={bound + 1}" for quantity, bound in bounds.items()]
    found = planned(predictor, use, *limits, maximize="waste", confidence=95)
    assert found.feasible
    assert found.shares_pct["waste"] >= 40
    assert sum(found.shares_pct.values()) == pytest.approx(100, abs=1e-9)
    served = {row["quantity"]: row["high"] for row in found.predictions}
    for report, (quantity, bound) in zip(found.limits, bounds.items(), strict=True):
        assert report.high == served[quantity] <= bound + 1
    assert any(report.binding for report in found.limits)


def test_a_limit_between_published_temperatures_is_predicted_there(predictor):
    found = planned(predictor, ["coal:50..50", "waste"], "viscosity_pa_s@1425<=1000")
    curve = {r["temperature_c"]: r["value"] for r in found.predictions if r["unit"] == "Pa·s"}
    assert curve[1400] > curve[1425] > curve[1450]
    assert found.limits[0].value == pytest.approx(curve[1425], rel=1e-5)


def test_a_hopeless_limit_takes_the_blame_and_the_others_still_hold(predictor):
    found = planned(predictor, ["coal", "waste"], "basicity<=0.1", "cost<=55", maximize="waste")
    assert not found.feasible
    assert [(blame.limit, blame.alone) for blame in found.blame] == [("basicity<=0.1", True)]
    assert found.shares_pct == {"coal": 50, "waste": 50}
    assert found.limits[0].margin == pytest.approx(0.1 - 13 / 19, abs=1e-5)


def test_limits_that_conflict_name_each_other(predictor):
    found = planned(predictor, ["coal", "waste"], "basicity<=0.5", "cost<=55", maximize="waste")
    assert not found.feasible
    assert not found.blame[0].alone
    assert "basicity<=0.5" in found.blame[0].reason
    assert "cost<=55" in found.blame[0].reason


@pytest.mark.parametrize("limit", ["ft_c<=3000", "basicity<=99", "cost<=999", "burnout_c<=3000"])
def test_no_number_is_never_within_a_limit(predictor, limit):
    forced = planned(predictor, ["coal", "unanalysed:5..50"], limit, maximize="unanalysed")
    assert not forced.feasible
    assert forced.missing and not forced.shares_pct
    free = planned(predictor, ["coal", "unanalysed"], limit, maximize="unanalysed")
    assert free.shares_pct["unanalysed"] == 0
    assert any('"unanalysed" is left out' in warning for warning in free.warnings)


def test_a_temperature_beyond_the_tg_curve_has_no_number(predictor):
    found = planned(predictor, ["coal", "waste"], "tg_pct@1500<=100", maximize="waste")
    assert not found.feasible
    assert not found.feasible and "runs only from" in found.missing[0]


def test_an_aim_with_no_number_is_not_feasible(predictor):
    found = planned(predictor, ["coal", "unanalysed:5..50"], minimize="cost")
    assert not found.feasible
    assert not found.feasible and 'price (price_per_t) of "unanalysed"' in found.missing[0]


def test_a_plan_outside_the_data_says_so_and_gives_the_best_inside(predictor):
    found = planned(predictor, ["coal", LIME], "ft_c<=3000", basis="ash", maximize=LIME)
    assert found.outside_data
    assert "outside what the models have seen" in found.warnings[0]
    inside = found.within_data.shares_pct
    assert 0 < inside[LIME] < found.shares_pct[LIME]
    again = planned(predictor, ["coal", f"{LIME}:..{inside[LIME]}"], "ft_c<=3000", basis="ash")
    assert not again.outside_data


def test_the_region_is_the_half_of_the_triangle_that_the_prices_allow(predictor):
    request = PlanRequest.parse(["coal", "waste:0..50", "sand"], ["cost<=50"])
    cells = feasible_region(predictor, request, np.full(3, 1 / 3), 10).cells
    shares_pct = np.array([cell.shares_pct for cell in cells])
    cheap = shares_pct @ [100, 10, 30] <= 5000
    assert [cell.breaks for cell in cells] == [() if c else ("cost<=50",) for c in cheap]
    assert [cell.feasible for cell in cells] == list(cheap & (shares_pct[:, 1] <= 50))
