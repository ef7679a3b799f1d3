"""How well and how fast blends are predicted: python -m benchmarks.dtg [DATA_FOLDER]"""

import csv
import sys
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from app.arrays import Floats
from app.cli.output import Format, print_rows
from app.intake.tg.read import read_tg_run
from app.learning.contest import run_contest
from app.learning.method import Fitted
from app.thermal.averaged_runs import average_runs
from app.thermal.characteristics import UNITS, Burning
from app.thermal.data import BlendData, BlendQuery, MeasuredBlend, Ramp
from app.thermal.model import MODEL, predict_values, predicted_tg
from app.thermal.scores import r_squared
from app.thermal.single_run import nominal_rate_c_min
from benchmarks.dtg_blends import INTERACTIONS, PAIRS, simulated
from benchmarks.dtg_exports import EXPORTS, workbook
from tests.support.needs import SHARED_DATA

SEEDS = (0, 1)
METHODS = [method.name for method in MODEL.methods]


@dataclass(frozen=True)
class Score:
    r2: float
    peak_rate_error_pct: float


def score(method: str, train: BlendData, test: BlendData, seed: int = 0) -> Score:
    runs, chosen = average_runs(test), MODEL.method(method)
    predicted, measured = (
        Burning.of(runs.grid_c, tg_pct, runs.heating_rate_c_min)
        for tg_pct in (predicted_tg(chosen, chosen.fit(train, seed), runs), runs.measured)
    )
    return Score(
        float(r_squared(predicted.dtg_pct_min, measured.dtg_pct_min).mean()),
        float(100 * np.abs(predicted.peak()[1] / measured.peak()[1] - 1).mean()),
    )


def _covered(fitted: Fitted, test: BlendData) -> list[bool]:
    """Whether each characteristic value of a left-out blend lies in its interval."""
    runs = average_runs(test)
    measured = Burning.of(runs.grid_c, runs.measured, runs.heating_rate_c_min).values()
    return [
        bool(each.low[0] <= measured[each.quantity][0] <= each.high[0])
        for each in MODEL.predict(fitted, BlendQuery(runs.shares))
        if each.quantity in UNITS
    ]


def left_out_blends(folder: Path) -> None:
    """The live method is chosen by a contest that has not seen the left-out blend."""
    # The network is far behind, and would take most of the time of each inner contest.
    quick = replace(MODEL, methods=[m for m in MODEL.methods if m.name != "paper_network"])
    r2_rows, peak_rows = [], []
    for kind in INTERACTIONS:
        scores: dict[str, list[Score]] = {name: [] for name in [*METHODS, "live"]}
        winners: Counter[str] = Counter()
        covered: list[bool] = []
        for seed in SEEDS:
            for pair in PAIRS:
                for fold in MODEL.folds(simulated(pair, kind, seed, folder=folder)):
                    for name in METHODS:
                        scores[name].append(score(name, fold.train, fold.test, seed))
                    contest = run_contest(quick, fold.train, seed)
                    assert contest
                    live = next(e for e in contest.entries if e.method == contest.winner)
                    winners[live.method] += 1
                    scores["live"].append(scores[live.method][-1])
                    parameters = MODEL.fit(MODEL.method(live.method), fold.train, seed)
                    fitted = Fitted(live.method, parameters, live.interval_scale)
                    covered += _covered(fitted, fold.test)
        r2 = {name: float(np.mean([s.r2 for s in each])) for name, each in scores.items()}
        peak = {n: float(np.mean([s.peak_rate_error_pct for s in e])) for n, e in scores.items()}
        r2_rows.append({"simulated": kind, **r2, "most often live": winners.most_common(1)[0][0]})
        ratio = {"live / network": peak["live"] / peak["paper_network"]}
        peak_rows.append({"simulated": kind, **peak, **ratio, "covered": float(np.mean(covered))})
    print_rows(r2_rows, Format.table, title="\nMean R² of a left-out blend's DTG curve")
    print_rows(peak_rows, Format.table, title="\nMean peak-rate error, %, and interval coverage")


def _mixture_runs(folder: Path) -> dict[float, dict[float, list[Ramp]]]:
    """By heating rate and share of Ca(OH)2."""
    runs: dict[float, dict[float, list[Ramp]]] = {}
    for row in csv.DictReader((folder / "runs.csv").read_text("utf-8").splitlines()):
        ramp = read_tg_run(row["file"], (folder / row["file"]).read_bytes()).ramp
        by_share = runs.setdefault(nominal_rate_c_min(ramp.heating_rate_c_min, None), {})
        by_share.setdefault(float(row["fraction_b"]), []).append(ramp)
    return dict(sorted(runs.items()))


def _mixture(runs: dict[float, list[Ramp]], rate_c_min: float) -> BlendData:
    pure = (tuple(runs[0]), tuple(runs[1]))
    blend = MeasuredBlend(np.array([0.5, 0.5]), tuple(runs[0.5]), pure)
    return BlendData(("TBBPA", "Ca(OH)2"), pure, (blend,), "unknown", rate_c_min)


def real_mixture(folder: Path) -> None:
    """There is one run at each rate, so a fit is tested on the run at the next rate up or down."""
    rows = []
    for gas in ("n2", "o2"):
        by_rate = _mixture_runs(folder / "tg_runs" / f"mixture_{gas}")
        sets = {rate: _mixture(runs, rate) for rate, runs in by_rate.items() if len(runs) == 3}
        for rate, test in sets.items():
            other = min(set(sets) - {rate}, key=lambda each: abs(np.log(each / rate)))
            # The blend of the other rate teaches; the pure fuels are those of the tested rate.
            train = replace(test, blends=sets[other].blends)
            row = {
                "gas": gas.upper(),
                "°C/min": rate,
                "linear_mix": score("linear_mix", test, test).r2,
                "own run": score(MODEL.default_method, test, test).r2,
                "taught at": other,
            }
            rows.append(row | {n: score(n, train, test).r2 for n in METHODS[1:-1]})
    print_rows(rows, Format.table, title="\nR² of the DTG curve of the real 50:50 mixture")


def cpu_ms(work: Callable[[], object]) -> float:
    """The median of seven, after one call that loads the libraries."""
    work()
    times = []
    for _ in range(7):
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
    for part in (timings, real_mixture, left_out_blends):
        part(Path(sys.argv[1]) if sys.argv[1:] else SHARED_DATA)
