"""The planner against an exhaustive search, and against SciPy's differential evolution.

python -m benchmarks.planner [DATA_FOLDER] [--seed N] [--problems N]
"""

import argparse
import tempfile
import time
from contextlib import closing
from pathlib import Path

import numpy as np
from scipy.optimize import differential_evolution

from app.arrays import Floats, Ints
from app.learning.simplex_search.lattice import WHOLE, grid
from app.services.planning.evaluate import Evaluator
from app.services.planning.planner import plan
from app.services.planning.request import PlanRequest
from app.services.predicting.predictor import Predictor, read_predictor
from app.store.database import Database
from benchmarks.planner_plant import SETTINGS, build_plant, random_problem
from tests.support.needs import SHARED_DATA

MELTING_METHODS = ("prior_plus_local", "network_8")
DIVISIONS = {2: 10_000, 3: 400}
POPULATIONS = (15, 40)
_BLOCK = 4000


def losses(evaluator: Evaluator, points: Ints) -> Floats:
    """Infinite outside the limits."""
    blocks = (evaluator(points[i : i + _BLOCK] / WHOLE) for i in range(0, len(points), _BLOCK))
    return np.concatenate([np.where(each.feasible, each.loss, np.inf) for each in blocks])


def exhaustive(evaluator: Evaluator) -> float:
    k = len(evaluator.request.uses)
    points = grid(k, DIVISIONS[k]) * (WHOLE // DIVISIONS[k])
    return float(losses(evaluator, points[evaluator.request.lattice.holds(points)]).min())


def evolved(evaluator: Evaluator, unit: float, cpu_s: float, population: int) -> float:
    """Whole generations in one call, on the planner's own recipes and evaluations."""
    lattice = evaluator.request.lattice
    scales = (
        np.nanstd(evaluator(survey(evaluator.request) / WHOLE, exact=False).slack, axis=0) + 1e-9
    )
    deadline = time.process_time() + cpu_s

    def energy(columns: Floats) -> Floats:
        evaluation = evaluator(lattice.nearest(columns.T) / WHOLE, exact=False)
        broken = np.nan_to_num(np.maximum(-evaluation.slack, 0) / scales, nan=100).sum(axis=1)
        return np.where(evaluation.feasible, evaluation.loss / unit, 1e6 + broken)

    result = differential_evolution(
        energy,
        list(zip(lattice.low, lattice.high, strict=True)),
        popsize=population,
        maxiter=10**6,
        tol=0,
        polish=False,
        rng=0,
        vectorized=True,
        updating="deferred",
        callback=lambda *_: time.process_time() > deadline,
    )
    return float(losses(evaluator, lattice.nearest(result.x[None]))[0])


def survey(request: PlanRequest) -> Ints:
    return request.lattice.scattered(300, np.random.default_rng(0))


def one_point(evaluator: Evaluator) -> float:
    """The loss of a percentage point of share, or else of 1% of the aim's range."""
    if evaluator.request.objective and evaluator.request.objective.material:
        return 0.01
    loss = evaluator(survey(evaluator.request) / WHOLE, exact=False).loss
    return float(np.nanmax(loss) - np.nanmin(loss)) / 100


def compare(predictor: Predictor, request: PlanRequest) -> tuple[float, float, float]:
    """The points by which the plan is behind its rival, and its CPU and wall seconds."""
    started, cpu_started = time.perf_counter(), time.process_time()
    found = plan(read_predictor(predictor.database, SETTINGS), request)
    wall_s, cpu_s = time.perf_counter() - started, time.process_time() - cpu_started
    evaluator = Evaluator(predictor, request)
    point = np.rint(np.array([list(found.shares_pct.values())]) * WHOLE / 100).astype(np.intp)
    ours, unit = float(losses(evaluator, point)[0]), one_point(evaluator)
    if len(request.uses) in DIVISIONS:
        theirs = exhaustive(evaluator)
    else:
        theirs = min(evolved(evaluator, unit, 2 * cpu_s, size) for size in POPULATIONS)
    return 0.0 if ours == theirs else (ours - theirs) / unit, cpu_s, wall_s


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=SHARED_DATA)
    parser.add_argument("--seed", type=int, default=100)
    parser.add_argument("--problems", type=int, default=10, help="For each size and method.")
    parser.add_argument("--materials", type=int, nargs="+", default=[2, 3, 6, 12])
    parser.add_argument("--methods", nargs="+", default=MELTING_METHODS, help="Of melting.")
    options = parser.parse_args()
    results: dict[int, list[tuple[float, float, float]]] = {k: [] for k in options.materials}
    for seed, method in enumerate(options.methods, options.seed):
        with tempfile.TemporaryDirectory() as home, closing(Database(f"{home}/a.db")) as database:
            predictor = build_plant(database, options.folder, seed, method)
            for k, rows in results.items():
                for number in range(options.problems):
                    request = random_problem(predictor, k, np.random.default_rng([seed, k, number]))
                    rows.append(compare(predictor, request))
                    print(
                        f"{method}, {k} materials, problem {number}: {rows[-1][0]:+.3f} points"
                        f" behind in {rows[-1][1]:.2f} s; {request.objective};",
                        *request.limits,
                        flush=True,
                    )
    for k, rows in results.items():
        behind, cpu_s, wall_s = np.array(rows).T
        print(
            f"{k} materials against {'exhaustive search' if k in DIVISIONS else 'evolution'}:"
            f" ahead in {(behind < -1e-3).sum()}, level in {(abs(behind) <= 1e-3).sum()},"
            f" behind in {(behind > 1e-3).sum()}; from {behind.min():+.3f} to {behind.max():+.3f}"
            f" points behind; CPU median {np.median(cpu_s):.2f} s, most {cpu_s.max():.2f} s;"
            f" wall at most {wall_s.max():.2f} s"
        )


if __name__ == "__main__":
    main()
