"""How long the viscosity model takes: python -m benchmarks.viscosity_speed [DATA_FOLDER]"""

import resource
import sys
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from app.ash.composition import Ashes
from app.cli.output import Format, print_rows
from app.learning.contest import run_contest
from app.learning.method import Fitted
from app.viscosity.data import ViscosityData
from app.viscosity.model import MODEL, TEMPERATURES_C
from app.viscosity.runs import Runs
from tests.support.needs import SHARED_DATA
from tests.support.public_melts import melts, paper_protocol

MANY = 10_000


def simulated(data: ViscosityData, slags: int, seed: int) -> ViscosityData:
    """Copies of the slags, each with its oxides altered by about 3%."""
    runs = Runs.of(data)
    copy, rows = np.divmod(np.arange(len(data) * (slags // len(runs) + 1)), len(data))
    slag = copy * len(runs) + runs.of_point[rows]
    many, slag = data[rows[slag < slags]], slag[slag < slags]
    factors = np.random.default_rng(seed).lognormal(0, 0.03, (slags, data.ashes.wt_pct.shape[1]))
    ashes, names = Ashes.from_reported(many.ashes.wt_pct * factors[slag]), slag.astype(str)
    return replace(many, ashes=ashes, sample=names, material=names)


def refit(data: ViscosityData, live: str = MODEL.default_method) -> None:
    for name in {live, MODEL.paper_method}:
        MODEL.fit(MODEL.method(name), data, 0)


def timed(task: str, work: Callable[[], object], repeats: int = 1) -> dict[str, str | float]:
    cpu, wall = time.process_time(), time.perf_counter()
    for _ in range(repeats):
        work()
    return {
        "task": task,
        "CPU s": (time.process_time() - cpu) / repeats,
        "wall s": (time.perf_counter() - wall) / repeats,
        "peak MB so far": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024,
    }


def main(folder: Path) -> None:
    everything, rows = melts(folder), []
    for data in (paper_protocol(folder)[0], everything):
        slags = MODEL.n_samples(data)
        rows.append(timed(f"refit, {slags} slags", partial(refit, data)))
        rows.append(timed(f"contest, {slags} slags", partial(run_contest, MODEL, data, 0)))
    many = simulated(everything, MANY, 0)
    rows.append(timed(f"refit, {MANY} simulated slags", partial(refit, many)))
    others = [
        timed(f"the same with the slowest live method, {m.name}", partial(refit, many, m.name))
        for m in MODEL.methods
    ]
    rows.append(max(others, key=lambda row: row["CPU s"]))
    asked = simulated(everything, MANY, 1)
    query = asked[Runs.of(asked).first].query().at(TEMPERATURES_C)
    for name in (MODEL.default_method, MODEL.paper_method):
        version = Fitted(name, MODEL.fit(MODEL.method(name), everything, 0))
        for count in (MANY, 100, 1):
            work = partial(MODEL.predict, version, query[:count])
            rows.append(timed(f"predict {count} slags at 13 temperatures, {name}", work, 5))
    print_rows(rows, Format.table)


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else SHARED_DATA)
