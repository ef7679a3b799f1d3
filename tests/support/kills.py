"""Kill -9 at random moments of an import, a refit, a publication, a migration, an undo
and an update of the alarms."""

import os
import random
import signal
import time
from collections import Counter
from contextlib import closing
from multiprocessing import get_context
from multiprocessing.connection import Connection as Pipe
from pathlib import Path

from sqlalchemy import text

from app.services.alarms.updating import update_alarms
from app.services.recording.undo import reverse
from app.services.training import refit
from app.settings import Settings
from app.store.database import Database
from app.store.engines import stored_revision
from app.store.job_log import INBOX, record_run
from app.store.log import Author
from app.store.upgrade import upgrade
from jobs.supervisor import run_due
from tests.support.importing import record
from tests.support.releases import add_migration
from tests.support.witnesses import MATERIALS, Witnesses, check_records, delivery, has_caught_up

PHASES = ("import", "refit", "publish", "migration", "undo", "alarms")
SETTINGS = Settings(workers=1)
_ALARMS_BY_FILE = """
    SELECT (SELECT count(*) FROM alarms a WHERE a.subject = r.token)
    FROM job_runs r WHERE r.job = 'inbox'"""
_UNDONE = """
    SELECT (SELECT count(*) FROM melting_tests WHERE change_id = c.id AND retracted_in IS NULL),
        (SELECT count(*) FROM changes WHERE undoes = c.id)
    FROM changes c WHERE c.file_name = :file AND c.undoes IS NULL"""


def start_plant(database: Database) -> None:
    record(database, [delivery(f"first {number}") for number in range(4)])
    run_due(database, SETTINGS, lanes=["update"])


def kill_at_random(database: Database, folder: Path, kills: int, seed: int = 0) -> Counter[str]:
    """Returns how many kills landed in each phase. One that comes too late is not counted."""
    chance, witnesses = random.Random(seed), Witnesses(database)
    landed: Counter[str] = Counter()
    lasts_s: dict[str, float] = {}
    with witnesses.at_work(importers=0):
        for round_ in range(20 * kills):
            if landed.total() == kills:
                break
            phase = min(PHASES, key=lambda name: landed[name])
            if phase in ("refit", "publish"):
                record(database, [delivery(f"round {round_}")])
            elif phase == "undo":
                record(database, [delivery(f"undone {round_}")])
            elif phase == "alarms":
                _reject_files(database, round_)
            elif phase == "migration":
                add_migration(folder, database)
            # The first round of each phase only measures how long it lasts.
            delay_s = chance.uniform(0, lasts_s[phase]) if phase in lasts_s else None
            said, seconds = _run(database, folder, phase, round_, delay_s)
            if "done" in said:
                lasts_s[phase] = seconds
            else:
                landed[phase] += 1
            witnesses.acknowledged += [line for line in said if line != "done"]
            check_records(database, witnesses.acknowledged)
            if phase == "undo":
                _check_undo(database, round_, is_done="done" in said)
            _recover(database, folder, phase)
            check_records(database, witnesses.acknowledged)
    return landed


def _run(
    database: Database, folder: Path, phase: str, round_: int, delay_s: float | None
) -> tuple[list[str], float]:
    # A fork server that has the libraries loaded starts each victim at once.
    context = get_context("forkserver")
    context.set_forkserver_preload([__name__, "jobs.tasks", "app.services.models.viscosity"])
    near, far = context.Pipe(duplex=False)
    victim = context.Process(target=_work, args=(database.address, folder, phase, round_, far))
    victim.start()
    far.close()
    near.recv()
    started = time.monotonic()
    victim.join(delay_s)
    if victim.is_alive():
        os.kill(victim.pid or 0, signal.SIGKILL)
        victim.join()
    seconds, said = time.monotonic() - started, []
    assert victim.exitcode in (0, -signal.SIGKILL)
    try:
        while True:
            said.append(near.recv())
    except EOFError:
        return said, seconds


def _work(address: str, folder: Path, phase: str, round_: int, pipe: Pipe) -> None:
    with closing(Database(address, prepare=False)) as database:
        if phase == "publish":
            commit = refit.Refit.commit

            def announced(self: refit.Refit, connection: object) -> str:
                pipe.send("ready")
                return commit(self, connection)  # type: ignore[arg-type]

            refit.Refit.commit = announced  # type: ignore[method-assign]
            run_due(database, SETTINGS, lanes=["update"], report=lambda *_: _leave(pipe))
        pipe.send("ready")
        if phase == "import":
            for name in (f"round {round_}.{number}" for number in range(3)):
                record(database, [delivery(name)])
                pipe.send(name)
        elif phase == "refit":
            run_due(database, SETTINGS, lanes=["update"])
        elif phase == "undo":
            reverse(database, f"undone {round_}.csv", Author("lab", "a test"))
        elif phase == "alarms":
            update_alarms(database)
        else:
            upgrade(database.engine, str(folder / "later"))
        _leave(pipe)


def _leave(pipe: Pipe) -> None:
    pipe.send("done")
    os._exit(0)


def _recover(database: Database, folder: Path, phase: str) -> None:
    """What the next start of ashcast does."""
    if phase == "migration":
        upgrade(database.engine, str(folder / "later"))
        with database.reading() as connection:
            columns = connection.exec_driver_sql("SELECT * FROM samples").keys()
            assert f"added_{stored_revision(connection)}" in columns
        # Each upgrade keeps a copy of the database, and the disk is small.
        for copy in [*folder.glob("*.bak"), *folder.glob("*.partial*")]:
            copy.unlink()
    run_due(database, SETTINGS, lanes=["update"])
    assert has_caught_up(database)
    update_alarms(database)
    with database.reading() as connection:
        assert set(connection.exec_driver_sql(_ALARMS_BY_FILE).scalars()) <= {1}


def _reject_files(database: Database, round_: int) -> None:
    with database.writing() as connection:
        for number in range(3):
            record_run(connection, INBOX, f"bad {round_}.{number}.csv", "failed", "Rejected.")


def _check_undo(database: Database, round_: int, *, is_done: bool) -> None:
    """The file's tests are gone exactly if the log has its undo."""
    with database.reading() as connection:
        left, undos = connection.execute(text(_UNDONE), {"file": f"undone {round_}.csv"}).one()
    assert (left, undos) in [(0, 1), *([] if is_done else [(len(MATERIALS), 0)])]
