"""Five years of a simulated plant, and ten times its measurements: size, speed and memory.

    python -m benchmarks.scale FOLDER [MEASUREMENTS_A_DAY...]

The measurements are all imported. The jobs really run for a few days at the end, when versions are
at their largest, and that history is copied to five years' worth. The databases stay in the folder,
and a second run only times them.
"""

import re
import shlex
import sqlite3
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial
from pathlib import Path
from statistics import median

import psutil
from fastapi.testclient import TestClient

from app.settings import Settings
from app.store.contest_requests import request_contest
from app.store.database import Database
from app.vocabulary import MODELS
from app.web.application import create_app
from benchmarks.plant import SimulatedPlant, fill
from benchmarks.processes import cost_of
from benchmarks.scale_history import copy_history, marks
from jobs.supervisor import run_due
from tests.support.importing import record
from tests.support.machines import services

DAYS = 1825
_REAL_DAYS = 15
_ONE = "material = 'blend 10'"
_QUERIES = (
    f"SELECT * FROM latest_predictions WHERE {_ONE}",
    "SELECT * FROM latest_predictions WHERE material = 'blend 01'",
    "SELECT * FROM latest_predictions",
    f"SELECT * FROM prediction_history WHERE {_ONE} AND quantity = 'ft_c'",
    f"SELECT * FROM prediction_history WHERE {_ONE} AND quantity = 'ft_c' AND model = 'melting'",
    "SELECT * FROM model_history WHERE live",
    "SELECT * FROM contest_results",
    "SELECT * FROM prediction_accuracy WHERE material = 'material 10'",
    "SELECT model, quantity, avg(abs(error)) FROM prediction_accuracy GROUP BY 1, 2",
)
_COMMANDS = (
    "--help",
    "latest",
    "latest --material 'blend 10'",
    "latest --format json",
    "status",
    "run --contest",
    "predict trial.csv",
    "plan --use 'material 10' --use 'material 11' --use 'material 12' --basis ash"
    " --limit 'ft_c<=1300' --maximize 'material 10'",
    "sweep 'material 10' 'material 11' --basis ash",
    "suggest 'blend 10'",
    "history",
    "history --contests",
    "history --accuracy",
    "history --as-of 2099-01-01 --material 'blend 10'",
    "history --version 2",
    "log",
    "suspects",
    "import trial.csv --dry-run",
    "export measurements",
    "export predictions",
    "backup backup.db",
)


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


def _median_ms(work: Callable[[], object]) -> float:
    times_s: list[float] = []
    while len(times_s) < 3 or (sum(times_s) < 0.5 and len(times_s) < 50):
        started = time.perf_counter()
        work()
        times_s.append(time.perf_counter() - started)
    return 1000 * median(times_s)


def time_queries(path: Path) -> Iterator[str]:
    with closing(sqlite3.connect(path)) as plain:
        for query in _QUERIES:
            yield f"{_median_ms(lambda q=query: plain.execute(q).fetchall()):9.1f} ms  {query}"


def time_commands(database: Database, folder: Path) -> Iterator[str]:
    (folder / "trial.csv").write_text("sample,SiO2,Al2O3,Fe2O3,CaO\ntrial,45,20,10,20\n")
    next_day = SimulatedPlant(DAYS, seed=int(time.time())).measurements([int(time.time()) % 9999])
    (folder / "day.csv").write_bytes(next_day[0].content or b"")
    for command in (*_COMMANDS, "import day.csv --skip-bad", "run"):
        (folder / "backup.db").unlink(missing_ok=True)
        program = [sys.executable, "-m", "jobs", "--db", database.address]
        cost = cost_of([*program, *shlex.split(command)], folder)
        failed = f"  EXIT CODE {cost.code}" if cost.code else ""
        yield f"{cost.wall_s:9.2f} s   {cost.peak_mb:4.0f} MB  ashcast {command}{failed}"


def time_pages(database: Database) -> Iterator[str]:
    """One page of each kind that links lead to: its first answer, and the median of the next."""
    app = create_app(database, Settings(), host="127.0.0.1", exposed=False)
    waiting, kinds = ["/", "/api/predictions/latest", "/api/status", "/health"], set()
    with TestClient(app, "http://127.0.0.1") as client:
        for path in waiting:
            kind = re.sub(r"=[^&]*|\d+", "", path)
            if kind not in kinds and not re.search("static|download|export|logout", path):
                kinds.add(kind)
                started = time.perf_counter()
                answer = client.get(path)
                first_ms = 1000 * (time.perf_counter() - started)
                later_ms = _median_ms(partial(client.get, path))
                yield f"{later_ms:9.1f} ms  (first {first_ms:.0f})  {answer.status_code} {path}"
                links = re.findall(r'href="(/[^"#]*)', answer.text)
                waiting += [link.replace("&amp;", "&") for link in links]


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
            for lines in (
                time_queries(path),
                time_commands(database, folder),
                time_pages(database),
            ):
                for line in lines:
                    print(line, flush=True)
            print(idle_share(database))


if __name__ == "__main__":
    main(Path(sys.argv[1]), [int(size) for size in sys.argv[2:]] or [10, 100])
