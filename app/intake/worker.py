"""Run a reader in a process of its own, which is stopped if it takes too much memory or time."""

import gc
import multiprocessing
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Any, TypeVar

import psutil

from app.errors import RefusedError, faults_at
from app.intake import size_limits
from app.intake.formats.sniff import is_pdf
from app.intake.formats.workbook import is_workbook
from app.notices import Message

T = TypeVar("T")

_POLL_S = 0.02
# The limits on rows and cells keep so little text within the worker's caps.
_MOST_BYTES_IN_PROCESS = 1_000_000
_ADVICE = "Save its tables as CSV, or split it into smaller files."
TOO_MUCH_MEMORY = Message(
    "too_much_memory",
    "Reading the file takes more than {limit_mb:,} MB of memory, which is the limit. " + _ADVICE,
)
TOO_MUCH_TIME = Message(
    "too_much_time", "Reading the file takes more than {limit_s} s, which is the limit. " + _ADVICE
)
READER_STOPPED = Message(
    "reader_stopped", "The file is damaged or too large, and its reader stopped. " + _ADVICE
)
# So that many uploads at once cannot each take the limit of memory.
_PLACES = threading.BoundedSemaphore(2)


def within_caps(
    file_name: str, files: Iterable[bytes], read: Callable[..., T], *arguments: Any
) -> T:
    """Return what `read` returns: from the worker, if one of its files is packed or large."""
    if any(len(f) > _MOST_BYTES_IN_PROCESS or is_workbook(f) or is_pdf(f) for f in files):
        return in_worker(file_name, read, *arguments)
    return read(*arguments)


def in_worker(file_name: str, read: Callable[..., T], *arguments: Any) -> T:
    """Return what `read` returns, or raise what it raises. Past a cap, raise RefusedError."""
    context = _context(read.__module__)
    receiver, sender = context.Pipe(duplex=False)
    with _PLACES, receiver, faults_at(file_name):
        worker = context.Process(target=_work, args=(sender, read, arguments), daemon=True)
        with sender:
            worker.start()
        try:
            _watch(worker.pid, receiver)
            result, error = receiver.recv()
        except EOFError:
            raise RefusedError(READER_STOPPED()) from None
        finally:
            worker.kill()
            worker.join()
    if error:
        raise error
    return result


def _context(module: str) -> Any:
    """A fork starts in milliseconds, and is safe only from a process with no other threads."""
    if sys.platform != "linux":
        return multiprocessing.get_context("spawn")
    # OpenCV and the OCR keep threads of their own.
    if threading.active_count() == 1 and "cv2" not in sys.modules:
        return multiprocessing.get_context("fork")
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload([module])
    return context


def _watch(pid: int, receiver: Connection) -> None:
    deadline = time.monotonic() + size_limits.MAX_READING_S
    with suppress(psutil.NoSuchProcess):
        process = psutil.Process(pid)
        most_bytes = process.memory_info().rss + size_limits.MAX_READING_MB * 10**6
        while not receiver.poll(_POLL_S):
            if process.memory_info().rss > most_bytes:
                raise RefusedError(TOO_MUCH_MEMORY(limit_mb=size_limits.MAX_READING_MB))
            if time.monotonic() > deadline:
                raise RefusedError(TOO_MUCH_TIME(limit_s=size_limits.MAX_READING_S))


def _work(sender: Connection, read: Callable[..., object], arguments: tuple[Any, ...]) -> None:
    gc.freeze()  # so that a fork never closes its parent's database connections
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if sys.platform != "win32":
        signal.alarm(size_limits.MAX_READING_S + 10)  # ends a worker whose parent was killed
    try:
        sender.send((read(*arguments), None))
    except MemoryError:
        sender.send((None, RefusedError(READER_STOPPED())))
    except Exception as error:
        sender.send((None, error))
