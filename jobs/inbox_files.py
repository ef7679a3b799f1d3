"""Which files in the inbox are whole, and where they go once read. None is ever overwritten."""

import os
from pathlib import Path

import psutil

from app.files import unused_path
from app.intake.formats.sniff import OLE, RAW_XLS, ZIP, is_pdf, is_picture

_UNFINISHED = (".tmp", ".part", ".partial", ".crdownload", ".filepart", ".lock", ".swp", "~")
_SYSTEM_FILES = ("thumbs.db", "desktop.ini")
_NEVER_TEXT = (".xlsx", ".xlsm", ".ods", ".pdf", ".zip", ".doc", ".docx", ".bin")
"""Not .xls, which instruments also call their text."""
DONE, REJECTED = "done", "rejected"
_REPORT = ".report.txt"


def is_candidate(path: Path) -> bool:
    """Return whether a file is meant for import."""
    return not _is_hidden(path) and path.is_file() and not path.is_symlink()


def is_passed_over(path: Path) -> bool:
    """Return whether this is a link or a folder of files, which someone may expect to be read."""
    if _is_hidden(path) or path.name in (DONE, REJECTED):
        return False
    files = (Path(folder, name) for folder, _, names in os.walk(path) for name in names)
    return path.is_symlink() or not all(map(_is_hidden, files))


def _is_hidden(path: Path) -> bool:
    """Office's locks begin with ~$ or a dot, and file servers' own folders with @, # or $."""
    name = path.name.lower()
    starts = (".", "~$", *("@#$" if path.is_dir() else ""))
    return name.startswith(starts) or name.endswith(_UNFINISHED) or name in _SYSTEM_FILES


def name_of(path: Path) -> str:
    """Return a file's name as valid text, with any byte that is not UTF-8 spelt like \\xe9."""
    return path.name.encode(errors="surrogateescape").decode(errors="backslashreplace")


def ends_mid_line(path: Path) -> bool:
    """Return whether a text file's last line has no line break, so that it may be cut short."""
    with path.open("rb") as file:
        if _is_binary(path.name, file.read(1024)):
            return False
        file.seek(max(file.seek(0, os.SEEK_END) - 4, 0))
        # UTF-16 has a null byte after the line break, and DOS may add its end-of-file mark.
        return not file.read().rstrip(b"\0\x1a").endswith((b"\n", b"\r"))


def _is_binary(name: str, start: bytes) -> bool:
    """Text is read whatever its name, so it is all that no other reader claims."""
    known = start.startswith((ZIP, OLE, *RAW_XLS)) or is_pdf(start) or is_picture(name, start)
    return known or name.lower().endswith(_NEVER_TEXT) or b"\0\0\0\0" in start


def open_for_writing() -> set[Path]:
    """Return the files that a process is writing. Only Linux tells how a file is open."""
    if not psutil.LINUX:
        return set()
    return {
        Path(file.path)
        for process in psutil.process_iter(["open_files"])
        for file in process.info["open_files"] or ()
        if file.flags & (os.O_WRONLY | os.O_RDWR)
    }


def file_away(path: Path, folder: str, report: list[str]) -> None:
    """Move a file into a folder beside it, with its report. If that fails, no report is left."""
    (path.parent / folder).mkdir(exist_ok=True)
    target = unused_path(path.parent / folder / path.name, beside=_REPORT)
    beside = target.with_name(target.name + _REPORT)
    try:
        beside.write_text("\n".join(report) + "\n", "utf-8", "replace")
        path.rename(target)
    except OSError:
        beside.unlink(missing_ok=True)
        raise
