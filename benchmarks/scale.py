"""Five years of a simulated plant, and ten times its measurements: size, speed and memory.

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
from app.store.contest_requests import request_contest
from app.store.database import Database
from app.vocabulary import MODELS
from benchmarks.plant import SimulatedPlant, fill
from benchmarks.scale_history import copy_history, marks
from benchmarks.scale_times import print_times
from jobs.supervisor import run_due
from tests.support.importing import record
from tests.support.machines import services

DAYS = 1825
_REAL_DAYS = 15


def build(database: Database, a_day: int) -> None:
    plant = fill(database, DAYS - 2 * _REAL_DAYS, a_day, days_left=2 * _REAL_DAYS)
    started = time.process_time()
    run_due(database, Settings(workers=1))
    print(f"first fits and contests: {time.process_time() - started:.0f} s of CPU", flush=True)
    days = range(DAYS - 2 * _REAL_DAYS + 1, DAYS + 1)
    if a_day <= 10:
        _live(database, plant, days[:_REAL_DAYS], singly=True)
    real = days[_REAL_DAYS:] if a_day <= 10 else days[:3]
    with database.reading() as connection:
        before = marks(connection)
    _live(database, plant, real, singly=False)
    with database.writing() as connection:
        copy_history(connection, before, marks(connection), DAYS // len(real) - 1)
    record(database, plant.measurements([DAYS + 1]))
    run_due(database, Settings(workers=1), lanes=["update"])


def _live(database: Database, plant: SimulatedPlant, days: range, singly: bool) -> None:
    """With the jobs run after each day or after each measurement, and a contest every night."""
    size_mb, slowest = _megabytes(database), dict[str, float]()

    def report(job: str, result: object) -> None:
        nonlocal started
        slowest[job] = max(slowest.get(job, 0), round(time.process_time() - started, 1))
        started = time.process_time()

    for day in days:
        for uploads in plant.arrivals(day) if singly else [plant.measurements([day])]:
            record(database, uploads)
            started = time.process_time()
            run_due(database, Settings(workers=1), lanes=["update"], report=report)
        with database.writing() as connection:
            for model in MODELS:
                request_contest(connection, model, "changed", "nightly")
        started = time.process_time()
        run_due(database, Settings(workers=1), report=report)
    a_day_mb = (_megabytes(database) - size_mb) / len(days)
    print(
        f"{len(days)} days, jobs after each {'measurement' if singly else 'day'}:"
        f" {a_day_mb:.2f} MB a day, {a_day_mb * DAYS:.0f} MB in five years; slowest {slowest}",
        flush=True,
    )


def _megabytes(database: Database) -> float:
    with database.reading() as connection:
        query = "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
        return connection.exec_driver_sql(query).scalar_one() / 1e6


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
            print(f"database: {_megabytes(database):.0f} MB", flush=True)
            print_times(path)
            print(idle_share(database))


if __name__ == "__main__":
    main(Path(sys.argv[1]), [int(size) for size in sys.argv[2:]] or [10, 100])
