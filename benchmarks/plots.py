"""Scores `ashcast digitize`: python -m benchmarks.plots [DATA_FOLDER [FIRST_SEED COUNT]]

On the real plots, and on simulated ones. Seeds from 50,000 on give journal figures. Those below
11,000, and from 50,000 to 59,999, were used for tuning.

An error is |dy| in % of the y axis. A curve is good if its mean is under 1%
and its 95th percentile under 3%.
"""

import json
import sys
import tempfile
from pathlib import Path

import numpy as np

from app.digitizer.digitize import digitize
from app.errors import RefusedError
from benchmarks.plots_simulated import write_plots
from benchmarks.processes import cost_of
from tests.support.needs import SHARED_DATA
from tests.support.plot_scores import Json, score

_REFUSED: Json = {"needs_review": True, "curves": []}


def _command(path: Path) -> tuple[Json, tuple[float, float]]:
    """The result of the whole command, with its wall and CPU seconds."""
    program = Path(sys.executable).with_name("ashcast")
    cost = cost_of([str(program), "digitize", str(path), "--format", "json"])
    return _REFUSED if cost.code else json.loads(cost.output), (cost.wall_s, cost.cpu_s)


def _by_paper(path: Path) -> Json:
    try:
        return digitize(path.read_bytes(), method="paper").to_json()
    except RefusedError:
        return _REFUSED


def report(name: str, folder: Path) -> None:
    scores, costs, baseline = [], [], 0
    for truth in json.loads((folder / "truth.json").read_text("utf-8")):
        result, cost = _command(folder / truth["file"])
        scores.append(one := score(result, truth, folder))
        costs.append(cost)
        baseline += score(_by_paper(folder / truth["file"]), truth, folder).good
        if not one.marked and (one.surplus or one.good < len(one.errors)):
            print(f"  unmarked and wrong: {truth['file']}, errors {one.errors.round(2).tolist()}")
    means = np.concatenate([one.errors[:, 0] for one in scores])
    unmarked = [one for one in scores if not one.marked]
    wall_s, cpu_s = np.median(costs, axis=0)
    print(
        f"{name}: {sum(one.good for one in scores)} of {len(means)} curves good "
        f"(the paper's method: {baseline}), median error {np.median(means):.3f}%\n"
        f"  {len(scores) - len(unmarked)} of {len(scores)} pictures marked; in the others, "
        f"{sum(len(one.errors) - one.good for one in unmarked)} curves wrong and "
        f"{sum(one.surplus for one in unmarked)} invented\n"
        f"  median {cpu_s:.2f} s of CPU and {wall_s:.2f} s of wall time",
        flush=True,
    )


def main(data: str = str(SHARED_DATA), first_seed: str = "11000", count: str = "200") -> None:
    report("Real", Path(data) / "plots")
    with tempfile.TemporaryDirectory() as folder:
        write_plots(Path(folder), range(int(first_seed), int(first_seed) + int(count)))
        report("Simulated", Path(folder))


if __name__ == "__main__":
    main(*sys.argv[1:])
