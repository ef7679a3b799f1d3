"""Does green mean safe? A simulated plant, whose truth is known, lives for some years.

python -m benchmarks.verdicts [--seeds 1 2] [--weeks 104] [--jobs jobs.supervisor]
"""

import argparse
import tempfile
from collections import Counter
from importlib import import_module

from tests.support.simulated_plant import WELL_INSIDE_C, SimulatedPlant


def summary(tally: Counter[str]) -> str:
    """Return the figures of a tally of material-days."""

    def share(part: str, whole: str) -> str:
        return f"{tally[part] / max(tally[whole], 1):.1%} of {tally[whole]}"

    return (
        f"{tally['days']} simulated material-days, {tally['broken']} past their limit."
        f" Truly broken: {share('green_but_broken', 'green')} green days,"
        f" {tally['green_though_shown']} of them after a reading had shown it."
        f" Green: {share('inside_and_green', 'inside')} days {WELL_INSIDE_C:g} °C inside,"
        f" and {share('inside_with_jobs_and_green', 'inside_with_jobs')} while the jobs ran."
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, nargs="+", default=[11, 12])
    parser.add_argument("--weeks", type=int, default=104)
    parser.add_argument("--jobs", default="jobs.supervisor", help="The module that has run_due.")
    options = parser.parse_args()
    total: Counter[str] = Counter()
    for seed in options.seeds:
        with tempfile.TemporaryDirectory() as folder:
            run_due = import_module(options.jobs).run_due
            tally = SimulatedPlant(folder, run_due, seed, options.weeks).live()
        total.update(tally)
        print(f"Seed {seed}: {summary(tally)}", flush=True)
    print(f"All: {summary(total)}")


if __name__ == "__main__":
    main()
