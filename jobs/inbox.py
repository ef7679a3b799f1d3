"""Import the files that are dropped into a folder. Each fails alone, and `status` shows it."""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING

from filelock import FileLock, Timeout
from sqlalchemy import Connection
from sqlalchemy.exc import OperationalError

from app.errors import RefusedError
from app.files import read_limited
from app.settings import Settings
from app.store import job_log
from app.store.alarm_causes import rejected_files_since
from app.store.database import Database, now
from app.store.errors import BusyError, describe, explain
from app.store.job_log import INBOX
from app.store.settings import settings_in_force
from jobs.inbox_files import (
    DONE,
    REJECTED,
    ends_mid_line,
    file_away,
    is_candidate,
    is_passed_over,
    name_of,
    open_for_writing,
)

if TYPE_CHECKING:
    from app.services.recording.intent import Receipt

log = logging.getLogger(__name__)

QUIET_S = 2.0
"""A file counts as fully written when it has not changed for this long, and is not open here."""
_MID_LINE_QUIET_S = 120.0
_EMPTY_QUIET_S = 600.0
_BUFFER_BYTES = 1024
"""A program that buffers its output writes multiples of this, however long it pauses between."""
_FORGOTTEN_AFTER = timedelta(days=1)
_SEARCH_EVERY_S = 60.0
_TOLD_AGAIN_AFTER = timedelta(days=7)
_PASSED_OVER = (
    "{} was not read: it is a folder or a link. Put its files into the inbox itself,"
    " or begin its name with a dot."
)
_CUT_SHORT = (
    "Its last line has no end, and its writer seems not to have finished."
    " If the file is whole, add a line break at its end."
)


@dataclass(frozen=True)
class _Seen:
    state: tuple[int, int]
    since: float
    has_grown: bool
    """It was seen to change, so its writer's clock, which may be wrong, need not be believed."""
    changed_at: float

    @property
    def quiet_s(self) -> float:
        return time.monotonic() - self.since

    @property
    def age_s(self) -> float:
        """Also by the file's own time, since `run` sees it only for seconds."""
        return max(self.quiet_s, 0 if self.has_grown else time.time() - self.changed_at)


