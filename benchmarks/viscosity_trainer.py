"""Our trainer against MLPRegressor: python -m benchmarks.viscosity_trainer [DATA_FOLDER]

Both train a 17-15 network on the paper's inputs. Every setting of each is trained for longer
and longer; a time is that of the quickest setting and length whose median validation error, over
the seeds, reaches the goal.
"""

import sys
import time
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPRegressor

from app.arrays import Bools, Floats
from app.cli.output import Format, print_rows
from app.learning.folds import grouped_folds
from app.learning.network import Layers, Scaling, train
from app.viscosity.data import ViscosityData
from tests.support.needs import SHARED_DATA
from tests.support.public_melts import melts, paper_inputs, paper_protocol

Trainer = Callable[[Floats, Floats, int, int], Any]
"""From inputs, targets, a number of iterations and a seed to something that can predict."""

HIDDEN = (17, 15)
SEEDS = range(3)
LONGEST_S = 0.4
# Goals, as multiples of the least validation error that MLPRegressor reaches.
GOALS = (2.0, 1.5, 1.25, 1.1, 1.0)


@dataclass(frozen=True)
class Result:
    setting: str
    seconds: float
    error: float


def ours(
    activation: str, decay: float, whole: bool, x: Floats, y: Floats, steps: int, seed: int
) -> Any:
    """The steps are batches, or whole epochs after 30 batches."""
    batches, epochs = (30, steps) if whole else (steps, 0)
    layers = Layers(HIDDEN, (activation,) * 2)
    return train(x, y, layers, seed, decay=decay, epochs=epochs, batches=batches)


def theirs(settings: dict[str, Any], x: Floats, y: Floats, iterations: int, seed: int) -> Any:
    """In single precision, like ours, which is quicker for it too."""
    network = MLPRegressor(
        hidden_layer_sizes=HIDDEN, max_iter=iterations, tol=0, random_state=seed, **settings
    )
    return network.fit(x.astype(np.float32), y.astype(np.float32))


def our_settings() -> Iterator[tuple[str, Trainer]]:
    for activation, decay, whole in product(("tansig", "relu"), (0.01, 0.1, 1.0), (False, True)):
        name = f"{activation}, {'epochs' if whole else 'batches'}, {decay}"
        yield name, partial(ours, activation, decay, whole)


def their_settings() -> Iterator[tuple[str, Trainer]]:
    solvers: list[dict[str, Any]] = [{"solver": "lbfgs", "alpha": a} for a in (0.01, 0.1, 1.0)]
    solvers += [
        {"solver": "adam", "alpha": alpha, "learning_rate_init": rate}
        for alpha, rate in product((0.001, 0.1), (0.003, 0.01, 0.03))
    ]
    for activation, solver in product(("tanh", "relu"), solvers):
        name = ", ".join(map(str, [activation, *solver.values()]))
        yield name, partial(theirs, solver | {"activation": activation})


def results(
    settings: Iterator[tuple[str, Trainer]], data: ViscosityData, held_out: Bools
) -> Iterator[Result]:
    x = paper_inputs(data)
    y = np.log10(data.viscosity_pa_s)
    x = Scaling.of(x[~held_out]).apply(x)
    centred = y - y[~held_out].mean()
    for name, trainer in settings:
        for length in np.unique(np.geomspace(1, 5000, 26).round().astype(int)).tolist():
            runs = []
            for seed in SEEDS:
                started = time.process_time()
                network = trainer(x[~held_out], centred[~held_out], length, seed)
                seconds = time.process_time() - started
                error = np.abs(network.predict(x[held_out]) - centred[held_out]).mean()
                runs.append((seconds, error))
            result = Result(name, *np.median(runs, axis=0).tolist())
            yield result
            if result.seconds > LONGEST_S:
                break


def race(title: str, data: ViscosityData, held_out: Bools) -> None:
    both = [list(results(each(), data, held_out)) for each in (our_settings, their_settings)]
    rows = []
    for goal in min(result.error for result in both[1]) * np.array(GOALS):
        our, their = (
            min((r for r in side if r.error <= goal), key=lambda r: r.seconds, default=None)
            for side in both
        )
        assert their is not None
        rows.append(
            {
                "goal, log10 Pa·s": float(goal),
                "MLPRegressor, CPU ms": 1000 * their.seconds,
                "its setting": their.setting,
                "ours, CPU ms": our and 1000 * our.seconds,
                "our setting": our and our.setting,
                "times as fast": our and their.seconds / our.seconds,
            }
        )
    print_rows(rows, Format.table, title=f"\n{title}")


def main(folder: Path) -> None:
    warnings.simplefilter("ignore", ConvergenceWarning)
    race("124 slags, random points held out", *paper_protocol(folder))
    data = melts(folder)
    first_fold = np.isin(np.arange(len(data)), grouped_folds(data.source)[0][1])
    race("970 slags, a fifth of the sources held out", data, first_fold)


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else SHARED_DATA)
