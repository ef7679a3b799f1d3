"""What must hold after any fault, and the importers and reader that witness it."""

import threading
import time
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from itertools import count

from sqlalchemy import Connection
from sqlalchemy.exc import DBAPIError

from app.services.recording.tables import Upload
from app.services.reports.status import job_findings
from app.store.database import Database
from jobs.demo.materials import ASHES
from jobs.demo.simulation import SOURCE, SimulatedLab, table
from tests.support.importing import record

MATERIALS = ("BL ash", "JJ ash", "NH ash")

_PUBLISHED = """
    SELECT model_version, count(*) FROM latest_predictions WHERE model = 'melting' GROUP BY 1"""
_LIVE = "SELECT model_version FROM model_history WHERE model = 'melting' AND live"
_STORED = """
    SELECT s.name FROM melting_tests t JOIN samples s ON s.id = t.sample_id
    JOIN ash_analyses a ON a.sample_id = s.id
    WHERE t.retracted_in IS NULL AND a.retracted_in IS NULL"""
_TWICE = """
    SELECT job FROM job_runs WHERE status = 'succeeded' GROUP BY job, token HAVING count(*) > 1"""


def delivery(name: str) -> Upload:
    """A file with one sample of each material."""
    lab = SimulatedLab(sum(name.encode()))
    rows = [
        {"sample": f"{name}/{material}", "material": material, "source": SOURCE}
        | lab.lot_of(ASHES[material])
        | lab.melting_points(ASHES[material])
        for material in MATERIALS
    ]
    return table(f"{name}.csv", rows)


def check_batch(connection: Connection) -> None:
    """Every material has its four points, all from the version that is live."""
    published = [tuple(row) for row in connection.exec_driver_sql(_PUBLISHED)]
    live = connection.exec_driver_sql(_LIVE).scalar_one()
    assert published == [(live, 4 * len(MATERIALS))], f"An empty or mixed batch: {published}"


def check_records(database: Database, acknowledged: Collection[str]) -> None:
    with database.reading() as connection:
        check_batch(connection)
        names = connection.exec_driver_sql(_STORED).scalars()
        files = Counter(name.partition("/")[0] for name in names)
        assert files.keys() >= set(acknowledged), "An acknowledged file is lost."
        assert set(files.values()) == {len(MATERIALS)}, "A file is stored in part, or twice."
        assert not connection.exec_driver_sql(_TWICE).all(), "A job ran twice."


def has_caught_up(database: Database) -> bool:
    """No job fails, and every measurement has reached the predictions."""
    with database.reading() as connection:
        return not list(job_findings(connection))


def wait_until(is_so: Callable[[], bool], most_s: float = 180) -> float:
    """Returns the seconds that it took."""
    started = time.monotonic()
    while True:
        with suppress(DBAPIError):
            if is_so():
                return time.monotonic() - started
        assert time.monotonic() - started < most_s, f"Still waiting after {most_s:g} s."
        time.sleep(0.1)


class Witnesses:
    """Importers and a constant reader. A database that is down only makes them try again."""

    def __init__(self, database: Database, prefix: str = "") -> None:
        self._database, self._prefix = database, prefix
        self.acknowledged: list[str] = []
        self.reads = self.refusals = 0

    @contextmanager
    def at_work(self, importers: int, pause_s: float = 0.5) -> Iterator[None]:
        stop, numbers, errors = threading.Event(), count(), []

        def repeat(step: Callable[[], None], every_s: float) -> None:
            while not stop.wait(every_s):
                try:
                    step()
                except DBAPIError:
                    self.refusals += 1
                except Exception as error:
                    errors.append(error)
                    return

        work = [(self.read, 0.02), *[(lambda: self._import(next(numbers)), pause_s)] * importers]
        threads = [threading.Thread(target=repeat, args=each) for each in work]
        for thread in threads:
            thread.start()
        try:
            yield
        finally:
            stop.set()
            for thread in threads:
                thread.join()
        if errors:
            raise errors[0]

    def read(self) -> None:
        with self._database.reading() as connection:
            check_batch(connection)
        self.reads += 1

    def _import(self, number: int) -> None:
        name = f"{self._prefix}{number}"
        record(self._database, [delivery(name)])
        self.acknowledged.append(name)
