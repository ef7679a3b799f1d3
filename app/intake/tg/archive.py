"""Exported TG runs together in one zip archive."""

import io
import re
import zipfile
import zlib
from collections.abc import Iterable
from typing import IO

from app.errors import RefusedError
from app.intake.records import TgRun
from app.intake.size_limits import MAX_UNPACKED_BYTES
from app.intake.tg.own_format import read_run_file
from app.notices import Message

DAMAGED = Message("damaged_archive", "{file}: this archive of runs is damaged. Export it again.")
TOO_LARGE = Message(
    "archive_too_large", "{file}: the runs unpack to over {most} MB. Unpack them, and import those."
)

_RUN = re.compile(r"(?:[^/]*/)?run\d{5,}_[^/]*\.csv")


def run_file_name(number: int, sample: str) -> str:
    """Return the name of an exported run's file."""
    plain_name = re.sub(r"[^\w-]+", "_", sample)[:50]
    return f"run{number:05}_{plain_name}.csv"


def write_archive(file: IO[bytes], runs: Iterable[tuple[str, bytes]]) -> None:
    """Write the runs' files, given with their names."""
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in runs:
            archive.writestr(name, content)


def read_archive(name: str, data: bytes) -> list[tuple[str, TgRun]]:
    """Return the samples and runs of an archive of nothing but exported runs; else none."""
    if not data.startswith(b"PK"):
        return []
    try:
        archive = zipfile.ZipFile(io.BytesIO(data))
    except (zipfile.BadZipFile, NotImplementedError, ValueError):
        return []
    members = [member for member in archive.infolist() if not member.is_dir()]
    if not all(_RUN.fullmatch(member.filename) for member in members):
        return []
    if sum(member.file_size for member in members) > MAX_UNPACKED_BYTES:
        raise RefusedError(TOO_LARGE(file=name, most=MAX_UNPACKED_BYTES // 10**6))
    try:
        return [read_run_file(f"{name}, {m.filename}", _unpacked(archive, m)) for m in members]
    except (zipfile.BadZipFile, zlib.error, RuntimeError, EOFError, OSError, ValueError):
        raise RefusedError(DAMAGED(file=name)) from None


def _unpacked(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bytes:
    """No more is unpacked than the archive declares."""
    with archive.open(member) as file:
        return file.read(member.file_size)
