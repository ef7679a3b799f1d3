import json

import numpy as np
import pytest

from app.errors import RefusedError
from app.thermal import reproduce as module
from app.thermal.reproduce import reproduce
from app.thermal.scores import r_squared
from tests.thermal.fuels import PAPER_RECIPES, binary, blends


@pytest.fixture
def small_grid(monkeypatch):
    monkeypatch.setattr(module, "SIZES", ((2, 8), (32, 64)))


def test_the_grid_is_that_of_the_papers_table_5():
    assert len(module.SIZES) == 25
    assert [module.SIZES[n - 1] for n in (1, 12, 24)] == [(2, 8), (8, 16), (32, 64)]


def test_seven_blends_give_the_four_tables(small_grid):
    steps = []
    three, four, five, six = reproduce(blends(PAPER_RECIPES[::-1]), 0, lambda *s: steps.append(s))
    assert [three.rows[n]["sample"] for n in (0, 1, 8)] == [
        "coal",
        "95% coal + 5% sludge",
        "sludge",
    ]
    assert three.rows[0]["peak_rate_pct_s"] == pytest.approx(90 / (4 * 25) / 3, rel=0.005)
    assert three.rows[0]["ignition_c"] == pytest.approx(420, abs=0.5)
    measured_c = [row["measured_peak_c"] for row in four.rows]
    assert measured_c == pytest.approx([470 + 80 * p for _, p in PAPER_RECIPES], abs=0.3)
    assert sum(row["left_out_r2"] for row in four.rows) < sum(row["r2"] for row in four.rows) < 7
    best = min(five.rows, key=lambda row: row["mse"])
    assert best["model"] in six.title and best["r2"] > 0.8
    assert [row["sample"] for row in six.rows] == ["93% coal + 7% sludge", "70% coal + 30% sludge"]
    assert steps[-1][1:] == (2, 2)


def test_one_blend_gives_tables_with_no_left_out_score(small_grid):
    reports = reproduce(blends(binary(0.5)))
    assert reports[1].rows[0]["left_out_r2"] is None
    assert "0 of the 1 blends" in reports[2].note
    json.dumps([report.rows for report in reports], allow_nan=False)


def test_no_measured_blend_is_refused_with_what_to_run():
    with pytest.raises(RefusedError, match="a run of at least one blend"):
        reproduce(blends([]))


def test_r_squared_punishes_a_curve_that_is_too_tall():
    """The paper's Eq. 7 would give 4."""
    assert r_squared(np.array([-2.0, 0, 2]), np.array([-1.0, 0, 1])) == pytest.approx(0)
