"""Five years of a simulated plant, and ten times its measurements: speed and memory.

    python -m benchmarks.scale FOLDER [MEASUREMENTS_A_DAY...]

The measurements are all imported. The jobs really run for a few days at the end, when versions are
at their largest, and that history is copied to five years' worth. The databases stay in the folder,
and a second run only times them.
"""

import sys
import time
from contextlib import closing
from pathlib import Path

import psutil

from app.settings import Settings
from app.store.database import Database
from benchmarks.growth import DAYS, aged, bytes_by_table, live
from benchmarks.scale_history import copy_history, marks
from benchmarks.scale_times import print_times
from jobs.supervisor import run_due
from tests.support.importing import record
from tests.support.machines import services

_REAL_DAYS = 15


def build(database: Database, a_day: int) -> None:
    plant = aged(database, a_day, _REAL_DAYS)
    real = range(DAYS - _REAL_DAYS + 1, DAYS + 1)[: None if a_day <= 10 else 3]
    with database.reading() as connection:
        before = marks(connection)
    live(database, plant, real, singly=False)
    with database.writing() as connection:
        copy_history(connection, before, marks(connection), DAYS // len(real) - 1)
    record(database, plant.measurements([DAYS + 1]))
    run_due(database, Settings(workers=1), lanes=["update"])


def idle_share(database: Database) -> str:
    with services(database) as (service,):
        time.sleep(20)
        head = psutil.Process(service.pid)
        family = [head, *head.children(recursive=True)]
        before = sum(sum(process.cpu_times()[:2]) for process in family)
        time.sleep(60)
        used_s = sum(sum(process.cpu_times()[:2]) for process in family) - before
        memory_mb = sum(process.memory_info().rss for process in family) / 1e6
    return f"idle service: {100 * used_s / 60:.2f}% of a core, {memory_mb:.0f} MB"


def main(folder: Path, sizes: list[int]) -> None:
    for a_day in sizes:
        path = folder.absolute() / f"plant{a_day}.db"
        print(f"\n{a_day} simulated measurements a day", flush=True)
        is_new = not path.exists()
        with closing(Database(str(path))) as database:
            if is_new:
                build(database, a_day)
            print(f"database: {bytes_by_table(database).total() / 1e6:.0f} MB", flush=True)
            print_times(path)
            print(idle_share(database))


if __name__ == "__main__":
    main(Path(sys.argv[1]), [int(size) for size in sys.argv[2:]] or [10, 100])