class Inbox:
    def __init__(self, folder: Path, database: Database, settings: Settings) -> None:
        self._folder, self._database, self._settings = folder, database, settings
        self._seen: dict[Path, _Seen] = {}
        self._next_search = 0.0

    def look(self) -> bool:
        """Note how each file stands, and return whether there are any."""
        seen = {}
        for path in filter(is_candidate, self._folder.iterdir()):
            if self._is_the_database(path):
                continue
            with suppress(FileNotFoundError):
                state, before = _state(path), self._seen.get(path)
                now_seen = _Seen(state, time.monotonic(), bool(before), _changed_at(path))
                seen[path] = before if before and before.state == state else now_seen
        self._seen = seen
        return bool(seen)

    def _is_the_database(self, path: Path) -> bool:
        """Or its WAL, or the copy from before an upgrade."""
        own = self._database.path
        return bool(own and path.name.startswith(own.name) and path.parent.samefile(own.parent))

    @property
    def unfinished(self) -> list[str]:
        """The names of the files that were in the folder at the last look, and still are."""
        return [name_of(path) for path in self._seen if path.exists()]

    def take(self) -> list[str]:
        """Import the files that have stood still since earlier looks. Returns a line for each."""
        with self._database.reading() as connection:
            failing, moment = job_log.inbox_failures(connection), now(connection)
        try:
            self.look()
            jobs = {path: _job(path) for path in self._seen}
            quiet = [
                path
                for path, seen in sorted(self._seen.items())
                if seen.quiet_s >= QUIET_S
                and not job_log.is_backing_off(failing.get(jobs[path]), str(seen.state), moment)
            ]
            lines = self._take_alone(quiet) if quiet else []
            lines += self._name_passed_over()
        except OSError as error:
            if job_log.is_backing_off(failing.get(INBOX), "", moment):
                return []
            return [self._fail(INBOX, "", f"The inbox cannot be used. {describe(error)}")]
        if cleared := failing.keys() - {job for path, job in jobs.items() if path.exists()}:
            with self._database.writing() as connection:
                for job in cleared:
                    job_log.forget_failures(connection, job)
        return lines

    def _name_passed_over(self) -> list[str]:
        """Record each folder and link that stays as a rejected file, once a week."""
        if time.monotonic() < self._next_search:
            return []
        self._next_search, lines = time.monotonic() + _SEARCH_EVERY_S, []
        for path in sorted(filter(is_passed_over, self._folder.iterdir())):
            with suppress(FileNotFoundError):
                if time.time() - _changed_at(path) >= _MID_LINE_QUIET_S and self._is_untold(path):
                    lines.append(_PASSED_OVER.format(name_of(path)))
                    self._record(path, "failed", lines[-1])
        return lines

    def _is_untold(self, path: Path) -> bool:
        with self._database.reading() as connection:
            told = rejected_files_since(connection, now(connection) - _TOLD_AGAIN_AFTER)
        return _in_ascii(name_of(path)) not in {_in_ascii(run.token) for run in told}

    def _take_alone(self, quiet: list[Path]) -> list[str]:
        lines, whole = [], []
        with suppress(Timeout), FileLock(self._folder / ".ashcast.lock", blocking=False):
            for path in quiet:
                try:
                    whole += [path] if self._is_whole(path) else []
                except (OSError, RefusedError) as error:
                    lines += self._stuck(path, describe(error))
            busy = open_for_writing() if whole else set()
            lines += self._import([path for path in whole if path.resolve() not in busy])
        return lines

    def _is_whole(self, path: Path) -> bool:
        seen = self._seen[path]
        if not (size := seen.state[0]):
            return seen.age_s >= _EMPTY_QUIET_S
        if not ends_mid_line(path):
            return True
        if seen.age_s < _MID_LINE_QUIET_S:
            return False
        if size % _BUFFER_BYTES == 0:
            raise RefusedError(_CUT_SHORT)
        return True

    def _import(self, paths: list[Path]) -> Iterator[str]:
        """Files that arrive together are read together. If that fails, each is tried alone."""
        left = list(paths)
        try:
            for path, result in self._results(paths) if paths else ():
                left.remove(path)
                yield from self._finish(path, result)
        except (BusyError, OperationalError):
            raise
        except Exception as error:
            if len(paths) > 1:
                for path in left:
                    yield from self._import([path])
                return
            if not explain(error):
                log.exception("The inbox file %s failed.", name_of(paths[0]))
            yield from self._stuck(paths[0], describe(error))

    def _results(self, paths: list[Path]) -> Iterator[tuple[Path, "Receipt | RefusedError"]]:
        from app.intake.tables.options import TableOptions
        from app.services.recording.files import FileOptions, import_files
        from app.services.recording.intent import Intent
        from app.services.recording.tables import Upload
        from app.store.log import Author

        read = {name_of(path): (path, read_limited(path)) for path in paths}
        uploads = [Upload(n, data) for n, (path, data) in read.items() if self._is_unchanged(path)]
        with self._database.reading() as connection:
            zone = settings_in_force(connection, self._settings).time_zone
        options, intent = FileOptions(TableOptions(time_zone=zone.key)), Intent(Author("inbox"))
        for upload, result in import_files(self._database, uploads, options, intent):
            yield read[upload.name][0], result

    def _is_unchanged(self, path: Path) -> bool:
        return path.exists() and _state(path) == self._seen[path].state

    def _finish(self, path: Path, result: "Receipt | RefusedError") -> list[str]:
        if isinstance(result, RefusedError):
            report = [f"{name_of(path)} was rejected, and nothing of it was stored."]
            report += result.faults
            folder, status, outcome = REJECTED, "failed", " ".join(report[:2])
        else:
            report = [result.summary(), *result.remarks()]
            folder, status, outcome = DONE, "succeeded", report[0]
        # A crash before the move, or a file that grew, is only read again, which adds what is new.
        if not self._is_unchanged(path):
            return [outcome]
        try:
            file_away(path, folder, report)
        except OSError as error:
            return self._stuck(path, f"It cannot be moved to {folder}. {describe(error)} {outcome}")
        self._record(path, status, outcome)
        return [outcome]

    def _record(self, path: Path, status: str, outcome: str) -> None:
        def record(connection: Connection, spell: Callable[[str], str]) -> None:
            job_log.record_run(connection, INBOX, spell(name_of(path)), status, spell(outcome))

        self._write(record)

    def _stuck(self, path: Path, why: str) -> list[str]:
        if not path.exists():
            return []
        return [self._fail(_job(path), str(self._seen[path].state), f"{name_of(path)}: {why}")]

    def _fail(self, job: str, token: str, error: str) -> str:
        error = error.encode(errors="backslashreplace").decode()
        self._write(lambda c, spell: job_log.record_failure(c, job, token, spell(error)))
        return error

    def _write(self, record: Callable[[Connection, Callable[[str], str]], None]) -> None:
        """A database whose encoding lacks a character of the name gets it spelt in ASCII."""
        try:
            with self._database.writing() as connection:
                record(connection, str)
        except RefusedError:
            with self._database.writing() as connection:
                record(connection, _in_ascii)


def forget_unused_inbox(database: Database, settings: Settings) -> list[str]:
    """Clear the failures of an inbox that no process has tried for a day."""
    with database.reading() as connection:
        long_ago = now(connection) - _FORGOTTEN_AFTER
        old = [s.job for s in job_log.inbox_failures(connection).values() if s.retry_at < long_ago]
    for job in [] if settings.inbox else old:
        with database.writing() as connection:
            job_log.forget_failures(connection, job)
    return []


def _job(path: Path) -> str:
    return f"{INBOX} {_in_ascii(name_of(path))}"


def _in_ascii(text: str) -> str:
    return text.encode("ascii", "backslashreplace").decode()


def _changed_at(path: Path) -> float:
    """A writer whose clock is ahead sets the first time, but not the second."""
    status = path.lstat()
    return status.st_mtime if status.st_mtime <= time.time() else status.st_ctime


def _state(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_size, status.st_mtime_ns
