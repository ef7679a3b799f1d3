import json

import numpy as np
import pytest

from app.ash.composition import Ashes
from app.errors import RefusedError
from app.learning.kohonen import category, fit_centres
from app.viscosity.model import MODEL
from app.viscosity.paper.four_parameter import fit_shapes, paper_parameters
from app.viscosity.paper.inputs import (
    INPUTS,
    composition_inputs,
    principal_components,
    relational_grades,
)
from app.viscosity.paper.reproduce import reproduce
from app.viscosity.runs import Runs
from tests.viscosity.slags import (
    COAL,
    NOTHING,
    SODA,
    around,
    ashes,
    curve,
    fitted,
    logs,
    measured,
    urbain,
)


@pytest.mark.parametrize(
    ("wt_pct", "temperature_c", "pa_s"),
    [
        ((40, 20, 0, 40, 0, 0, 0, 0), 1500, 1.611),
        ((50, 25, 8, 12, 2, 1, 1, 1), 1400, 28.79),
        ((45, 15, 6, 24, 3, 0, 5, 2), 1300, 8.505),
    ],
)
def test_urbain_gives_the_reference_values(wt_pct, temperature_c, pa_s):
    """The auxi package agrees with these within 0.3%."""
    oxides = ("SiO2", "Al2O3", "FeO", "CaO", "MgO", "TiO2", "Na2O", "K2O")
    slag = ashes(dict(zip(oxides, wt_pct, strict=True)))
    result = curve(fitted(method="urbain"), slag, [temperature_c])
    assert result.value[0, 0] == pytest.approx(pa_s, rel=0.001)


def test_the_ratios_are_those_of_table_1():
    inputs = dict(zip(INPUTS, composition_inputs(ashes(COAL))[0], strict=False))
    assert inputs["A/B"] == pytest.approx((50 + 22 + 1) / (8 + 15 + 2 + 1 + 1))
    assert inputs["S/A"] == pytest.approx(50 / 22)


def test_the_four_parameter_fit_recovers_formula_1():
    temperature_c = np.arange(1100.0, 1601.0, 20.0)

    def formula(a, b, c, d):
        return a + b / (1 + np.exp((temperature_c - c) / d))

    pa_s = formula(1.5, 900, 1020, 75)
    data = measured(ashes(COAL), np.log10(pa_s), temperature_c)
    found = paper_parameters(fit_shapes(data, Runs.of(data)))[0]
    np.testing.assert_allclose(formula(*found), pa_s, rtol=0.05)
    np.testing.assert_allclose(found[[0, 3]], [1.5, 75], rtol=0.06)


def test_grey_relational_grades_match_the_reference(shared_data):
    (case,) = json.loads((shared_data / "grey_reference.json").read_text())["grey_relational_grade"]
    reference, comparisons = np.array(case["reference"]), np.array(case["comparisons"]).T
    grades = relational_grades(reference / reference[0], comparisons / comparisons[0])
    np.testing.assert_allclose(grades, case["grades"])


def test_components_with_an_eigenvalue_above_one_are_kept():
    one, other = np.array([[1.0, 1, -1, -1], [1, -1, 1, -1]])
    values, loadings = principal_components(np.column_stack([one, 5 * one, -one, other, other]))
    np.testing.assert_allclose(values, [3, 2, 0, 0, 0], atol=1e-9)
    assert loadings.shape == (5, 2)


def test_the_competitive_layer_finds_separate_clusters():
    truth = np.repeat(np.arange(3), 30)
    points = 10 * np.eye(3)[truth] + np.random.default_rng(0).normal(size=(90, 3))
    found = category(fit_centres(points, 3, seed=0), points).reshape(3, 30)
    assert sorted(found[:, 0]) == [0, 1, 2]
    assert (found == found[:, :1]).all()


def test_slags_up_to_two_percent_soda_take_the_low_alkali_network():
    low, high = COAL | {"SiO2": 49, "Na2O": 2.0}, COAL | {"SiO2": 48.9, "Na2O": 2.1}
    slags = Ashes.stack([around(COAL, 10), around(COAL | {"Na2O": 4}, 10)])
    step = np.repeat([[0.0], [1.0]], 10, axis=0)
    version = fitted(measured(slags, urbain(slags) + step), "category_networks")
    one, other = logs(version, ashes(low, high), [1400])[:, 0]
    assert one == pytest.approx(urbain(ashes(low), np.array([1400.0])).item(), abs=0.2)
    assert other - one > 0.7


def test_a_category_with_too_few_slags_falls_back_and_says_so():
    version = fitted(measured(Ashes.stack([around(COAL, 12), around(SODA, 2)])), MODEL.paper_method)
    low, high = map(str, curve(version, ashes(COAL, SODA), [1400]).warning[:, 0])
    assert "broader network" in high
    assert "broader network" not in low


def test_enough_slags_get_six_categories_with_the_layers_of_table_3():
    data = measured(around(SODA, 124), temperature_c=np.array([1300.0, 1500.0]))
    version = fitted(data, MODEL.paper_method)
    hidden = [version.parameters[f"network.{n}.hidden"].tolist() for n in range(6)]
    assert hidden == [[9, 6], [18, 8], [14, 14], [12, 12], [16, 15], [17, 12]]
    assert "broader network" not in str(curve(version, ashes(SODA), [1400]).warning[0, 0])


def test_reproduce_compares_every_method_under_both_protocols():
    slags, rng = around(COAL, 20), np.random.default_rng(0)
    own_offsets = rng.normal(0, 0.1, (20, 1))
    data = measured(slags, urbain(slags) + own_offsets - 0.5, rate=rng.uniform(1, 10, 20))
    points, whole, _, parameters, ranking, components = reproduce(data, 0)
    points, whole = ({r["method"]: r["mean_error_log10"] for r in x.rows} for x in (points, whole))
    assert list(points) == list(whole) == [method.name for method in MODEL.methods]
    # Only a slag's other points can reveal its own offset.
    assert points["adapted_prior"] < 0.01 < 0.05 < min(whole.values())
    assert whole["urbain"] == pytest.approx(np.abs(own_offsets - 0.5).mean(), abs=0.005)
    assert len(parameters.rows) == 5
    assert {row["input"] for row in ranking.rows} == set(INPUTS) - {"SO3"}
    assert min(row["eigenvalue"] for row in components.rows) > 1


@pytest.mark.parametrize(
    ("data", "advice"),
    [
        (NOTHING, "at least 20 slags .* there are 0"),
        (measured(around(COAL, 19)), "there are 19"),
        (measured(around(COAL, 30), temperature_c=np.array([1500.0])), "several temperatures"),
    ],
)
def test_reproduce_refuses_too_little_data(data, advice):
    with pytest.raises(RefusedError, match=advice):
        reproduce(data, 0)
