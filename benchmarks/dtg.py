"""How well and how fast blends are predicted: python -m benchmarks.dtg [DATA_FOLDER]"""

import sys
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from app.arrays import Floats
from app.cli.output import Format, print_rows
from app.intake.tg.read import read_tg_run
from app.learning.contest import run_contest
from app.learning.method import Fitted
from app.thermal.averaged_runs import average_runs
from app.thermal.characteristics import Burning
from app.thermal.data import BlendData, BlendQuery
from app.thermal.model import MODEL, predict_values
from tests.support.needs import SHARED_DATA
from tests.support.tg_blends import INTERACTIONS, PAIRS, simulated
from tests.support.tg_exports import EXPORTS, workbook
from tests.support.tg_scores import Score, coverage, score

SEED = 2
"""The intervals were tuned on seeds 0 and 1."""
METHODS = [method.name for method in MODEL.methods]


def _covered(fitted: Fitted, test: BlendData) -> tuple[float, float]:
    """The parts of a left-out blend's values, and of its curves, that lie in their intervals."""
    runs = average_runs(test)
    found = MODEL.predict(fitted, BlendQuery(runs.shares))
    return coverage(found, Burning.of(runs.grid_c, runs.measured, runs.heating_rate_c_min))


def left_out_blends(folder: Path) -> None:
    """The live method is chosen by a contest that has not seen the left-out blend."""
    # The network is far behind, and would take most of the time of each inner contest.
    quick = replace(MODEL, methods=[m for m in MODEL.methods if m.name != "paper_network"])
    r2_rows, peak_rows = [], []
    for kind in INTERACTIONS:
        scores: dict[str, list[Score]] = {name: [] for name in [*METHODS, "live"]}
        winners: Counter[str] = Counter()
        covered = []
        for n, pair in enumerate(PAIRS):
            for fold in MODEL.folds(simulated(pair, kind, SEED, folder=folder))[n % 2 :: 2]:
                for name in METHODS:
                    scores[name].append(score(name, fold.train, fold.test, SEED))
                contest = run_contest(quick, fold.train, SEED)
                assert contest
                live = next(e for e in contest.entries if e.method == contest.winner)
                winners[live.method] += 1
                scores["live"].append(scores[live.method][-1])
                parameters = MODEL.fit(MODEL.method(live.method), fold.train, SEED)
                fitted = Fitted(live.method, parameters, live.interval_scale)
                covered.append(_covered(fitted, fold.test))
        r2 = {name: float(np.mean([s.r2 for s in each])) for name, each in scores.items()}
        peak = {n: float(np.mean([s.peak_rate_error_pct for s in e])) for n, e in scores.items()}
        r2_rows.append({"simulated": kind, **r2, "most often live": winners.most_common(1)[0][0]})
        ratio = {"live / network": peak["live"] / peak["paper_network"]}
        values, curves = np.mean(covered, axis=0).tolist()
        held = {"values covered": values, "curves covered": curves}
        peak_rows.append({"simulated": kind, **peak, **ratio, **held})
    print_rows(r2_rows, Format.table, title="\nMean R² of a left-out blend's DTG curve")
    print_rows(peak_rows, Format.table, title="\nMean peak-rate error, %, and interval coverage")


def cpu_ms(work: Callable[[], object], repeats: int = 7) -> float:
    """The median, after one call that loads the libraries."""
    work()
    times = []
    for _ in range(repeats):
        started = time.process_time()
        work()
        times.append(time.process_time() - started)
    return 1000 * float(np.median(times))


def timings(folder: Path) -> None:
    data = simulated(PAIRS[1], "peak shift", shares=np.linspace(0.02, 0.6, 48), folder=folder)
    live, paper = MODEL.method(MODEL.default_method), MODEL.method(MODEL.paper_method)
    fitted = Fitted(live.name, MODEL.fit(live, data, 0))
    p: Floats = np.linspace(0, 1, 300)
    query = BlendQuery(np.c_[1 - p, p])
    tasks: dict[str, Callable[[], object]] = {
        f"refit {live.name} and {paper.name}, {MODEL.n_samples(data)} runs": lambda: [
            MODEL.fit(method, data, 0) for method in (live, paper)
        ],
        "refit paper_network, the same runs": lambda: MODEL.fit(MODEL.methods[-1], data, 0),
        "predict 300 recipes in full": lambda: MODEL.predict(fitted, query),
        "predict their characteristic values": lambda: predict_values(fitted, query),
    }
    text = EXPORTS["ta universal"]
    exports = {
        "read a simulated 15,000-row text export": text.data(15_000),
        "read the same as xlsx": workbook({"run": text.text(15_000)}),
        "read ta_q500.txt, 15,577 rows": (folder / "instruments" / "ta_q500.txt").read_bytes(),
    }
    tasks |= {task: partial(read_tg_run, task, data) for task, data in exports.items()}
    rows = [{"task": task, "CPU ms": cpu_ms(work)} for task, work in tasks.items()]
    print_rows(rows, Format.table, title="\nTimes")


if __name__ == "__main__":
    for part in (timings, left_out_blends):
        part(Path(sys.argv[1]) if sys.argv[1:] else SHARED_DATA)
