"""Simulated plants of 10,000 samples, and `ashcast serve` on one of them."""

import os
import re
import signal
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import psutil

from app.services.limits.limit import Limit
from app.services.limits.standing import set_limits
from app.settings import Settings
from app.store.database import Database
from app.store.log import Author
from benchmarks.plant import BLENDS, fill
from jobs.demo.materials import ASHES
from jobs.demo.simulation import SOURCE, SimulatedLab, mix, table
from jobs.supervisor import run_due
from tests.support.importing import record

SAMPLES = 10_000
_A_DAY = 8
_FIRST_DAYS = 30


def few_materials(database: Database) -> None:
    """80 materials. Most samples come after the first predictions, and are checked against them."""
    plant = fill(database, _FIRST_DAYS, days_left=SAMPLES // _A_DAY - _FIRST_DAYS)
    _update(database)
    record(database, plant.measurements(range(_FIRST_DAYS + 1, SAMPLES // _A_DAY + 1)))
    _limit_and_update(database)


def many_materials(database: Database) -> None:
    """The same plant when young, beside 5,000 materials in use with two samples each."""
    fill(database, _FIRST_DAYS)
    random, lab = np.random.default_rng(1), SimulatedLab(1)
    rows = []
    for number, shares in enumerate(random.dirichlet([2, 1, 1, 1, 1], SAMPLES // 2)):
        mixed = mix(list(zip(ASHES.values(), shares, strict=True)))
        ash = {oxide: round(98 * pct / sum(mixed.values()), 2) for oxide, pct in mixed.items()}
        lot = {"material": f"lot {number:04}", "source": SOURCE} | ash
        rows += [lot | {"sample": f"L{number}a"} | lab.melting_points(ash)]
        rows += [lot | {"sample": f"L{number}b"}]
    record(database, [table("lots.csv", rows)])
    _limit_and_update(database)


def _limit_and_update(database: Database) -> None:
    for blend in BLENDS:
        set_limits(database, blend, [Limit.parse("ft_c<=1240")], Author("benchmark"))
    _update(database)


def _update(database: Database) -> None:
    run_due(database, Settings(), lanes=("update",))


@contextmanager
def serving(database: Database) -> Iterator[tuple[str, psutil.Process]]:
    """The pages' address, and their process."""
    command = [sys.executable, "-m", "jobs", "serve", "--port", "0"]
    own = {name: value for name, value in os.environ.items() if not name.startswith("ASHCAST_")}
    with TemporaryDirectory() as folder, (log := Path(folder, "log")).open("w") as output:
        process = subprocess.Popen(
            command, env=own | {"ASHCAST_DB": database.address}, stderr=output
        )
        try:
            while not (found := re.search(r"http://[\d.:]+ ", log.read_text())):
                if process.poll() is not None:
                    raise RuntimeError(log.read_text())
                time.sleep(0.1)
            yield found[0].strip(), psutil.Process(process.pid)
        finally:
            process.send_signal(signal.SIGTERM)
            process.wait()
