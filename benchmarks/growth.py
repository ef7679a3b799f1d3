"""How fast the database of a simulated plant grows, when its samples arrive one by one.

    python -m benchmarks.growth DATABASE [DAYS]

Five years of measurements are imported. The jobs then really run for the last days, after each
sample and with a contest every night. Versions are at their largest by then.
"""

import sys
import time
from collections import Counter
from contextlib import closing

from app.settings import Settings
from app.store.contest_requests import request_contest
from app.store.database import Database
from app.vocabulary import MODELS
from benchmarks.plant import SimulatedPlant, fill
from jobs.supervisor import run_due
from tests.support.importing import record

DAYS = 1825


def bytes_by_table(database: Database) -> Counter[str]:
    """Return the size of each SQLite table with its indexes."""
    query = "SELECT tbl_name, sum(pgsize) FROM dbstat JOIN sqlite_master USING (name) GROUP BY 1"
    with database.reading() as connection:
        return Counter(dict(map(tuple, connection.exec_driver_sql(query))))


def aged(database: Database, a_day: int, days_left: int) -> SimulatedPlant:
    """Import all but the last days, and make the first fits."""
    plant = fill(database, DAYS - days_left, a_day, days_left=days_left)
    started = time.process_time()
    run_due(database, Settings(workers=1))
    print(f"first fits and contests: {time.process_time() - started:.0f} s of CPU", flush=True)
    return plant


def live(database: Database, plant: SimulatedPlant, days: range, singly: bool) -> None:
    """Run the jobs after each day or after each sample, and a contest every night."""
    before, slowest = bytes_by_table(database), dict[str, float]()

    def report(job: str, result: object) -> None:
        nonlocal started
        slowest[job] = max(slowest.get(job, 0), round(time.process_time() - started, 1))
        started = time.process_time()

    for done, day in enumerate(days, 1):
        for uploads in plant.arrivals(day) if singly else [plant.measurements([day])]:
            record(database, uploads)
            started = time.process_time()
            run_due(database, Settings(workers=1), lanes=["update"], report=report)
        with database.writing() as connection:
            for model in MODELS:
                request_contest(connection, model, "changed", "nightly")
        started = time.process_time()
        run_due(database, Settings(workers=1), report=report)
        grown = bytes_by_table(database) - before
        a_day_mb = grown.total() / done / 1e6
        shares = (f"{name} {size / grown.total():.0%}" for name, size in grown.most_common(7))
        print(
            f"day {done}: {a_day_mb:.3f} MB a day, {a_day_mb * DAYS:.0f} MB in five years;",
            ", ".join(shares),
            flush=True,
        )
    print(f"slowest jobs, CPU s: {slowest}", flush=True)


if __name__ == "__main__":
    last_days = int(sys.argv[2]) if sys.argv[2:] else 15
    with closing(Database(sys.argv[1])) as opened:
        live(opened, aged(opened, 10, last_days), range(DAYS - last_days + 1, DAYS + 1), True)
