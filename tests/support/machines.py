"""Real processes to do harm to: the service, a PostgreSQL server, a small disk and a clock."""

import os
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryFile

from app.store.database import Database
from tests.support.witnesses import Witnesses, check_records, has_caught_up, wait_until


@contextmanager
def services(
    database: Database, number: int = 1, environment: Mapping[str, str] | None = None
) -> Iterator[list[subprocess.Popen[bytes]]]:
    """Each must still run at the end, and then stop cleanly on SIGTERM."""
    command = [sys.executable, "-m", "jobs", "serve", "--port", "0", "--db", database.address]
    settings = {**os.environ, "ASHCAST_WORKERS": "1", **(environment or {})}
    with ExitStack() as stack:
        logs = [stack.enter_context(TemporaryFile()) for _ in range(number)]
        running = [subprocess.Popen(command, env=settings, stderr=log) for log in logs]
        for process, log in zip(running, logs, strict=True):
            stack.callback(process.kill)
            while b"The pages are at" not in _written(log.fileno()):
                assert process.poll() is None, _written(log.fileno())
                time.sleep(0.1)
        yield running
        for process, log in zip(running, logs, strict=True):
            assert process.poll() is None, _written(log.fileno())
            process.terminate()
            assert process.wait(60) == 0 and b"Traceback" not in _written(log.fileno()), _written(
                log.fileno()
            ).decode()


def _written(descriptor: int) -> bytes:
    return os.pread(descriptor, 2**20, 0)


class PostgreSQL:
    """A server of its own in a folder, reached by a socket there. Needs root."""

    def __init__(self, folder: Path, environment: Mapping[str, str] | None = None) -> None:
        self._folder, self._environment = folder, {**os.environ, **(environment or {})}
        self.url = f"postgresql://postgres@/postgres?host={folder}"
        shutil.chown(folder, "postgres")
        self._call("initdb", "-A", "trust", "-E", "UTF8", "--no-sync")

    def control(self, action: str, mode: str = "fast") -> None:
        options = f"-k {self._folder} -c listen_addresses="
        self._call("pg_ctl", action, "-m", mode, "-o", options, "-l", f"{self._folder}/log")

    def _call(self, program: str, *arguments: str) -> None:
        path = max(Path("/usr/lib/postgresql").glob(f"*/bin/{program}"))
        subprocess.run(
            [path, "-D", self._folder / "data", *arguments],
            user="postgres",
            cwd="/",
            env=self._environment,
            stdout=subprocess.DEVNULL,
            check=True,
        )


@contextmanager
def small_disk(folder: Path) -> Iterator[None]:
    """Needs root."""
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=200m", "tmpfs", folder], check=True)
    try:
        yield
    finally:
        subprocess.run(["umount", "--lazy", folder], check=True)


@contextmanager
def filled_up(folder: Path) -> Iterator[None]:
    ballast = folder / "ballast"
    with suppress(OSError):  # Others write meanwhile, so the disk may be full sooner.
        ballast.write_bytes(bytes(shutil.disk_usage(folder).free))
    try:
        yield
    finally:
        ballast.unlink()


class Clock:
    """The wall clock of the processes that get its environment. Needs Debian's libfaketime."""

    def __init__(self, folder: Path) -> None:
        self._file = folder / "clock"
        self.set(0)
        self.environment = {
            "LD_PRELOAD": str(next(Path("/usr/lib").glob("*/faketime/libfaketimeMT.so.1"))),
            "FAKETIME_TIMESTAMP_FILE": str(self._file),
            "FAKETIME_CACHE_DURATION": "1",
            "FAKETIME_DONT_FAKE_MONOTONIC": "1",
            "FAKETIME_DISABLE_SHM": "1",
        }

    def set(self, hours_ahead: int) -> None:
        self._file.with_suffix(".new").write_text(f"{hours_ahead:+}h")
        self._file.with_suffix(".new").replace(self._file)


def under_load(
    database: Database,
    harm: Callable[[Witnesses], None],
    n_services: int = 1,
    environment: Mapping[str, str] | None = None,
) -> str:
    """With services, two importers and a constant reader at work."""
    witnesses = Witnesses(database)
    with services(database, n_services, environment):
        with witnesses.at_work(importers=2):
            harm(witnesses)
            after = len(witnesses.acknowledged) + 2
            wait_until(lambda: len(witnesses.acknowledged) >= after)
        seconds = wait_until(lambda: has_caught_up(database))
    check_records(database, witnesses.acknowledged)
    return (
        f"{len(witnesses.acknowledged)} files acknowledged, {witnesses.reads} reads,"
        f" {witnesses.refusals} refused; caught up in {seconds:.0f} s"
    )
