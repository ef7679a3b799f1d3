from dataclasses import replace

import numpy as np
import pytest

from app.errors import RefusedError
from app.melting.paper.reproduce import reproduce
from tests.support.melting_data import lab_of, simulated_lab


def only_ft(n):
    data = simulated_lab(n)
    data.points_c[:, :3] = np.nan
    return data


def test_the_comparison_has_the_papers_methods_and_split():
    data = replace(only_ft(48), source=(np.arange(48) % 6).astype(str))
    ranking, errors = reproduce(data, 0)
    assert [row["rank"] for row in ranking.rows] == list(range(1, 9))
    assert len({row["oxide"] for row in ranking.rows}) == 8
    names = [row["method"] for row in errors.rows]
    assert sum("gm" in name for name in names) == 9
    assert sum("network" in name for name in names) == 7
    assert all(None not in row.values() for row in errors.rows)
    assert "40 and 8 tests" in errors.note and "whole sources" in errors.note


def test_the_last_sixth_is_not_trained_on():
    points_c = np.full((12, 4), np.nan)
    points_c[:, 3] = [1200] * 10 + [1500] * 2
    rows = reproduce(lab_of(simulated_lab(12).ashes, points_c), 0)[1].rows
    by_method = {row["method"]: row for row in rows}
    for name in ("gm11", "network_2"):
        assert by_method[name]["training_mape_pct"] == pytest.approx(0, abs=0.05)
        assert by_method[name]["last_sixth_mape_pct"] == pytest.approx(20, abs=0.05)
        assert by_method[name]["last_sixth_mae_c"] == pytest.approx(300, abs=1)


def test_replicates_of_too_few_samples_leave_the_held_out_columns_empty():
    sample = (np.arange(6) // 2).astype(str)
    errors = reproduce(replace(only_ft(6), sample=sample, material=sample), 0)[1]
    assert {row["held_out_mae_c"] for row in errors.rows} == {None}


@pytest.mark.parametrize("n", [0, 5])
def test_too_few_tests_are_refused(n):
    with pytest.raises(RefusedError, match=f"needs 6 or more .* There are {n} tests"):
        reproduce(only_ft(n), 0)
