"""The API at a heating rate that nobody ran. The runs are simulated."""

import pytest

from app.thermal.single_run import run_burning
from tests.support.tg_runs import CHAR, STRAW, as_csv, reacting

MIX = [(0.7 * loss, *rest) for loss, *rest in CHAR] + [(0.3 * loss, *rest) for loss, *rest in STRAW]


def test_a_trial_and_a_plan_burn_at_the_rate_that_is_asked(sqlite_plant, serve, visitor_at):
    for name, reactions in (("char", CHAR), ("straw", STRAW)):
        runs = {f"{name} {rate}.csv": as_csv(reacting(reactions, rate)) for rate in (10, 40)}
        files = [sqlite_plant.file(text, file) for file, text in runs.items()]
        sqlite_plant.do("import", *files, "--material", name, "--atmosphere", "air")
    web = visitor_at(serve(sqlite_plant))
    bodies = {
        "/api/what-if": {"shares_pct": {"char": 70, "straw": 30}},
        "/api/plans": {"use": ["char:70..70", "straw"], "minimize": "peak_c"},
    }
    for path, body in bodies.items():
        rows = web.post(path, json=body | {"heating_rate_c_min": 25}).json()["predictions"]
        (peak,) = (row for row in rows if row["quantity"] == "peak_c")
        assert peak["heating_rate_c_min"] == 25
        assert peak["value"] == pytest.approx(run_burning(reacting(MIX, 25)).peak()[0][0], abs=1.5)
        for rate in (0, -5, 1e9):
            refused = web.post(path, json=body | {"heating_rate_c_min": rate})
            assert refused.status_code in (400, 422) and "heating rate" in refused.text
