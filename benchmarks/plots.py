"""Scores `ashcast digitize`: python -m benchmarks.plots [DATA_FOLDER [FIRST_SEED COUNT]]

On the real plots, and on simulated ones. Seeds from 50,000 on give journal figures, and those from
100,000 on real runs in the manner of Origin. Tuning used seeds below 11,000, from 50,000 to
89,999, and from 100,000 to 129,999.

An error is |dy| in % of the y axis. A curve is good if its mean is under 1%
and its 95th percentile under 3%.
"""

import json
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import numpy as np

from app.digitizer.digitize import digitize
from app.digitizer.page.ocr import _recognise
from app.digitizer.result import Method
from app.errors import RefusedError
from benchmarks.plots_simulated import write_plots
from benchmarks.processes import cost_of
from tests.support.needs import SHARED_DATA
from tests.support.plot_scores import Json, Score, score

_TIMED_AS_COMMANDS = 5


def _score(truth: Json, folder: Path, method: Method = "auto") -> Score:
    _recognise.cache_clear()
    try:
        result = digitize((folder / truth["file"]).read_bytes(), method=method).to_json()
    except RefusedError:
        result = {"needs_review": True, "curves": []}
    return score(result, truth, folder)


def _groups(truth: Json) -> list[str]:
    """A simulated picture's style begins with its layout and its look."""
    layout, look, *_ = [*str(truth.get("style")).split(), ""]
    if look not in ("markers", "dashes"):
        return [look] if look == "colours" else []
    return [look, "markers or dashes on " + ("twin axes" if layout == "twin" else "one y axis")]


def report(name: str, folder: Path) -> None:
    truths = json.loads((folder / "truth.json").read_text("utf-8"))
    scores, times, groups = [], [], defaultdict(list)
    for truth in truths:
        start = time.process_time()
        scores.append(one := _score(truth, folder))
        times.append(time.process_time() - start)
        for group in ("all", *_groups(truth)):
            groups[group].append(one)
        if not one.marked and (one.wrong or one.peak_error > 5):
            errors = f"errors {one.errors.round(2).tolist()}, at a peak {one.peak_error:.1f}"
            print(f"  unmarked and wrong: {truth['file']}, {errors}", flush=True)
    print(name)
    for group, each in groups.items():
        print(f"  {group}: {sum(s.good for s in each)} of {sum(len(s.errors) for s in each)} good")
    right = [one for one in scores if not one.wrong]
    program = str(Path(sys.executable).with_name("ashcast"))
    commands = [
        cost_of([program, "digitize", str(folder / truth["file"])]).cpu_s
        for truth in truths[:_TIMED_AS_COMMANDS]
    ]
    print(
        f"  {sum(one.marked for one in right)} of {len(right)} wholly right pictures are marked\n"
        f"  {sum(one.wrong for one in scores if not one.marked)} curves are wrong and unmarked\n"
        f"  CPU s: median {np.median(times):.2f} and 90th percentile {np.percentile(times, 90):.2f}"
        f" to read; median {np.median(commands):.2f} for the whole command",
        flush=True,
    )


def main(data: str = str(SHARED_DATA), first_seed: str = "11000", count: str = "200") -> None:
    real = Path(data) / "plots"
    report("Real", real)
    truths = json.loads((real / "truth.json").read_text("utf-8"))
    print(f"  by the paper's method: {sum(_score(t, real, 'paper').good for t in truths)} good")
    with tempfile.TemporaryDirectory() as folder:
        write_plots(Path(folder), range(int(first_seed), int(first_seed) + int(count)))
        report("Simulated", Path(folder))


if __name__ == "__main__":
    main(*sys.argv[1:])
