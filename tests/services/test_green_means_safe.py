"""The quick form of `benchmarks.verdicts`: a simulated plant's verdicts against its known truth."""

from jobs.supervisor import run_due
from tests.support.simulated_plant import SimulatedPlant


def test_green_days_are_safe_and_safe_days_are_green(tmp_path):
    tally = SimulatedPlant(tmp_path, run_due, seed=3, weeks=14, contests=False).live()
    assert tally["broken"] >= 14
    assert tally["green_though_shown"] == 0
    assert tally["green_but_broken"] < 0.02 * tally["green"]
    assert tally["inside_with_jobs_and_green"] >= 0.9 * tally["inside_with_jobs"] > 100
