import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, date, datetime, timedelta

import pytest

from app.errors import OvertakenError
from app.services.training.refit import prepare_refit
from app.settings import Settings
from app.store.database import now
from app.store.schema.jobs import job_runs, job_states
from jobs import claims
from jobs.due import due_tasks, last_contest_night, request_nightly_contests
from tests.support.plant import series

JOB = "update trend"


@pytest.fixture
def due(plant):
    plant.record(series("coal", [1190, 1200, 1250, 1200]))
    return plant


def claim(plant):
    return claims.claim(plant.database, JOB, plant.settings)


def change_run(plant, silent_s=0, **values):
    with plant.database.writing() as connection:
        heartbeat_at = now(connection) - timedelta(seconds=silent_s)
        connection.execute(job_runs.update().values(heartbeat_at=heartbeat_at, **values))


def is_due(plant):
    with plant.database.reading() as connection:
        return JOB in [task.job for task in due_tasks(connection, plant.settings)]


def test_of_eight_that_claim_a_job_at_once_one_gets_it(due):
    with ThreadPoolExecutor(8) as pool:
        assert sum(held is not None for held in pool.map(claim, [due] * 8)) == 1


def test_a_dead_process_on_this_host_loses_its_job_at_once(due):
    claim(due)
    change_run(due, pid=os.getppid())
    assert claim(due) is None
    with subprocess.Popen([sys.executable, "-c", ""]) as ended:
        ended.wait()
    change_run(due, pid=ended.pid)
    assert claim(due) is not None


def test_a_silent_host_loses_its_job_within_a_minute_and_its_late_work_is_discarded(due):
    first = claim(due)
    change_run(due, silent_s=30, host="elsewhere")
    assert claim(due) is None
    change_run(due, silent_s=50)
    assert claim(due) is not None
    late = prepare_refit(due.database, "trend", due.settings)
    with pytest.raises(OvertakenError), due.database.writing() as connection:
        claims.succeed(connection, first, late.commit(connection))
    assert due.count("model_versions") == due.count("latest_predictions") == 0


def test_work_that_others_published_past_is_discarded(due):
    late = prepare_refit(due.database, "trend", due.settings)
    due.run()
    with pytest.raises(OvertakenError), due.database.writing() as connection:
        late.commit(connection)


def test_a_failing_job_waits_longer_each_time_but_not_for_new_data(due):
    waits = []
    for _ in range(3):
        held = claim(due)
        with due.database.writing() as connection:
            claims.fail(connection, held, "no luck")
            retry_at = connection.execute(job_states.select()).one().retry_at
            waits.append(round((retry_at - now(connection)).total_seconds() / 10))
        assert not is_due(due)
        due.record(series("coal", [1200], first=due.count("samples") + 1))
        assert is_due(due)
    assert waits == [1, 2, 4]


def test_a_clock_set_back_does_not_put_off_a_retry(due):
    held = claim(due)
    with due.database.writing() as connection:
        claims.fail(connection, held, "no luck")
        connection.execute(job_states.update().values(retry_at=now(connection) + timedelta(days=1)))
    assert is_due(due)


def test_a_night_asks_for_one_contest_and_it_is_held_only_if_data_changed(due):
    due.record(series("coal", [1210, 1190, 1230, 1200, 1220, 1205], first=5))
    due.run(["update", "contest"])
    held = due.count("contests")
    for _ in range(2):
        request_nightly_contests(due.database, due.settings)
    assert due.count("contest_requests", "model = 'trend' AND reason = 'nightly'") == 1
    due.run(["update", "contest"])
    assert due.count("contests") == held == 1
    due.record(series("coal", [1215], first=11))
    request_nightly_contests(
        due.database, due.settings.model_copy(update={"contest_every_days": 366})
    )
    due.run(["update", "contest"])
    assert due.count("contests") == 2


@pytest.mark.parametrize("day", [date(2027, 3, 28), date(2027, 10, 31)])
def test_the_night_begins_once_when_the_clocks_change(day):
    """In Berlin 02:30 never comes on the first of these days, and twice on the second."""
    settings = Settings(time_zone="Europe/Berlin")
    start = datetime(day.year, day.month, day.day, tzinfo=UTC) - timedelta(hours=6)
    nights = [last_contest_night(start + timedelta(minutes=10 * n), settings) for n in range(72)]
    assert set(nights) == {day - timedelta(days=1), day} and nights[-1] == day
