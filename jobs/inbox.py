"""Import the files that are dropped into a folder. No file is ever deleted or overwritten."""

import logging
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import psutil
from filelock import FileLock, Timeout

from app.errors import RefusedError
from app.files import read_limited, unused_path
from app.settings import Settings
from app.store.database import Database
from app.store.settings import settings_in_force

log = logging.getLogger(__name__)

QUIET_S = 2.0
"""A file counts as fully written when it has not changed for this long, and is not open here."""
_EMPTY_QUIET_S = 600.0
_UNFINISHED = (".tmp", ".part", ".partial", ".crdownload", ".filepart", ".lock", ".swp", "~")
_SYSTEM_FILES = ("thumbs.db", "desktop.ini")
_REPORT = ".report.txt"


@dataclass(frozen=True)
class _Seen:
    state: tuple[int, int]
    since: float


class Inbox:
    def __init__(self, folder: Path, database: Database, settings: Settings) -> None:
        if not folder.is_dir():
            raise RefusedError(f"The inbox {folder} is not a folder. Create it, or name another.")
        self._folder, self._database, self._settings = folder, database, settings
        self._seen: dict[Path, _Seen] = {}

    def look(self) -> bool:
        """Note how each file stands. Whether there are any."""
        seen = {}
        for path in filter(_is_candidate, self._folder.iterdir()):
            with suppress(FileNotFoundError):
                state, before = _state(path), self._seen.get(path)
                seen[path] = (
                    before if before and before.state == state else _Seen(state, time.monotonic())
                )
        self._seen = seen
        return bool(seen)

    def take(self) -> list[str]:
        """Import the files that have stood still since earlier looks. A line for each."""
        self.look()
        quiet = {
            path: seen
            for path, seen in self._seen.items()
            if time.monotonic() - seen.since >= (QUIET_S if seen.state[0] else _EMPTY_QUIET_S)
        }
        if not quiet:
            return []
        with self._alone() as alone:
            busy = _open_for_writing() if alone else set()
            ready = {p: s for p, s in quiet.items() if alone and p.resolve() not in busy}
            return list(self._import(ready)) if ready else []

    @contextmanager
    def _alone(self) -> Iterator[bool]:
        lock = FileLock(self._folder / ".ashcast.lock")
        try:
            lock.acquire(blocking=False)
        except Timeout:
            yield False
            return
        try:
            yield True
        finally:
            lock.release()

    def _import(self, ready: dict[Path, _Seen]) -> Iterator[str]:
        from app.intake.tables.options import TableOptions
        from app.services.recording.files import FileOptions, import_files
        from app.services.recording.intent import Intent
        from app.services.recording.tables import Upload
        from app.store.log import Author

        uploads = []
        for path in sorted(ready):
            # Windows refuses a file that its writer still holds. It is tried again later.
            with suppress(OSError):
                content = read_limited(path)
                if _state(path) == ready[path].state:
                    uploads.append(Upload(path.name, content))
        with self._database.reading() as connection:
            zone = settings_in_force(connection, self._settings).time_zone
        options = FileOptions(TableOptions(time_zone=zone.key))
        for upload, result in import_files(
            self._database, uploads, options, Intent(Author("inbox"))
        ):
            path = self._folder / upload.name
            if isinstance(result, RefusedError):
                lines = [
                    f"{upload.name} was rejected, and nothing of it was stored.",
                    *result.faults,
                ]
            else:
                lines = [result.summary(), *result.remarks()]
            # A crash before the move only has the file read again, which adds nothing.
            with suppress(FileNotFoundError):
                if _state(path) == ready[path].state:
                    self._file_away(
                        path, "rejected" if isinstance(result, RefusedError) else "done", lines
                    )
            yield lines[0]

    def _file_away(self, path: Path, verdict: str, report: list[str]) -> None:
        (self._folder / verdict).mkdir(exist_ok=True)
        target = unused_path(self._folder / verdict / path.name, beside=_REPORT)
        target.with_name(target.name + _REPORT).write_text(
            "\n".join(report) + "\n", "utf-8", "replace"
        )
        path.rename(target)


def _is_candidate(path: Path) -> bool:
    """Office's lock files begin with ~$, and LibreOffice's with a dot."""
    name = path.name.lower()
    hidden = name.startswith((".", "~$")) or name.endswith(_UNFINISHED) or name in _SYSTEM_FILES
    return not hidden and path.is_file() and not path.is_symlink()


def _state(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_size, status.st_mtime_ns


def _open_for_writing() -> set[Path]:
    """A writer may pause for longer than the quiet time. Only Linux tells how a file is open."""
    if not psutil.LINUX:
        return set()
    return {
        Path(file.path)
        for process in psutil.process_iter(["open_files"])
        for file in process.info["open_files"] or ()
        if file.flags & (os.O_WRONLY | os.O_RDWR)
    }
